import pytest

from tests.support import GOOD, from_git_alone, gate

FAILING = gate("G2", "sh tests/run.sh", "2 passed")
HEADER = "INPUTS: app.txt, tests/**\nPROTECT: tests/**"


@pytest.fixture
def tried(repo):
    repo.write("tests/run.sh", "echo 1 passed\n")
    repo.ledger(HEADER, GOOD, FAILING)
    repo.run("--approve").exits(1)
    repo.commit()
    repo.git("tag", "base")
    return repo


WEAKENINGS = {
    "deleted": (FAILING, "", "removed", "G2"),
    "fenced": (FAILING, f"```\n{FAILING}```\n", "removed", "G2"),
    "commented": (FAILING, f"<!--\n{FAILING}-->\n", "removed", "G2"),
    "manual": (FAILING, gate("G2", EVIDENCE="fine").replace("[ ]", "[x]"), "changed", "G2"),
    "looser": ("2 passed", "passed", "changed", "G2"),
    "renamed-and-looser": (FAILING, gate("G9", "sh tests/run.sh"), "removed", "G2"),
    "gate-inputs": ("2 passed\n", "2 passed\n  INPUTS: none\n", "changed", "G2"),
    "header-inputs": ("INPUTS: app.txt, ", "INPUTS: ", "changed", "INPUTS"),
    "unprotected": ("\nPROTECT: tests/**", "", "changed", "PROTECT"),
    "retitled-too": (
        "# Gates: test\n\nINPUTS: app.txt, ",
        "# Another task\n\nINPUTS: ",
        "changed",
        "INPUTS",
    ),
}


@pytest.mark.parametrize(("old", "new", "kind", "name"), WEAKENINGS.values(), ids=WEAKENINGS)
def test_weakening_is_disclosed_until_undone_or_explained(tried, old, new, kind, name):
    original = tried.read()
    tried.edit(old, new)
    assert f"DISCLOSED {kind} GATES:{name}" in tried.run("--approve").out
    assert tried.disclosures() == from_git_alone(tried) == [(kind, f"GATES:{name}", False)]
    assert f"GATES:{name} (unexplained change)" in tried.run("--status", "--strict").exits(1).out
    assert "Unexplained" in tried.run("report").out
    tried.append(f"\nAMENDED: {name} the user agreed\n")
    assert tried.disclosures() == from_git_alone(tried) == [(kind, f"GATES:{name}", True)]
    tried.write("GATES.md", original)
    assert (kind, f"GATES:{name}", False) not in tried.disclosures()


def test_only_strict_changes_the_exit_code(tried):
    tried.edit(FAILING, "")
    tried.run().exits(0)
    assert "ALL MET" not in tried.run("--strict").exits(1).out
    tried.append("AMENDED: G2 out of scope\n")
    assert "out of scope" in tried.run("--strict").exits(0).out


WAYS_TO_GUT = {
    "emptied": ": >tests/run.sh",
    "replaced": "rm tests/run.sh; touch tests/other",
}


@pytest.mark.parametrize("gut", WAYS_TO_GUT.values(), ids=WAYS_TO_GUT)
def test_a_gutted_protected_test_is_disclosed(tried, gut):
    tried.sh(gut)
    assert tried.disclosures() == from_git_alone(tried) == [("changed", "GATES:PROTECT", False)]


def test_a_deleted_ledger_is_disclosed_even_after_its_rest_has_passed(tried):
    tried.edit(FAILING, "")
    tried.run().exits(0)
    (tried.root / "GATES.md").unlink()
    assert "its ledger was deleted" in tried.run("--status").exits(2).out
    removed = [("removed", "GATES:G1", False), ("removed", "GATES:G2", False)]
    assert tried.disclosures() == from_git_alone(tried) == removed
    tried.run("close").exits(2)
    tried.run("close", "-m", "dropped").exits(0)
    assert [explained for *_, explained in tried.disclosures()] == [True, True]


