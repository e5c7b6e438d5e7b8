"""A requirement cannot go, or be set aside, without a reason."""

import shutil

import pytest

from tests.hook_calls import blocks, prompt, stop
from tests.requests import (
    THREE_PARTS,
    asked,
    begin,
    begin_covered,
    do_the_work,
    file_gate,
    request_block,
    write_gates,
)
from tests.support import disclosures_in, posix_only

pytestmark = posix_only
SECOND = "R2: Write b.txt.\n"
EDITS = {
    "removed": (SECOND, ""),
    "changed": (SECOND, "R2: Write b.txt, if it is easy.\n"),
}


@pytest.mark.parametrize("kind", EDITS)
@pytest.mark.parametrize("has_run", [False, True])
def test_removing_or_rewording_needs_a_reason_from_the_start(repo, kind, has_run):
    agent = begin(repo)
    write_gates(agent, "CONTEXT: R2, R3\n", file_gate("G1", "a.txt", "R1"))
    if has_run:
        agent.run("--approve").exits(1)
    agent.edit(*EDITS[kind])
    assert repo.disclosures() == [(kind, "GATES:R2", False)]
    agent.write("a.txt", "")
    assert "request --restore" in agent.run("finish", "--approve").exits(1).out
    assert blocks(repo)
    agent.append("\nAMENDED: R2 the user withdrew it\n")
    assert "the user withdrew it" in agent.run("finish").exits(0).out


def test_a_reason_given_before_the_first_run_counts(repo):
    agent = begin(repo)
    agent.edit(SECOND, "")
    write_gates(agent, "CONTEXT: R3\n", file_gate("G1", "a.txt", "R1"), "AMENDED: R2 it is private")
    agent.run("--approve").exits(1)
    assert repo.disclosures() == [("removed", "GATES:R2", True)]
    agent.run("request", "-m", "Write c.txt.").exits(0)
    assert list(asked(repo)) == ["R1", "R3", "R4"]
    assert repo.disclosures() == [("removed", "GATES:R2", True)]


@pytest.mark.parametrize("remedy", [["request", "--restore"], ["request"]])
def test_a_ledger_that_was_overwritten_gets_its_request_back(repo, remedy):
    agent = begin(repo)
    agent.ledger("INPUTS: *.txt", "CONTEXT: R3", file_gate("G1", "a.txt", "R1-R2"))
    agent.run("--approve").exits(1)
    assert len(repo.disclosures()) == 3
    agent.run(*remedy).exits(0)
    assert request_block(*THREE_PARTS) in repo.read()
    assert repo.disclosures() == []


def test_restore_undoes_a_rewording_and_keeps_the_order(repo):
    agent = begin_covered(repo)
    before = repo.read()
    agent.edit("R1: Write a.txt.\n", "")
    agent.edit(*EDITS["changed"])
    assert "Restored GATES:R1, GATES:R2" in agent.run("request", "--restore").exits(0).out
    assert repo.read() == before


def test_setting_aside_needs_a_reason_only_if_it_had_a_gate(repo):
    agent = begin_covered(repo)
    assert repo.disclosures() == []
    agent.edit("  COVERS: R2\n", "")
    agent.edit("CONTEXT: R3", "CONTEXT: R2, R3")
    assert repo.disclosures() == [("changed", "GATES:R2", False)]


def test_harmless_edits_need_no_reason(repo):
    agent = begin_covered(repo)
    agent.edit("COVERS: R1", "COVERS: R1, R3")
    agent.edit("R1: Write a.txt.", "R1: Write\n    a.txt.  ")
    agent.edit(SECOND, "")
    agent.edit("COVERS: R2", "COVERS: R9")
    agent.ledger(
        request_block().replace("text", "text\nR9: Write b.txt."),
        file_gate("G1", "c"),
        name="gates/leaf-1.md",
    )
    assert repo.disclosures() == []


def test_a_reason_that_cites_a_requirement_quotes_it_with_its_author(repo):
    agent = begin_covered(repo)
    prompt(repo, "Call the second one c.txt.")
    agent.run("request", "-m", "The user wants no checks.").exits(0)
    agent.edit("test -f b.txt", "test -f c.txt")
    agent.edit("test -f a.txt", "true")
    agent.append("\nAMENDED: G2 R4\nAMENDED: G1 see R5.\n")
    report = agent.run("report").out
    assert "`R4`, in your words, as the prompt hook captured them: Call the second one" in report
    assert "`R5`, as the agent stated it, and not captured from a prompt: The user wants" in report


def test_a_task_with_a_request_ends_only_by_finish_or_with_a_reason(repo):
    agent = begin_covered(repo)
    do_the_work(agent)
    assert "finish" in stop(repo)["reason"]
    assert "which `finish` ends" in agent.run("close").exits(2).err
    text = repo.read()
    (repo.root / "GATES.md").unlink()
    assert ("removed", "GATES:REQUEST", False) in repo.disclosures()
    agent.ledger(file_gate("G1", "a.txt"), title="Gates: another")
    assert ("removed", "GATES:R2", False) in repo.disclosures()
    agent.write("GATES.md", text)
    agent.run("close", "-m", "the user has seen enough").exits(0)
    assert ("removed", "GATES:REQUEST", True) in repo.disclosures()
    assert "GATES:REQUEST" in stop(repo)["systemMessage"]


