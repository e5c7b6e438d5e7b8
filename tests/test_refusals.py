"""What a command cannot do is refused with its cause, and changes nothing."""

import pytest

from tests.support import GOOD, gate, posix_only

REFUSALS = {
    "close-without-a-real-reason": ("close -m no", "needs a reason"),
    "dispatch-start-with-two-leaves": (
        "dispatch start --scope api --wave w --leaf a --leaf b --handle h",
        "exactly one --leaf",
    ),
    "init-with-file-and-scope": ("init GATES.md --scope api", "cannot be combined"),
    "log-too-long": ("log -m " + "x" * 20_000, "characters of text"),
    "attest-too-long": ("attest G1 -m " + "x" * 20_000, "put the detail in a file"),
    "attest-a-handoff": ("attest G2 -m seen", "hands it off"),
    "attest-a-placeholder": ("attest G3 -m seen", "placeholder"),
    "claim-without-owns": ("--claim", "OWNS"),
    "base-outside-git": ("report --base main", "not in a git worktree"),
    "commit-hook-outside-git": ("hook pre-commit", "not in a git worktree"),
}


@pytest.mark.parametrize(("command", "said"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_gives_its_cause_and_leaves_the_ledger_alone(folder, command, said):
    folder.ledger(gate("G1"), gate("G2"), gate("G3", title="<the outcome>"), "ABANDON: G2 no")
    before = folder.read()
    assert said in folder.run(*command.split()).exits(2).err
    assert folder.read() == before


@pytest.mark.parametrize("command", ["close", "lint"])
def test_no_ledger_is_not_success(folder, command):
    assert "no gate files found" in folder.run(command).exits(2).err


def test_an_id_that_two_ledgers_have_is_not_guessed(folder):
    folder.ledger(gate("G1"))
    folder.ledger(gate("G1"), name="gates/leaf-1.md")
    assert "GATES:G1, leaf-1:G1" in folder.run("attest", "G1", "-m", "seen").exits(2).err
    assert folder.states() == ["open", "open"]


def test_nothing_to_prove_is_not_success(repo):
    repo.ledger(gate("G1"))
    assert "no runnable gate" in repo.run("prove").exits(2).err


@posix_only
def test_a_missing_git_is_an_error_and_never_a_pass(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    assert "git" in repo.run("--status", env={"PATH": str(repo.home)}).exits(2).err


def test_an_unknown_hook_event_does_not_exit_2_which_hosts_read_as_block(folder):
    assert "Usage" in folder.run("hook", "no-such-event").exits(1).err
