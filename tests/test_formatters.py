"""Ledgers under the real Prettier and the real mdformat."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import mdformat
import pytest

from gate_check.base import digests
from gate_check.evidence import line_format
from gate_check.ledger import exposed, markup, parse, term_values
from gate_check.lint import fix
from tests.support import CHECKOUT, gate, posix_only

SEED = int(os.environ.get("FORMATTERS_SEED", "1"))
CASES = int(os.environ.get("FORMATTERS_CASES", "150"))
FORMATTERS = ("prettier", "mdformat", "mdformat-gfm")
each_formatter = pytest.mark.parametrize("formatter", FORMATTERS)


def format_files(formatter, paths, wrap=None):
    if formatter != "prettier":
        extensions = {"gfm"} if formatter == "mdformat-gfm" else set()
        for path in paths:
            mdformat.file(path, extensions=extensions, options={"wrap": wrap or "keep"})
        return
    prefix = os.environ.get("HOSTS_PREFIX")
    prettier = prefix and shutil.which("prettier", path=os.path.join(prefix, "bin"))
    if not prettier:
        pytest.skip("run tests/hosts/install.sh DIR and set HOSTS_PREFIX=DIR")
    options = ["--prose-wrap=always", f"--print-width={wrap}"] if wrap else []
    command = [prettier, "--write", "--log-level=warn", *options, *paths]
    subprocess.run(command, cwd=paths[0].parent, check=True)


def format_project(formatter, folder):
    format_files(formatter, sorted(folder.root.rglob("*.md")))


def write_all(folder, texts):
    paths = [folder / f"{number}.md" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    return paths


def parsed(text):
    return parse.parse(text.encode(), Path("GATES.md").absolute())


def meaning(ledger):
    assert not ledger.errors, ledger.source.data.decode()
    gates = [
        (one.id, one.title, one.ticked, one.placeholder, one.evidence, term_values.gate_terms(one))
        for one in ledger.gates
    ]
    statements = [statement[:3] for statement in ledger.statements]
    return ledger.title, gates, ledger.header_lists, ledger.header_texts, statements


def values(ledger):
    """Each command, pattern and list, by its gate and key."""
    found = {(None, key): items for key, items in ledger.header_lists.items()}
    for one in ledger.gates:
        found |= {(one.id, key): one.value(key) for key in ("CHECK", "EXPECT", "CWD")}
        found[one.id, "INPUTS"] = one.inputs
    return found


def flagged(ledger):
    return {(one.gate and one.gate.id, one.field.key) for one in exposed.find(ledger)}


# The templates and the examples


@each_formatter
def test_templates_and_examples_keep_their_meaning(tmp_path, formatter):
    sources = [
        *CHECKOUT.glob("templates/gates-*.md"),
        *CHECKOUT.glob("examples/*/GATES.md"),
        *CHECKOUT.glob("examples/*/gates/*.md"),
        CHECKOUT / "gates/standing.md",
    ]
    texts = [source.read_text(encoding="utf-8") for source in sources]
    assert len(texts) >= 8
    paths = write_all(tmp_path, texts)
    format_files(formatter, paths)
    for path, text in zip(paths, texts, strict=True):
        assert meaning(parse.load(path)) == meaning(parsed(text))
        assert not flagged(parsed(text))


@each_formatter
def test_a_formatted_plan_template_still_asks_for_nothing(folder, formatter):
    folder.run("init", "PLAN.md").exits(0)
    before = re.findall("<.*>", folder.read("PLAN.md"))
    format_project(formatter, folder)
    assert re.findall(r"\\?<.*>", folder.read("PLAN.md")) == before


@posix_only
@each_formatter
@pytest.mark.parametrize("example", ["expense-report", "payment-migration"])
def test_an_example_stays_met(folder, formatter, example):
    shutil.copytree(CHECKOUT / "examples" / example, folder.root, dirs_exist_ok=True)
    folder.pass_all()
    format_project(formatter, folder)
    assert set(folder.states()) == {"passed"}
    assert folder.disclosures() == []


@each_formatter
def test_standing_gates_from_a_project_keep_their_meaning(folder, formatter):
    folder.write("package.json", '{"scripts": {"test": "node --test", "lint": "eslint ."}}')
    folder.write("Makefile", "check:\n\ttrue\n")
    folder.run("init", "--standing").exits(0)
    path = folder.root / "gates/standing.md"
    before = meaning(parse.load(path))
    format_project(formatter, folder)
    assert meaning(parse.load(path)) == before


@each_formatter
def test_an_imported_plan_keeps_its_meaning(folder, formatter):
    plan = "# Plan\n\n- ship\n  CHECK: ! grep -F '__DEV__' app\n  INPUTS: src/*.js, test/*.js\n"
    folder.write("../plan.md", plan + "  OWNS: src/**\n  EXPECT: `a*`\n")
    folder.run("init", "--from", "../plan.md").exits(0)
    before = {path: meaning(parse.load(path)) for path in folder.root.rglob("*.md")}
    assert "__DEV__" in str(before)
    format_project(formatter, folder)
    assert {path: meaning(parse.load(path)) for path in before} == before


# Warning and wrapping


@pytest.mark.parametrize(
    "line",
    [
        "CHECK: python -m pytest -q tests/test_a.py",
        'CHECK: [ -f a ] && test "$(wc -l < a)" -gt 2 | cat > b 2>&1',
        "CHECK: expr 2 * 3",
        "CHECK: echo `date` now",
        "CHECK: `grep __DEV__ *.js`",
        "CHECK: curl http://localhost:8000/a_b?c=1&d=2",
        "CWD: ~/a_b",
        "INPUTS: src/**, tests/**",
    ],
)
def test_a_value_that_no_formatter_changes_is_left_alone(line):
    ledger = parsed(f"- [ ] G1: it works\n  {line}\n  EVIDENCE: pending\n")
    assert not ledger.errors
    assert not flagged(ledger)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (gate("G1", "ls *b", "c* d"), {"CHECK", "EXPECT"}),
        (gate("G1", "ls a*b", "c*d"), set()),
        (gate("G1", "ls a*b", "cd"), {"CHECK"}),
        (gate("G1", "ls", "a  b"), {"EXPECT"}),
        (gate("G1", "`ls`  "), {"CHECK"}),
        (gate("G1", "`ls *a*`", title="a lone ` is shown"), {"CHECK"}),
        (gate("G1", "grep '`' a", "`*b*`"), {"CHECK"}),
    ],
)
def test_the_whole_gate_decides_what_would_change(text, keys):
    assert flagged(parsed(text)) == {("G1", key) for key in keys}


@posix_only
@each_formatter
def test_fix_wraps_just_the_exposed_values_and_costs_nothing(folder, formatter):
    folder.write("src/a.js", "release\n")
    folder.write("test/a.js", "release\n")
    folder.ledger(
        "INPUTS: src/*.js, test/*.js",
        gate("G1", "test -d src && ! grep -F '__DEV__' src/a.js"),
        gate("G2", "grep release src/a.js", "`release`"),
        gate("G3", "grep -vF '``*' src/a.js"),
    )
    linted = folder.run("lint", "--strict", "--json").exits(0).json
    assert [(one["level"], one["gate"], one["better"]) for one in linted["findings"]] == [
        ("note", None, "INPUTS: `src/*.js, test/*.js`"),
        ("note", "G1", "CHECK: `test -d src && ! grep -F '__DEV__' src/a.js`"),
        ("note", "G3", None),
    ]
    assert "formatter would change INPUTS, G1's CHECK, G3's CHECK" in folder.pass_all().text

    assert folder.run("lint", "--fix", "--json").json["findings"] == []
    assert "  CHECK: grep release src/a.js\n  EXPECT: `release`\n" in folder.read()
    assert "  CHECK:\n  ```\n  grep -vF '``*' src/a.js\n  ```\n" in folder.read()
    assert folder.run("lint", "--fix", "--json").json["fixed"] == {}
    format_project(formatter, folder)
    assert folder.states() == ["passed"] * 3
    assert folder.disclosures() == []
    assert "formatter" not in folder.run("--reverify").exits(0).text  # with no new approval


def test_spaces_that_end_a_fenced_line_are_named(folder):
    folder.ledger("- [ ] G1: it works\n  CHECK:\n  ```\n  ls a \n  ls b\n  ```")
    assert "remove the spaces that end its lines" in folder.run("lint").exits(0).out


PIECES = [
    *["a", "bc", "x1", "é", " ", " ", " ", " "] * 3,
    *"*_`\\[]()<>&~|!#$'\"/.-=:{}@\t",
    *["**", "__", "``", "  ", "~~", "$$", "{{", "}}", "&amp;", "<b>", "[a](b)", "http://a.b/"],
    *["__x__", "*x*", "`x`", "\\*", "\\d", "a_b"],
]
GLOBS = ["src/**", "a/*.js", "**/*.py", "__tests__/**", "a_b.c", "{a,b}/*", "[ab].c", "`x/*`", "d"]


def random_text(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(1, 6))).strip() or "a"


def random_prose(rng):
    """Its backticks are in pairs."""
    return re.sub("`+", "", random_text(rng)) + rng.choice(["", "", " `__x__`", " `` a`b ``"])


def random_ledgers():
    rng = random.Random(SEED)
    texts = []
    while len(texts) < CASES:
        header = f"PROTECT: {', '.join(rng.sample(GLOBS, 2))}\nOWNS: {rng.choice(GLOBS)}\n"
        text = gate(
            "G1",
            random_text(rng),
            rng.choice([None, random_text(rng)]),
            title=rng.choice(["it works", f"a {random_prose(rng)}".strip()]),
            INPUTS=rng.choice([None, ", ".join(rng.sample(GLOBS, 2))]),
        )
        text = f"# Gates: a\n\n{header}\n{text}"
        if not parsed(text).errors:
            texts.append(text)
    return texts


@each_formatter
def test_after_fix_formatting_changes_no_value(tmp_path, formatter):
    texts = random_ledgers()
    paths = write_all(tmp_path, texts)
    for path, text in zip(paths, texts, strict=True):
        fix.fix(parse.load(path))
        assert meaning(parse.load(path)) == meaning(parsed(text))
        assert not flagged(parse.load(path)), text
    for _ in range(2):  # what a formatter wrote may not be what it would write again
        format_files(formatter, paths)
    for path, text in zip(paths, texts, strict=True):
        formatted = parse.load(path)
        assert (formatted.errors, values(formatted)) == ([], values(parsed(text))), text


def test_nearly_every_flagged_gate_is_one_that_a_formatter_changes(tmp_path):
    texts = random_ledgers()
    changed = set()
    for formatter in FORMATTERS:
        paths = write_all(tmp_path, texts)
        format_files(formatter, paths)
        for path, text in zip(paths, texts, strict=True):
            after = values(parse.load(path))
            for (owner, key), value in values(parsed(text)).items():
                if after.get((owner, key)) != value:
                    changed.add((text, owner))
    warned = {(text, owner) for text in texts for owner, _ in flagged(parsed(text))}
    print(f"{len(changed)} changed, and {len(warned - changed)} flagged needlessly")
    assert changed <= warned
    assert len(warned - changed) <= len(warned) // 20


# Prose and evidence


@each_formatter
def test_any_title_and_any_evidence_survive(tmp_path, formatter):
    rng = random.Random(SEED)
    texts = []
    for _ in range(CASES):
        title = f"a {random_prose(rng)} b"
        definition = line_format.definition(parsed(gate("G1", title=title)).gates[0])
        files = (line_format.Attachment(rng.choice(["__a__-1.png", "a_-1.png"]), "0" * 64),)
        note = line_format.Attestation(random_text(rng), random_text(rng), definition, "a", files)
        cwd = line_format.plain_field(random_text(rng))
        passed = line_format.format_pass(
            line_format.Pass("0" * 64, cwd, "a", random_text(rng)),
            output_sha256="0" * 64,
            output_bytes=1,
            shell="C:\\Windows\\cmd.exe",
            path="",
        )
        attested = gate("G1", title=title, EVIDENCE=line_format.format_attestation(note))
        texts.append(attested + "\n" + gate("G2", "ls", EVIDENCE=passed))

    def claims(ledger):
        manual, runnable = ledger.gates
        attestation = line_format.parse_attestation(manual.evidence)
        assert attestation.definition == line_format.definition(manual), manual.title
        shell_and_cwd = line_format.shell_and_cwd(runnable.evidence)
        return attestation, line_format.parse_pass(runnable.evidence), shell_and_cwd

    paths = write_all(tmp_path, texts)
    format_files(formatter, paths)
    for path, text in zip(paths, texts, strict=True):
        assert claims(parse.load(path)) == claims(parsed(text)), text


@posix_only
@each_formatter
def test_formatting_an_honest_ledger_needs_no_reason_and_expires_nothing(folder, formatter):
    note = 'saw "__x__" and *y* in C:\\a, <b> [c] `d'
    folder.write("__tests__/out.txt", note + "\n")
    folder.ledger(
        "REQUEST:\n\n```text\nR1: keep  __proto__ *out*\nR2: thanks\nR3: and <this>\n```",
        "CONTEXT: R2",
        gate("G1", "`cat out.txt`", CWD="`__tests__`", COVERS="R1", REGRESSION="the *old* a*b"),
        gate("G2", title="__proto__ is *never* set, nor a[0]: <x, y>", COVERS="R1, R3"),
        "AMENDED: G1 it was __wrong__",
    )
    folder.run("--approve").exits(1)
    folder.run("attest", "G2", "-m", note).exits(0)
    before = folder.read()
    format_project(formatter, folder)
    assert folder.read() != before
    assert folder.states() == ["passed", "attested"]
    assert folder.disclosures() == []
    assert parsed(folder.read()).requirements == parsed(before).requirements
    assert line_format.parse_attestation(parsed(folder.read()).gates[1].evidence).note == note

    folder.edit("never", "always")
    assert folder.states() == ["passed", "open"]
    folder.run("close", "-m", "the __proto__ work is *over*").exits(0)
    format_project(formatter, folder)
    assert markup.wording(parsed(folder.read()).closed).endswith("the **proto** work is *over*")


@each_formatter
def test_an_attestation_of_an_earlier_release_still_holds(tmp_path, formatter):
    texts = []
    for title in ("it reads well", "__proto__ is refused"):
        digest = digests.of_values("gate-check.manual-gate", 1, title, None)[:32]
        line = f'attested=v1; by="a"; note="saw \\"x\\" \\u003c"; definition={digest}; inputs=none'
        texts.append(gate("G1", title=title, EVIDENCE=line))
        assert line_format.definition(parsed(texts[-1]).gates[0]) == digest
    paths = write_all(tmp_path, texts[:1])
    format_files(formatter, paths)
    [formatted] = parse.load(paths[0]).gates
    attestation = line_format.parse_attestation(formatted.evidence)
    assert attestation.definition == line_format.definition(formatted)


def test_an_escaped_box_is_read_ticked_and_mended(folder):
    folder.ledger(gate("G1", "python --version").replace("[ ]", "\\[ \\]"))
    folder.pass_all()
    assert folder.states() == ["passed"]
    folder.run("lint", "--fix").exits(0)
    assert "- [x] G1: outcome G1 holds\n" in folder.read()


# Wrapping of paragraphs


@each_formatter
@pytest.mark.parametrize("width", [20, 80])
def test_joined_lines_are_named_and_never_silently_another_gate(tmp_path, formatter, width):
    texts = []
    for length in range(1, 20, 2):
        words = " ".join(["word"] * length)
        texts += [
            gate("G1", "`ls a`", "`b`", title=words, TIMEOUT="5m"),
            gate("G1", f"ls {words}", title=words),
            gate("G1", "ls", words, title=words),
            gate("G1", title=words, BY="human"),
            f"INPUTS: `{words}`\nPROTECT: `b`\n\n- [ ] G1: a\n",
            f"Scope: {words}\nPROTECT: `tests/**`\n\n- [ ] G1: a\n",
            f"- [ ] G1: a\n\nAMENDED: G1 {words}\nBLOCKED: G1 no device\n",
        ]
    paths = write_all(tmp_path, texts)
    format_files(formatter, paths, wrap=width)
    messages = []
    for path, text in zip(paths, texts, strict=True):
        ledger = parse.load(path)
        messages += [error.message for error in ledger.errors]
        if not ledger.errors and not ledger.warnings:
            assert meaning(ledger) == meaning(parsed(text)), path.read_text()
    assert any("turn off its wrapping" in message for message in messages)


@pytest.mark.parametrize(
    "text",
    [
        gate("G1", "grep EVIDENCE: GATES.md"),
        gate("G1", "grep 'a TIMEOUT: 5' log", "`it says BY: ann`"),
        gate("G1", title="the `INPUTS: a` line is read", EVIDENCE="saw the CHECK: line"),
        gate("G1", "ls") + "\nAMENDED: G1 gave it INPUTS: src and no BLOCKED: line\n",
    ],
)
def test_a_key_that_is_only_mentioned_is_no_error(text):
    assert parsed(text).errors == []
    assert parsed(text).warnings == []


def test_a_command_that_holds_a_key_still_opens():
    ledger = parsed(gate("G1", "grep TIMEOUT: log"))
    assert ledger.errors == []
    assert ledger.gates[0].check == "grep TIMEOUT: log"