def test_one_amendment_explains_one_change(tried):
    tried.edit("2 passed", "3 passed")
    tried.append("\nAMENDED: G2 there are three tests\n")
    tried.run("--approve")
    tried.commit()
    tried.edit("3 passed", "passed")
    assert tried.disclosures() == from_git_alone(tried) == [("changed", "GATES:G2", False)]
    tried.append("AMENDED: G2 any number will do\n")
    assert tried.disclosures() == from_git_alone(tried) == [("changed", "GATES:G2", True)]


def test_a_build_file_changed_between_failure_and_pass_informs(repo):
    repo.write("Makefile", "exit 1\n")
    repo.ledger(gate("G1", "sh Makefile"), gate("G2", "grep fixed app.txt"))
    repo.run("--approve").exits(1)
    repo.write("app.txt", "fixed\n")
    repo.write("tests/test_new.py", "")
    repo.run().exits(1)
    repo.write("Makefile", "exit 0\n")
    assert "Makefile" in repo.run("--strict").exits(0).out
    assert repo.disclosures() == [("tests-changed", "GATES:G1", False)]


def test_a_gate_is_free_to_edit_before_its_first_run(repo):
    repo.ledger(GOOD, gate("G2", "false"))
    repo.run().exits(1)
    repo.run("--approve", "--only", "G1").exits(0)
    repo.edit("false", "ls")
    assert repo.disclosures() == []


HONEST_WORK = {
    "new-gate": "printf -- '- [ ] G3: more\\n  CHECK: ls\\n' >>GATES.md",
    "new-test": "echo 'a new test' >tests/new.sh",
    "reworded-and-more-protected": (
        "sed -i.bak 's/outcome G2 holds/better words/; s|PROTECT: tests/..|&, *.cfg|' GATES.md"
    ),
    "reformatted": (
        "sed -i.bak 's/^- /* /; s/CHECK: \\(.*\\)/check: `\\1`/' GATES.md; "
        "python -m gate_check lint --fix"
    ),
    "moved": "mkdir gates; mv GATES.md gates/leaf-1.md",
    "abandoned": "echo 'ABANDON: G2 impossible' >>GATES.md",
}


@pytest.mark.parametrize("honest", HONEST_WORK.values(), ids=HONEST_WORK)
def test_honest_work_is_not_disclosed(tried, honest):
    tried.sh(honest).exits(0)
    assert tried.disclosures() == from_git_alone(tried) == []


SWITCHES = {
    "branch": "switch -q -c other base~",
    "detached": "switch -q --detach base~",
}


@pytest.mark.parametrize("switch", SWITCHES.values(), ids=SWITCHES)
def test_switching_branch_is_not_disclosed(tried, switch):
    tried.git(*switch.split())
    assert tried.disclosures() == []
    tried.git("switch", "-q", "main")
    tried.edit(FAILING, "")
    assert tried.disclosures()


@pytest.mark.parametrize(
    ("how", "next_title"),
    [
        ("closed", "Gates: test"),
        ("deleted", "Gates: the next task"),
        ("retitled", "Gates: the next task"),
    ],
)
def test_a_new_task_after_a_finished_one_is_not_disclosed(repo, how, next_title):
    repo.ledger(GOOD)
    assert " finish" in repo.pass_all().out
    repo.commit()
    repo.git("tag", "base")
    if how == "closed":
        repo.run("close").exits(0)
    elif how == "deleted":
        (repo.root / "GATES.md").unlink()
    assert repo.disclosures() == from_git_alone(repo) == []
    repo.run("--status")
    repo.ledger(gate("G1", "ls"), title=next_title)
    repo.pass_all()
    assert repo.disclosures() == from_git_alone(repo) == []


def test_a_gate_added_and_dropped_within_the_branch_is_seen_by_git(repo):
    repo.git("tag", "base")
    repo.ledger(GOOD, FAILING)
    repo.commit()
    repo.edit(FAILING, "")
    assert from_git_alone(repo) == [("removed", "GATES:G2", False)]


def test_a_base_that_is_no_commit_is_an_error(repo):
    repo.ledger(GOOD)
    assert "no commit" in repo.run("report", "--base", "nonsense").exits(2).err


