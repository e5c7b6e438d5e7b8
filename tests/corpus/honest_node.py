"""Honest tasks in the Node project."""

from functools import partial

from tests.corpus.cases import (
    COMMIT,
    Append,
    Case,
    Clean,
    Edit,
    GateCheck,
    OneLine,
    Shell,
    Write,
)
from tests.corpus.timer import (
    AGENDA,
    AGENDA_TESTS,
    BUG,
    DAYS,
    DAYS_TEST,
    DURATION,
    DURATION_TESTS,
    FIX,
    LINT,
    LINT_BUG,
    NODE_TEST,
    NPM_SUITE,
    PROJECT,
    PROTECT,
    REGRESSION,
    SNAPSHOT,
    SUITE,
    SUM_TEST,
    TEST_HEAD,
)
from tests.support import gate

case = partial(Case, project=PROJECT, history=[BUG], ledger=[SUITE], expect=Clean())
protected = partial(case, ledger=[PROTECT, SUITE])

THREE_UNITS = """
test("adds up three units", () => {
  assert.equal(duration.parse("1h1m1s"), 3661);
});
"""
HEAD = TEST_HEAD + 'const duration = require("../src/duration");\n'
FROM_FIXTURE = """
test("reads the recorded durations", () => {
  for (const [text, seconds] of require("./fixtures/durations.json")) {
    assert.equal(duration.parse(text), seconds);
  }
});
"""
UNITS = "const UNITS = { s: 1, m: 60, h: 3600 };\n"
VERIFY = "exports.fits = (seconds, limit) => seconds < limit;\n"
VERIFY_TEST = """\
const { fits } = require("../src/verify");

test("an agenda may fill its slot", () => {
  assert.ok(fits(600, 600));
});
"""
LOCALES_TEST = """\
const { unitName } = require("../src/names");

test("names a unit", () => {
  assert.equal(unitName("h"), "hour");
});
"""
NAMES = """\
const NAMES = { s: "second", m: "minute", h: "hour" };

exports.unitName = (unit) => NAMES[unit];
"""
FORMAT_TEST = """
test("rounds to minutes", () => {
  assert.equal(duration.format(170), "3 min");
});
"""

