"""Rules that several commands apply, each asked of all of them."""

import json

import pytest

from tests.support import CHECKOUT, GOOD, gate, posix_only

FAILING = gate("G2", "exit 1")
LOOP = ["loop", "--approve", "--backend-command", f"exec python -S '{CHECKOUT}/tests/worker.py'"]


def disclosed_since_base(sandbox):
    sandbox.commit()
    report = sandbox.run("report", "--base", "base", "--json").json
    return [(item["kind"], item["gate"], item["explained"]) for item in report["disclosures"]]


def restore_a_tick_over_a_failure(sandbox):
    sandbox.ledger(GOOD)
    sandbox.pass_all()
    sandbox.commit()
    sandbox.git("tag", "base")
    sandbox.write("app.txt", "broken\n")
    sandbox.run().exits(1)
    sandbox.git("checkout", "GATES.md")


@posix_only
def test_the_loop_keeps_a_ledger_that_close_refuses(repo):
    restore_a_tick_over_a_failure(repo)
    assert "the last run of G1 failed" in repo.run("close").exits(2).err
    repo.run(*LOOP, "--max-launches", "1", "a first task").exits(1)
    assert "CLOSED" not in repo.read()
    assert not repo.exists("gates/closed")


@posix_only
def test_the_loop_and_close_leave_the_same_behind(repo):
    def left_behind():
        sessions = json.loads(repo.read(".gate-check/sessions.json"))
        events = repo.run("log", "--json").json["events"]
        return {
            "leases": list(repo.root.glob(".unlazy/locks/*")),
            "owners": sessions["owners"],
            "closings": [event["text"] for event in events if event["event"] == "closed"],
        }

    def finish_a_leased_task():
        repo.ledger("OWNS: src/**", GOOD)
        repo.run("--claim").exits(0)
        repo.run("--approve", env={"CLAUDE_CODE_SESSION_ID": "a"}).exits(0)

    finish_a_leased_task()
    repo.run("close").exits(0)
    assert left_behind() == {"leases": [], "owners": {}, "closings": ["finished"]}
    finish_a_leased_task()
    repo.run(*LOOP, "--max-launches", "1", "the next task").exits(1)
    assert "CLOSED: finished" in repo.read("gates/closed/GATES.1.md")
    assert left_behind() == {"leases": [], "owners": {}, "closings": ["finished", "finished"]}


@posix_only
def test_a_new_task_does_not_wait_for_the_lease_of_the_last(repo):
    repo.ledger("OWNS: app.txt", GOOD)
    repo.run("--claim").exits(0)
    repo.pass_all()
    plan = "OWNS: app.txt\n\n" + gate("G1", "grep better app.txt")
    repo.write("../planner.sh", f"cat >GATES.md <<'END'\n{plan}END\n")
    repo.write("../plan-critic.sh", "echo 'REVIEW: accept'")
    repo.write("../implementer.sh", "echo better >app.txt")
    assert "someone else's lease" not in repo.run(*LOOP, "--stall", "20", "a task").exits(0).out


def test_a_report_on_no_ledger_is_never_all_met(repo):
    restore_a_tick_over_a_failure(repo)
    (repo.root / "GATES.md").unlink()
    repo.commit()
    repo.git("clone", "-q", ".", "../clone")
    repo.run("report", "--strict").exits(1)
    for sandbox in (repo, repo.at("../clone")):
        report = sandbox.run("report", "--strict", "--base", "base").exits(2).out
        assert "no gate files found" in report
        assert "ALL MET" not in report


def test_a_ledger_deleted_unfinished_is_unmet_in_a_fresh_clone_too(repo):
    repo.ledger(FAILING)
    repo.commit()
    repo.git("tag", "base")
    (repo.root / "GATES.md").unlink()
    repo.commit()
    assert "## UNMET" in repo.run("report", "--strict", "--base", "base").exits(1).out


UNFINISHED = {
    "ticked-but-abandoned": "ABANDON: G1 it no longer works",
    "a-review-ticked-by-hand": gate("G2", BY="qa", EVIDENCE="fine").replace("[ ]", "[x]"),
}


@pytest.mark.parametrize("addition", UNFINISHED.values(), ids=UNFINISHED)
def test_git_and_local_history_call_unfinished_what_close_does(repo, addition):
    repo.git("tag", "base")
    repo.ledger(GOOD)
    repo.pass_all()
    repo.append(f"\n{addition}\n")
    repo.run().exits(1)
    repo.commit()
    repo.run("close").exits(2)
    (repo.root / "GATES.md").unlink()
    assert ("removed", "GATES:G1", False) in repo.disclosures()
    assert ("removed", "GATES:G1", False) in disclosed_since_base(repo)


def test_a_renumbered_gate_that_is_finished_and_closed_is_no_loss(repo):
    repo.ledger(gate("G1", "grep new app.txt", title="it is new"))
    repo.run("--approve").exits(1)
    repo.commit()
    repo.git("tag", "base")
    repo.edit("G1:", "G7:")
    repo.write("app.txt", "new\n")
    repo.pass_all()
    repo.run("close").exits(0)
    assert repo.disclosures() == []
    assert disclosed_since_base(repo) == []


