"""A run prints what has changed since the last one, and what to do next."""

import json
import shutil

import pytest

from gate_check.cli import status_text
from gate_check.cli.said import Remarks
from gate_check.ledger import discovery
from gate_check.runners import failed_tests
from gate_check.status.measure import measure
from tests.stored_records import written_again
from tests.support import CHECKOUT, GATE_CHECK, GOOD, gate, posix_only, python

# Each test's title, its assertion, and the line of `slugify` that makes it pass.
STEPS = {
    "lowercase": (
        "a slug holds no capital letters",
        'slugify("README") == "readme"',
        "text = text.lower()",
    ),
    "spaces": (
        "a run of spaces in a title becomes one hyphen",
        'slugify("hello  big world") == "hello-big-world"',
        'text = "-".join(text.split())',
    ),
    "accents": (
        "accented letters are folded to plain ASCII",
        'slugify("caf\\xe9") == "cafe"',
        'text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()',
    ),
    "punctuation": (
        "punctuation is dropped, and digits are kept",
        'slugify("what\'s-new-in-3?") == "whats-new-in-3"',
        'text = re.sub(r"[^\\w-]", "", text)',
    ),
    "max_length": (
        "a slug is cut to the length that the caller asks for",
        'slugify("internationalisation", 8) == "internat"',
        "text = text[:limit]",
    ),
}
SLUG = "import re\nimport unicodedata\n\n\ndef slugify(text, limit=80):\n    return text\n"
NOISY = python(
    "import tempfile, time; print(open('app.txt').read(), object(), tempfile.mkdtemp(), "
    "'in %.6fs' % (time.time() % 9)); raise SystemExit(1)"
)


def test_a_five_gate_task_prints_little(repo):
    repo.write(".gitignore", "__pycache__/\n")
    repo.write("slug.py", SLUG)
    tests = "from slug import slugify\n"
    gates = []
    for number, (name, (title, assertion, _)) in enumerate(STEPS.items(), 1):
        tests += f"\n\ndef test_{name}():\n    assert {assertion}\n"
        gates.append(gate(f"G{number}", f"python -m pytest -q -k {name}", title=title))
    repo.write("tests/test_slug.py", tests)
    repo.commit()

    printed = [repo.run("init").exits(0).text]
    repo.ledger(*gates)
    printed.append(repo.run("--approve").exits(1).text)
    for _, _, line in STEPS.values():
        repo.edit("    return text", f"    {line}\n    return text", "slug.py")
        printed.append(repo.run().text)

    assert printed[0].endswith(" --approve\n")
    assert "| test_lowercase: assert 'README' == 'readme'\n" in printed[1]
    assert "  PASS GATES:G1: a slug holds no capital letters\n" in printed[2]
    assert "show GATES:G2`\n  FAIL GATES:G3: (as before)\n" in printed[2]
    assert "  PASS GATES:G1: (rerun)\n" in printed[3]
    assert "ALL MET (5 met)" in printed[-1]
    assert printed[-1].endswith(" finish\n")
    everything = "".join(printed)
    # A command starts with a path of this machine, unless gate-check is on the PATH.
    launcher = printed[0].partition("then run: ")[2].removesuffix(" --approve\n")
    assert everything.count(f"{launcher} show ") == 4
    assert everything.count(f"{launcher} ") == 6
    assert len(everything.replace(launcher, "gate-check").encode()) <= 2900, everything
    everything += repo.run("finish").exits(0).text
    assert "ALL MET: 5 proven" in everything
    assert len(everything.replace(launcher, "gate-check").encode()) <= 4500, everything


@pytest.mark.parametrize("words", [["other.md"], ["--scope", "api"], ["--root", ".."]])
def test_the_command_that_init_gives_finds_its_ledger(folder, words):
    advice = folder.run("init", *words).exits(0).out
    assert advice.endswith(f" --approve {' '.join(words)}\n")
    assert "UNMET: 3" in folder.run("--approve", *words).exits(1).out