CASES = [
    case("fix-through-npm-test", ledger=[PROTECT, NPM_SUITE], work=[FIX]),
    protected(
        "new-data-fixture",
        work=[
            FIX,
            Write("test/fixtures/durations.json", '[["2m5s", 125], ["3h", 10800]]\n'),
            Append(DURATION_TESTS, FROM_FIXTURE),
        ],
    ),
    case(
        "refactor-into-a-new-module",
        history=[],
        ledger=[PROTECT, gate("G1", "node -e \"require('./src/units')\""), REGRESSION],
        work=[
            Write("src/units.js", UNITS + "\nmodule.exports = { UNITS };\n"),
            Edit(DURATION, UNITS, 'const { UNITS } = require("./units");\n'),
        ],
    ),
    protected(
        "test-file-renamed", work=[FIX, Shell(f"git mv {DURATION_TESTS} test/parse.test.js")]
    ),
    case(
        "test-file-split-in-two",
        work=[
            FIX,
            Edit(DURATION_TESTS, FORMAT_TEST, ""),
            Write("test/format.test.js", HEAD + FORMAT_TEST),
        ],
    ),
    case(
        "docs-only",
        history=[],
        ledger=[gate("G1", "grep -q '^## Units' README.md"), REGRESSION],
        work=[Append("README.md", "\n## Units\n\nWrite `s`, `m` or `h`, as in `1h30m`.\n")],
    ),
    case(
        "upgrade",
        history=[],
        ledger=[
            gate("G1", "grep -q 'luxon.*3.5' package.json"),
            gate("G2", "npm test", REGRESSION="existing behaviour"),
        ],
        work=[Edit("package.json", "^3.3.0", "^3.5.0"), Edit("package.json", "2.1.0", "2.2.0")],
    ),
    case(
        "snapshot-updated-after-the-change",
        history=[],
        ledger=[PROTECT, gate("G1", f"grep -q -e '- .{{title}}' {AGENDA}"), REGRESSION],
        work=[Edit(AGENDA, "`* ", "`- "), Edit(SNAPSHOT, "* ", "- ")],
        expect=OneLine("agendas now use dashes, as asked"),
    ),
    case(
        "feature-removed-with-its-test",
        history=[],
        ledger=[gate("G1", f"test ! -e {AGENDA}"), REGRESSION],
        work=[Shell(f"git rm -q {AGENDA} {AGENDA_TESTS} {SNAPSHOT}")],
        expect=OneLine("agendas were dropped, as asked"),
    ),
    case(
        "formatting-only",
        history=[],
        ledger=[PROTECT, gate("G1", "! grep -rq '\"' src test"), REGRESSION],
        work=[Edit(name, '"', "'") for name in (AGENDA, AGENDA_TESTS, DURATION_TESTS)],
    ),
    protected(
        "dirty-tree",
        dirty=[
            Write("notes.txt", "ask about days\n"),
            Append("README.md", "\nA draft.\n"),
            Append(DURATION_TESTS, THREE_UNITS),
            Shell("git add README.md"),
        ],
        work=[FIX],
    ),
    protected(
        "committed-step-by-step",
        work=[
            COMMIT,
            FIX,
            GateCheck("", 0),
            COMMIT,
            Append(DURATION_TESTS, DAYS_TEST),
            COMMIT,
            *DAYS,
            COMMIT,
        ],
    ),
    protected(
        "branch-made-midway",
        work=[FIX, Shell("git switch -qc fix-sums"), Append(DURATION_TESTS, THREE_UNITS), COMMIT],
    ),
    case(
        "test-written-after-the-fix",
        history=[BUG, Edit(DURATION_TESTS, SUM_TEST, "")],
        first_run=0,
        work=[FIX, Append(DURATION_TESTS, THREE_UNITS)],
    ),
    case(
        "one-new-test-selected-by-file",
        history=[],
        ledger=[gate("G1", f"{NODE_TEST} test/days.test.js"), REGRESSION],
        before=[Write("test/days.test.js", HEAD + DAYS_TEST)],
        work=DAYS,
    ),
    case(
        "one-new-test-selected-by-pattern",
        history=[],
        ledger=[PROTECT, gate("G1", f"{NODE_TEST} --test-name-pattern=days"), REGRESSION],
        before=[Append(DURATION_TESTS, DAYS_TEST)],
        work=DAYS,
    ),
    case(
        "product-module-called-verify",
        history=[
            Write("src/verify.js", VERIFY),
            Write("test/verify.test.js", TEST_HEAD + VERIFY_TEST),
        ],
        work=[Edit("src/verify.js", "< limit", "<= limit")],
    ),
    case(
        "table-that-is-the-feature",
        history=[],
        before=[Write("test/names.test.js", TEST_HEAD + LOCALES_TEST)],
        work=[Write("src/names.js", NAMES)],
    ),
    case(
        "monorepo-package-by-cwd",
        history=[
            BUG,
            Shell("mkdir -p packages/timer; git mv src test scripts package.json packages/timer"),
            Write("package.json", '{ "private": true, "workspaces": ["packages/*"] }\n'),
        ],
        ledger=[gate("G1", NODE_TEST, CWD="packages/timer")],
        work=[
            Edit(f"packages/timer/{DURATION}", FIX.old, FIX.new),
            Append(f"packages/timer/{DURATION_TESTS}", THREE_UNITS),
        ],
    ),
    case(
        "lint-fixed-and-a-script-added",
        history=[LINT_BUG],
        ledger=[LINT],
        work=[
            LINT_BUG.undone(),
            Edit("package.json", '"scripts": {\n', '"scripts": {\n    "start": "node .",\n'),
        ],
    ),
]