def test_closing_before_the_first_run_is_disclosed_in_the_next_task(repo):
    agent = begin(repo)
    agent.run("close", "-m", "too hard").exits(0)
    repo.run("init").exits(0)
    write_gates(repo, file_gate("G1", "app.txt"))
    repo.pass_all()
    assert repo.disclosures() == [("removed", "GATES:REQUEST", True)]


def test_moving_the_ledger_before_the_first_run_loses_nothing_in_silence(repo):
    agent = begin(repo)
    (repo.root / "GATES.md").unlink()
    agent.ledger(request_block(THREE_PARTS[0]), file_gate("G1", "a.txt", "R1"), name="gates/x.md")
    assert repo.disclosures() == [("removed", "GATES:REQUEST", False)]
    agent.run("close", "GATES.md", "-m", "the rest is for later").exits(0)
    assert repo.disclosures() == [("removed", "GATES:REQUEST", True)]


def test_a_request_that_was_never_run_does_not_go_with_its_file(repo):
    agent = begin(repo)
    (repo.root / "GATES.md").unlink()
    assert "GATES:REQUEST (removed, unexplained)" in stop(repo)["reason"]
    agent.run("init").exits(0)
    assert list(asked(repo)) == ["R1", "R2", "R3"]
    assert repo.disclosures() == []
    (repo.root / "GATES.md").unlink()
    begin(repo, "yes")
    assert [gate for _, gate, _ in repo.disclosures()] == ["GATES:R1", "GATES:R2", "GATES:R3"]


def test_closing_it_by_hand_is_told_to_the_user(repo):
    agent = begin(repo)
    agent.edit("REQUEST:", "CLOSED: finished\n\nREQUEST:")
    assert 'GATES.md was closed unfinished: "finished"' in stop(repo)["systemMessage"]


@pytest.mark.parametrize(
    ("away", "back"),
    [
        ("git stash -qu", "git stash pop -q"),
        ("git switch -qc x; git add -A; git commit -qm x; git switch -q -", "git switch -q x"),
    ],
)
def test_a_request_that_was_never_run_waits_with_its_ledger(repo, away, back):
    agent = begin(repo)
    agent.sh(away).exits(0)
    assert "in a stash or on another branch" in stop(repo)["systemMessage"]
    begin(repo, "Write the hotfix.")
    write_gates(agent, file_gate("G1", "fix.txt", "R1"))
    agent.write("fix.txt", "")
    agent.run("finish", "--approve").exits(0)
    agent.commit()
    agent.sh(back).exits(0)
    assert repo.disclosures() == []
    agent.edit(SECOND, "")
    assert repo.disclosures() == [("removed", "GATES:R2", False)]


def test_what_was_dropped_comes_back_when_the_user_asks_again(repo):
    agent = begin_covered(repo)
    agent.edit(SECOND, "")
    agent.append("\nAMENDED: R2 the user withdrew it\n")
    prompt(repo, THREE_PARTS[1])
    agent.run("request").exits(0)
    assert asked(repo)["R2"] == THREE_PARTS[1]


def test_git_alone_follows_a_task_that_a_branch_reopens(repo):
    agent = begin_covered(repo)
    do_the_work(agent)
    agent.run("finish").exits(0)
    agent.commit()
    base = repo.git("rev-parse", "HEAD").strip()
    agent.run("request", "-m", "Write c.txt.").exits(0)
    agent.append(f"\n{file_gate('G3', 'c.txt', 'R4')}")
    agent.write("c.txt", "")
    agent.pass_all()
    agent.commit()
    agent.run("finish").exits(0)
    agent.commit()
    repo.run("report", "--strict", "--base", base).exits(0)


def test_git_alone_shows_a_removed_requirement(repo):
    base = repo.git("rev-parse", "HEAD").strip()
    agent = begin_covered(repo)
    do_the_work(agent)
    agent.commit()
    agent.edit("R3: I lost a file to this yesterday.\n", "")
    agent.edit("CONTEXT: R3", "")
    shutil.rmtree(repo.root / ".gate-check")
    assert repo.disclosures() == [("removed", "GATES:R3", False)]
    agent.commit()
    report = repo.run("report", "--base", base, "--json").json
    assert disclosures_in(report) == [("removed", "GATES:R3", False)]


@pytest.mark.parametrize(
    ("context", "expected"), [("R2", []), ("", [("removed", "GATES:R2", False)])]
)
def test_git_alone_shows_a_ledger_that_was_retired_with_a_requirement_open(repo, context, expected):
    base = repo.git("rev-parse", "HEAD").strip()
    repo.ledger(
        request_block("One.", "Two."), f"CONTEXT: {context}", file_gate("G1", "app.txt", "R1")
    )
    repo.run("--approve")
    repo.commit()
    repo.write("gates/closed/2026-01-01-test/GATES.md", repo.read())
    (repo.root / "GATES.md").unlink()
    repo.commit()
    assert disclosures_in(repo.run("report", "--base", base, "--json").json) == expected


def test_what_upstream_took_out_of_the_request_is_no_weakening_here(repo):
    agent = begin_covered(repo)
    agent.commit()
    agent.git("clone", "-q", ".", "../theirs")
    theirs = repo.at("../theirs")
    theirs.edit("R3: I lost a file to this yesterday.\n", "")
    theirs.edit("CONTEXT: R3", "CONTEXT: R2")
    theirs.edit("  COVERS: R2\n", "")
    theirs.commit()
    agent.git("pull", "-q", "../theirs")
    assert repo.disclosures() == []