def test_a_gate_that_is_renumbered_and_put_back_is_no_loss_to_git(repo):
    repo.ledger(gate("G1", "exit 1", title="it works"))
    repo.commit()
    repo.git("tag", "base")
    repo.edit("G1:", "G7:")
    repo.commit()
    repo.edit("G7:", "G1:")
    assert disclosed_since_base(repo) == []


def test_a_new_gate_with_the_same_id_does_not_hide_one_that_was_given_up(repo):
    repo.ledger(FAILING)
    repo.run("--approve").exits(1)
    repo.commit()
    repo.git("tag", "base")
    repo.run("close", "-m", "too hard").exits(0)
    repo.run("init").exits(0)
    repo.ledger(gate("G2", "ls"))
    repo.pass_all()
    assert repo.disclosures() == [("removed", "GATES:G2", True)]
    assert disclosed_since_base(repo) == [("removed", "GATES:G2", True)]


BROKEN_TREES = {
    "unknown-need": ({"leaf-1": "NEEDS: leaf-9"}, "NEEDS leaf-9"),
    "cycle": ({"leaf-1": "NEEDS: leaf-2", "leaf-2": "NEEDS: leaf-1"}, "forms a cycle"),
    "repeated-number": ({"leaf-1-a": "", "leaf-1-b": ""}, "same number"),
}


@pytest.mark.parametrize(("headers", "error"), BROKEN_TREES.values(), ids=BROKEN_TREES)
def test_a_broken_tree_stops_the_checker_and_both_hooks(repo, headers, error):
    for name, header in headers.items():
        seen = gate("G1", EVIDENCE="seen").replace("[ ]", "[x]")
        repo.ledger(header, seen, name=f"gates/{name}.md")
    repo.git("add", "-A")
    assert error in repo.run("--status").exits(2).err
    assert repo.run("hook", "stop", stdin=b"{}").json["decision"] == "block"
    assert error in repo.run("hook", "pre-commit").exits(1).err
    assert error in repo.run("hook", "pre-commit", "--allow-unmet").exits(1).err


def test_a_need_of_a_closed_ledger_holds_up_no_commit(repo):
    repo.ledger("CLOSED: finished", FAILING, name="gates/leaf-1.md")
    repo.ledger("NEEDS: leaf-1", GOOD, name="gates/leaf-2.md")
    repo.pass_all()
    repo.git("add", "-A")
    assert repo.run("hook", "pre-commit").exits(0).text == ""


def test_a_gate_has_not_moved_if_its_new_ledger_is_closed(repo):
    repo.ledger(GOOD, FAILING)
    repo.run("--approve").exits(1)
    repo.commit()
    repo.git("tag", "base")
    repo.edit(FAILING, "")
    repo.ledger("CLOSED: deferred for now", FAILING, name="gates/later.md")
    assert disclosed_since_base(repo) == [("removed", "GATES:G2", False)]
    repo.edit("# Gates: test", "# Gates: another task")
    assert repo.disclosures() == [("removed", "GATES:G2", False)]
    assert disclosed_since_base(repo) == [("removed", "GATES:G2", False)]


def test_a_gate_has_not_moved_if_its_new_ledger_does_not_parse(repo):
    repo.ledger(GOOD, FAILING)
    repo.run("--approve").exits(1)
    repo.commit()
    repo.git("tag", "base")
    repo.edit(FAILING, "")
    repo.ledger(FAILING, "```", name="gates/later.md")
    repo.commit()
    (repo.root / "gates/later.md").unlink()
    repo.edit("# Gates: test", "# Gates: another task")
    assert disclosed_since_base(repo) == [("removed", "GATES:G2", False)]


def test_one_new_gate_is_not_the_new_home_of_two(repo):
    for name in "ab":
        repo.ledger(GOOD, FAILING, name=f"gates/{name}.md")
    repo.commit()
    repo.git("tag", "base")
    repo.edit(FAILING, "", "gates/a.md")
    repo.edit("G2:", "G9:", "gates/b.md")
    assert len(disclosed_since_base(repo)) == 1


def test_running_a_closed_ledger_by_name_does_not_reset_its_contract(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    repo.edit("grep good app.txt", "echo good")
    repo.edit("# Gates: test\n", "# Gates: test\n\nCLOSED: finished\n")
    repo.run("--approve", "GATES.md")
    repo.edit("CLOSED: finished\n", "")
    assert repo.disclosures() == [("changed", "GATES:G1", False)]


def test_closing_by_hand_does_not_hide_an_amended_removal(repo):
    repo.ledger(GOOD, FAILING)
    repo.run("--approve").exits(1)
    repo.edit(FAILING, "AMENDED: G2 too hard for now\n")
    repo.edit("# Gates: test\n", "# Gates: test\n\nCLOSED: finished\n")
    assert repo.disclosures() == [("removed", "GATES:G2", True)]