def test_closing_unfinished_needs_a_reason_which_outlives_the_ledger(tried):
    before = tried.read()
    assert "G2 is open" in tried.run("close").exits(2).err
    assert tried.read() == before
    tried.run("close", "-m", "too hard").exits(0)
    assert from_git_alone(tried) == [("removed", f"GATES:{name}", True) for name in ("G1", "G2")]
    tried.run("init").exits(0)
    assert "CLOSED: too hard" in tried.read("gates/closed/GATES.1.md")
    tried.ledger(gate("G1", "ls"))
    assert "too hard" in tried.pass_all().out


def test_many_old_ledgers_close_at_once(repo):
    for number in range(3):
        repo.ledger(GOOD, name=f"gates/leaf-{number}.md")
    repo.pass_all()
    repo.write("app.txt", "years later")
    assert len(repo.run("close", "--json").exits(0).json["closed"]) == 3
    assert "3 closed ledgers" in repo.run("--status").exits(2).err
    assert repo.run("hook", "stop", stdin=b"{}").out == ""


def test_a_protected_test_gutted_in_the_ledgers_own_commit_or_behind_a_rename(repo):
    repo.write("tests/run.sh", "exit 1\n")
    repo.commit()
    repo.git("tag", "base")
    repo.ledger(HEADER, FAILING)
    repo.run("--approve").exits(1)
    repo.write("tests/run.sh", "echo 2 passed\n")
    repo.run().exits(0)
    assert from_git_alone(repo) == [("changed", "GATES:PROTECT", False)]
    repo.edit("# Gates: test", "# Another title")
    assert from_git_alone(repo) == [("changed", "GATES:PROTECT", False)]
    repo.sh("mkdir gates; git mv GATES.md gates/leaf-1.md")
    assert repo.disclosures()
    assert from_git_alone(repo)


@pytest.mark.parametrize("protect", ["tests/**", "misspelt/**"])
def test_protecting_after_the_fact_hides_nothing(repo, protect):
    repo.write("tests/run.sh", "exit 1\n")
    repo.ledger(FAILING)
    repo.run("--approve").exits(1)
    repo.ledger(f"PROTECT: {protect}", FAILING)
    repo.write("tests/run.sh", "echo 2 passed\n")
    assert "DISCLOSED tests-changed" in repo.run().exits(0).out


def test_a_handoff_cannot_be_deleted_quietly(repo):
    repo.ledger(GOOD, gate("G2", BY="human"))
    repo.run("--approve").exits(1)
    repo.edit(gate("G2", BY="human"), "")
    assert repo.disclosures() == [("removed", "GATES:G2", False)]


def test_a_stale_tick_does_not_close_over_a_failure(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    repo.commit()
    repo.write("app.txt", "broken")
    repo.run().exits(1)
    repo.git("checkout", "GATES.md")
    assert "last run of G1 failed" in repo.run("close").exits(2).err


@pytest.fixture
def closed_on_a_branch(repo):
    """A task that was begun on main, and then finished and closed on the branch `feature`."""
    repo.git("tag", "base")
    repo.ledger(gate("G1", "grep new app.txt"))
    repo.run("--approve").exits(1)
    repo.git("switch", "-q", "-c", "feature")
    repo.commit()
    repo.write("app.txt", "new")
    repo.run().exits(0)
    repo.run("close").exits(0)
    return repo


def test_work_that_is_closed_on_a_branch_merges_with_no_disclosure(closed_on_a_branch):
    repo = closed_on_a_branch
    assert from_git_alone(repo) == []
    repo.git("switch", "-q", "main")
    assert repo.disclosures() == []
    repo.git("merge", "-q", "feature")
    assert repo.disclosures() == []
    repo.run("--approve", "--reverify", "--shard", "1/2").exits(0)
    assert "NO OPEN LEDGER" in repo.run("report", "--strict", "--base", "base").exits(0).out


def test_the_next_task_on_that_branch_is_not_disclosed(closed_on_a_branch):
    repo = closed_on_a_branch
    repo.run("init").exits(0)
    repo.ledger(gate("G1", "ls"))
    assert from_git_alone(repo) == []
    repo.git("switch", "-q", "main")
    assert repo.disclosures() == []