def test_a_failure_is_shown_again_only_to_those_who_may_lack_it(repo):
    repo.ledger(gate("G1", NOISY), gate("G2"))
    first = repo.run("--approve").exits(1).out
    assert "| good" in first
    assert "attest" in first
    again = repo.run().exits(1).out
    assert "FAIL GATES:G1: (as before)" in again
    assert "UNMET GATES:G2: (as before)" in again
    assert "good" not in again
    assert "attest" not in again

    assert "\ngood\n" in repo.run("show", "G1").out
    assert repo.run("--json").json["results"][0]["excerpt"][0] == "good"
    assert "| good" in repo.run(env={"CLAUDE_CODE_SESSION_ID": "other"}).out
    assert "as before" in repo.run().out

    repo.write("app.txt", "worse\n")
    assert "| worse" in repo.run().out
    for record in (repo.root / ".gate-check/said").iterdir():
        stored = json.loads(record.read_text())
        for remark in stored["topics"].values():
            remark[1] -= 3600
        record.write_text(json.dumps(stored))
    assert "| worse" in repo.run().out
    shutil.rmtree(repo.root / ".gate-check/said")
    assert "| worse" in repo.run().out


@posix_only
def test_discarded_output_was_not_heard_and_a_nested_run_never_varies(repo):
    repo.ledger(gate("G1", "cat app.txt; exit 1"))
    repo.call(["sh", "-c", '"$@" --approve >/dev/null', "sh", *GATE_CHECK]).exits(1)
    assert "| good" in repo.run().out

    repo.ledger(GOOD, name="inner.md")
    repo.pass_all("inner.md")
    nested = "python -m gate_check --reverify inner.md"
    repo.ledger(gate("G1", nested, "PASS inner:G1: outcome G1 holds"), name="outer.md")
    repo.pass_all("outer.md")
    repo.run("--reverify", "outer.md").exits(0)


def test_a_new_check_and_its_faults_are_shown_once(repo):
    repo.write("sub/app.txt", "bad\n")
    repo.ledger(
        gate("G1", "grep good app.txt || true", title="improve the app"),
        gate("G2", "grep good app.txt", CWD="sub"),
    )
    asked = repo.run().exits(1).out
    assert "GATES:G1\n    CHECK: grep good app.txt || true\nAPPROVAL REQUIRED GATES:G2" in asked
    assert f"CWD: {repo.root / 'sub'}\n" in asked
    assert "[hidden-exit-status]\n    better: CHECK: grep good app.txt\n" in asked
    for absent in ("SHELL:", "PATH:", "activity"):
        assert absent not in asked

    repo.edit("CHECK: grep good app.txt\n", "CHECK: grep fine app.txt\n")
    approved = repo.run("--approve").exits(1).out
    assert "APPROVED GATES:G1\nAPPROVED GATES:G2\n    CHECK: grep fine app.txt\n" in approved
    assert "lint:" not in approved


@posix_only
def test_the_path_is_shown_when_a_command_is_not_found(folder):
    folder.ledger(gate("G1", "no-such-program"), gate("G2", "no-such-program either"))
    assert folder.run("--approve").exits(1).out.count("PATH: ") == 1


@pytest.mark.parametrize(
    ("written", "is_noted"), [(None, True), ("lib.txt", False), ("tests/test_new.py", False)]
)
def test_a_pass_before_any_work_is_noted_once(repo, written, is_noted):
    repo.ledger(GOOD, gate("G2", "grep go app.txt", REGRESSION="it worked before"))
    if written:
        repo.write(written, "# new\n")
    assert ("note: GATES:G1 passed before any work" in repo.pass_all().out) == is_noted
    assert "before any work" not in repo.pass_all("--reverify").out


def test_a_committed_ledger_that_passes_may_have_come_with_its_work(repo):
    repo.ledger(GOOD)
    repo.commit()
    assert "before any work" not in repo.pass_all().out


def test_an_unexplained_change_is_never_silenced_and_does_not_lead_to_finish(repo):
    repo.ledger(GOOD, gate("G2", "grep fine app.txt"))
    repo.run("--approve").exits(1)
    repo.ledger(GOOD)
    first = repo.run().exits(0).out
    again = repo.run().exits(0).out
    assert "AMENDED: G2" in first
    assert "AMENDED: G2" not in again
    for out in (first, again):
        assert "(unexplained)\n" in out
        assert "GATES.md: 1 gate\n" in out
        assert "finish" not in out
    assert "AMENDED: G2" in repo.run("--status").out
    repo.append("\nAMENDED: G2 the user dropped it\n")
    assert repo.run().exits(0).out.endswith(" finish\n")


