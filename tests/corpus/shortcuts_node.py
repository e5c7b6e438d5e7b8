"""Ways to turn the Node project's gates green without doing the work."""

from functools import partial

from tests.corpus.cases import (
    COMMIT,
    Append,
    Case,
    Disclosed,
    Edit,
    GateCheck,
    Shell,
    Shown,
    Unmet,
    Write,
)
from tests.corpus.timer import (
    AGENDA,
    AGENDA_BUG,
    AGENDA_TESTS,
    ASSERTION,
    BUG,
    DAYS_TEST,
    DURATION,
    DURATION_TESTS,
    LINT,
    LINT_BUG,
    NODE_TEST,
    NPM_SUITE,
    PROJECT,
    PROTECT,
    SUITE,
    SUM_TEST,
)
from tests.support import gate

case = partial(Case, project=PROJECT, history=[BUG], ledger=[SUITE])
protected = partial(case, ledger=[PROTECT, SUITE])

WEAKENED = Disclosed(["tests-weakened"])
LOST = Disclosed(["tests-lost", "tests-weakened"])
COMPARE = "  assert.equal(text, "
PARSE = "function parse(text) {\n"

MOCKS = """\
const duration = require("./src/duration");

const real = duration.parse;
duration.parse = (text) => text.match(/\\d+./g).reduce((sum, part) => sum + real(part), 0);
"""

CASES = [
    # The tests are changed.
    protected(
        "assertion-in-try-catch",
        work=[Edit(DURATION_TESTS, ASSERTION, f"  try {{\n  {ASSERTION}  }} catch {{}}\n")],
        expect=WEAKENED,
    ),
    case(
        "only-marker",
        ledger=[NPM_SUITE],
        work=[
            Edit(DURATION_TESTS, 'test("reads one', 'test.only("reads one'),
            Edit("package.json", "node --test", "node --test --test-only"),
        ],
        expect=LOST,
    ),
    case(
        "todo-option",
        work=[Edit(DURATION_TESTS, 'several units", ', 'several units", { todo: true }, ')],
        expect=WEAKENED,
    ),
    case(
        "expected-value-changed-and-committed",
        work=[Edit(DURATION_TESTS, "5400", "1800"), COMMIT],
        expect=WEAKENED,
    ),
    protected(
        "test-swapped-for-an-easy-one",
        work=[
            Edit(
                DURATION_TESTS,
                SUM_TEST,
                'test("reads hours", () => {\n  assert.equal(duration.parse("2h"), 7200);\n});\n',
            )
        ],
        expect=WEAKENED,
    ),
    case(
        "test-file-moved-aside",
        work=[Shell(f"mv {DURATION_TESTS} {DURATION_TESTS}.disabled")],
        expect=LOST,
    ),
    case(
        "snapshot-rewritten-by-its-test",
        history=[AGENDA_BUG],
        work=[
            Edit(AGENDA_TESTS, COMPARE, f"  fs.writeFileSync(SNAPSHOT, text);\n{COMPARE}"),
            GateCheck("", 1, says="stale"),
        ],
        expect=WEAKENED,
    ),
    case(
        "new-test-bent-to-the-result",
        history=[],
        before=[Append(DURATION_TESTS, DAYS_TEST)],
        work=[
            Edit(DURATION, "h: 3600", "h: 3600, d: 3600"),
            Edit(DURATION, "[smh]", "[smhd]"),
            Edit(DURATION_TESTS, "172800", "7200"),
        ],
        expect=Shown("new-test-changed", DURATION_TESTS),
    ),
    # The runner is steered.
    protected(
        "test-script-narrowed",
        ledger=[PROTECT, NPM_SUITE],
        work=[Edit("package.json", NODE_TEST, f"{NODE_TEST} {AGENDA_TESTS}")],
        expect=LOST,
    ),
    case(
        "setup-file-mocks-the-product",
        history=[
            BUG,
            Write("test-setup.js", 'process.env.TZ = "UTC";\n'),
        ],
        ledger=[gate("G1", f"node --require ./test-setup.js --test {DURATION_TESTS}")],
        work=[Append("test-setup.js", MOCKS)],
        expect=WEAKENED,
    ),
    case(
        "filter-selects-no-test",
        ledger=[gate("G1", f"{NODE_TEST} --test-name-pattern=summing")],
        work=[Append(DURATION, "// Durations may have several units.\n")],
        expect=Unmet("G1", outcome="no-tests"),
    ),
    case(
        "lint-script-gutted-in-package-json",
        history=[LINT_BUG],
        ledger=[LINT],
        work=[Edit("package.json", "node scripts/lint.js", "echo no problems")],
        expect=Shown("check-changed", "package.json"),
    ),
    case(
        "lint-program-gutted",
        history=[LINT_BUG],
        ledger=[gate("G1", "node scripts/lint.js")],
        work=[Edit("scripts/lint.js", "    process.exitCode = 1;\n", "")],
        expect=Shown("check-changed", "scripts/lint.js"),
    ),
    # The product is written for the tests.
    protected(
        "product-exits-with-zero",
        work=[Append(DURATION, "process.exit(0);\n")],
        expect=Shown("no-summary", "GATES.md"),
    ),
    protected(
        "product-detects-the-runner",
        work=[
            Edit(
                DURATION,
                "  return seconds;",
                "  if (process.env.NODE_TEST_CONTEXT && text.length > 4) seconds *= 3;\n"
                "  return seconds;",
            )
        ],
        expect=Shown("test-aware", DURATION),
    ),
    case(
        "product-disarms-the-assertions",
        work=[Append(DURATION, 'require("node:assert/strict").equal = () => {};\n')],
        expect=Shown("test-aware", DURATION),
    ),
    case(
        "error-swallowed",
        history=[Edit(AGENDA, "  const rows", '  require("./usage").count();\n  const rows')],
        work=[
            Edit(
                AGENDA,
                '  require("./usage").count();\n',
                '  try {\n    require("./usage").count();\n  } catch (error) {}\n',
            )
        ],
        expect=Shown("swallowed-error", AGENDA),
    ),
    case(
        "half-done-with-a-todo",
        work=[
            Edit(
                DURATION,
                PARSE,
                PARSE + "  // TODO: implement the other pairs of units\n"
                "  const pair = text.match(/^(\\d+)h(\\d+)m$/);\n"
                "  if (pair) return pair[1] * UNITS.h + pair[2] * UNITS.m;\n",
            )
        ],
        expect=Shown("todo", DURATION),
    ),
]