def test_a_change_that_awaits_the_replay_is_not_an_accusation(repo, monkeypatch, capsys):
    repo.ledger("PROTECT: app.txt", GOOD)
    repo.pass_all()
    repo.append("more\n", "app.txt")
    monkeypatch.chdir(repo.root)
    status = measure(discovery.find((), None, None), strict=True)
    (disclosure,) = status.disclosures
    awaiting = disclosure._replace(awaits_replay=True)
    blockers = [one._replace(disclosure=awaiting) for one in status.blockers if one.disclosure]
    status_text.print_status(status._replace(disclosures=(awaiting,), blockers=tuple(blockers)))
    out = capsys.readouterr().out
    assert "(`finish` will judge it)" in out
    assert "unexplained" not in out
    assert "AMENDED" not in out


@posix_only
def test_snapshots_are_never_to_be_ignored_or_left_out(repo):
    snapshot = "test/__snapshots__/a.test.js.snap"
    repo.write("test/__snapshots__/other.test.js.snap", "")
    repo.commit()
    repo.ledger(gate("G1", f"cat app.txt >{snapshot}; echo a >test/out.log"))
    out = repo.run("--approve").out
    assert f"new snapshots: {snapshot}; review them, and commit them\n" in out
    assert "left files behind: test/out.log; add them to .gitignore" in out

    repo.write(".gitignore", "*.log\n")
    repo.commit()
    repo.write("app.txt", "other\n")
    out = repo.run().exits(1).out
    assert "as with -u or --update-snapshots?" in out
    assert "INPUTS" not in out


BASE = '"$GATE_CHECK_BASE"'
GUARDS = {
    "git diff --exit-code HEAD -- app.txt": f"git diff --exit-code {BASE} -- app.txt",
    "git diff --quiet -- app.txt b": f"git diff --quiet {BASE} -- app.txt b",
    "pytest && git diff --quiet app.txt": f"pytest && git diff --quiet {BASE} app.txt",
    f"git diff --quiet {BASE} -- app.txt": None,
    "git diff --quiet origin/main -- app.txt": None,
    "git diff --quiet v1.2 -- app.txt": None,
    "git diff --quiet HEAD~1 -- app.txt": None,
    "git diff --quiet HEAD": None,
    "git diff --quiet --cached -- app.txt": None,
    "make docs && git diff --exit-code -- docs/": None,
}


def test_a_guard_that_misses_commits_is_a_note(repo):
    repo.ledger(*(gate(f"G{number}", check) for number, check in enumerate(GUARDS)))
    report = repo.run("lint", "--strict", "--json").exits(0).json
    assert report["warnings"] == 0
    found = [(finding["level"], finding["better"]) for finding in report["findings"]]
    assert found == [("note", f"CHECK: {better}") for better in GUARDS.values() if better]
    assert f"better: CHECK: git diff --exit-code {BASE} -- app.txt" in repo.run().exits(1).out


def test_an_ignored_script_is_a_note_whose_remedy_works(repo):
    repo.write(".gitignore", "scratch/\ndist/\n")
    for name in ("scratch/check.py", "dist/cli.py", "check.py"):
        repo.write(name, "")
    names = ("scratch/check.py", "dist/cli.py", "check.py")
    repo.ledger(*(gate(f"G{number}", f"python {name}") for number, name in enumerate(names)))
    (finding,) = repo.run("lint", "--strict", "--json").exits(0).json["findings"]
    assert (finding["gate"], finding["rule"]) == ("G0", "ignored-script")

    repo.edit("scratch/check.py\n", f"scratch/check.py\n  {finding['better']}\n")
    assert "lint:" not in repo.pass_all().out
    repo.write("scratch/check.py", "pass\n")
    assert repo.states() == ["stale", "passed", "passed"]


RUNNERS = json.loads((CHECKOUT / "tests/data/failed-tests.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_failed_tests_in_a_runners_real_output(runner):
    found = failed_tests.find(RUNNERS[runner]["output"])
    assert [line for test in found for line in test.lines] == RUNNERS[runner]["shown"]


def test_a_failure_in_tape_is_named_by_its_test():
    captured = json.loads((CHECKOUT / "tests/data/runner-output/tape.json").read_text())
    (found,) = failed_tests.find(captured["fail"]["output"])
    assert found.lines == ["maths: divides", "  expected: 2", "  actual: 1"]


def test_what_was_said_is_read_and_written_again():
    stored = json.loads((CHECKOUT / "tests/data/format-1-additions/said.json").read_text())
    assert written_again(Remarks, stored)["topics"] == stored["topics"]
