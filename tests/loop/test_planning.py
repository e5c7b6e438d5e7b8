"""From a task to an accepted plan."""

import pytest

from tests.loop.helpers import (
    ACCEPT,
    BACKEND,
    CHECK,
    LOOP,
    WORK,
    handoff,
    launches,
    next_decision,
    script,
    writing,
)
from tests.support import gate, posix_only

pytestmark = posix_only


def test_a_task_is_planned_criticised_and_seen_to_fail(repo):
    repo.write("src/a", "todo\n")
    script(
        repo,
        "planner",
        writing("GATES.md", gate("G1", "echo ok", "ok")),
        writing("GATES.md", CHECK),
        writing("GATES.md", CHECK + gate("G2", "test -s src/doc")),
    )
    script(repo, "plan-critic", "echo 'the docs have no gate\nREVIEW: reject'", ACCEPT)
    script(repo, "implementer", WORK + "; echo doc >src/doc")
    out = repo.run(*LOOP, "do the thing").exits(0).out
    roles = ["planner", "planner", "plan-critic", "planner", "plan-critic", "implementer"]
    assert launches(repo) == roles
    briefs = launches(repo, "brief")
    for brief in briefs:
        assert "do the thing" in brief
    assert "fixed-output" in briefs[1]
    assert "the docs have no gate" in briefs[3]
    assert out.count("- **proven**: ") == 2
    assert "Changes to what was agreed" not in out


@pytest.fixture
def finished(repo):
    """A project in which the loop has planned and finished the task `do the thing`."""
    repo.write("src/a", "todo\n")
    script(repo, "planner", writing("GATES.md", CHECK))
    script(repo, "plan-critic", ACCEPT)
    script(repo, "implementer", WORK)
    repo.run(*LOOP, "do the thing").exits(0)
    return repo


def test_the_same_task_again_launches_nobody(finished):
    finished.run(*LOOP, "do the thing").exits(0)
    assert launches(finished) == ["planner", "plan-critic", "implementer"]


def test_another_task_archives_the_last_ones_ledgers(finished):
    script(finished, "planner", "true")
    assert "no usable plan" in handoff(finished, "a different thing")
    assert "CLOSED" in finished.read("gates/closed/GATES.1.md")


def test_a_plan_that_passes_before_the_work_is_no_plan(repo):
    script(repo, "planner", writing("GATES.md", gate("G1", "ls")))
    script(repo, "plan-critic", ACCEPT)
    assert "no usable plan" in handoff(repo, "do the thing")


def test_a_template_is_planned_and_reset_starts_over(repo):
    repo.write("src/a", "todo\n")
    repo.run("init").exits(0)
    assert next_decision(repo) == "plan"
    script(repo, "planner", writing("GATES.md", CHECK))
    script(repo, "plan-critic", ACCEPT)
    handoff(repo)
    script(repo, "implementer", WORK)
    repo.run(*LOOP, "--strategy", "reset").exits(0)


GOOD_LEAF = writing("gates/leaf-1.md", CHECK)
PASSING_LEAF = writing("gates/leaf-1.md", gate("G1", "ls"))
# Each case is the planner's scripts, the critic's script, and the reason for the handoff.
BAD_PLANNING = {
    "the planner fails": (["exit 1"], ACCEPT, "no usable plan"),
    "the planner writes and then fails": ([GOOD_LEAF + "exit 1"], ACCEPT, "no usable plan"),
    "the critic fails": ([GOOD_LEAF], "exit 1", "gave no verdict"),
    "the critic weakens the plan": ([GOOD_LEAF], PASSING_LEAF + ACCEPT, "changed G1"),
    "an outage leaves a plan that passes": (
        [PASSING_LEAF + "exit 75", "true"],
        ACCEPT,
        "no usable plan",
    ),
    "the planner empties a protected file": ([": >tests/t"], ACCEPT, "tests/t"),
    "the planner removes a gate": (
        ["sed -i.bak '/G2/,$d' GATES.md; rm *.bak"],
        ACCEPT,
        "removed G2",
    ),
}


@pytest.mark.parametrize(("planner", "critic", "reason"), BAD_PLANNING.values(), ids=BAD_PLANNING)
def test_planning_that_goes_wrong_never_completes(job, planner, critic, reason):
    job.append("\n" + gate("G2", BY="qa"))
    script(job, "planner", *planner)
    script(job, "plan-critic", critic)
    script(job, "implementer", WORK)
    script(job, "qa", ACCEPT)
    assert reason in handoff(job, "a new task")


def wait_for_approval_of_a_plan_that_passes(repo):
    script(repo, "planner", writing("GATES.md", gate("G1", "ls")))
    script(repo, "plan-critic", ACCEPT)
    unapproved = repo.run("loop", "a task", "--completion-promise", "kept", *BACKEND)
    assert "waiting for approval" in unapproved.exits(1).out


def test_a_plan_is_still_seen_to_fail_after_waiting_for_approval(repo):
    wait_for_approval_of_a_plan_that_passes(repo)
    assert "no usable plan" in handoff(repo)


def test_a_promise_is_kept_until_there_is_a_plan(repo):
    wait_for_approval_of_a_plan_that_passes(repo)
    handoff(repo)
    repo.run("log", "-m", "try again")
    script(repo, "planner", writing("GATES.md", gate("G1", "ls") + gate("G2", "test -e made")))
    script(repo, "implementer", "touch made")
    script(repo, "verifier", "echo I cannot tell")
    assert "verifier gave no verdict" in handoff(repo)
    assert "PROMISE: kept" in repo.read()
    assert launches(repo)[-4:] == ["implementer", "verifier", "verifier", "verifier"]


def test_a_planner_may_fill_in_a_template_and_sharpen_a_manual_gate(repo):
    repo.write("src/a", "todo\n")
    repo.run("init")
    repo.ledger(gate("G1"), name="gates/leaf-1.md")
    fill_in_root = writing("GATES.md", "PROTECT: app.txt\n\n" + CHECK)
    sharpen_leaf = writing("gates/leaf-1.md", "OWNS: src/**\n\n" + CHECK)
    script(repo, "planner", fill_in_root + sharpen_leaf)
    script(repo, "plan-critic", ACCEPT)
    script(repo, "implementer", WORK)
    repo.run(*LOOP, "a task").exits(0)


def test_the_critic_judges_a_plan_that_adds_no_gate(job):
    script(job, "plan-critic", "echo 'nothing shows the task\nREVIEW: reject'")
    script(job, "implementer", WORK)
    assert "no usable plan" in handoff(job, "add mul")


def test_a_persons_gates_stand_unless_the_critic_objects(job):
    script(job, "implementer", WORK)
    assert "the plan adds no gate" in job.run(*LOOP, "finish src/a").exits(0).out


def test_an_old_gate_that_passes_does_not_excuse_a_plan_that_passes(job):
    job.append("\n" + gate("G2", "test -e src/a"))
    script(job, "planner", f"cat >>GATES.md <<'END'\n\n{gate('G3', 'ls src')}END\n", "true")
    script(job, "plan-critic", ACCEPT)
    script(job, "implementer", WORK)
    assert "no usable plan" in handoff(job, "add mul")


def test_what_is_quoted_in_a_task_must_be_the_same(finished):
    script(finished, "planner", writing("GATES.md", gate("G1", "grep hello src/b")))
    script(finished, "implementer", "echo hello >src/b")
    finished.run(*LOOP, 'Say "hello".').exits(0)
    assert "retyped" in finished.run(*LOOP, "say 'hello'").exits(0).out
    assert "no usable plan" in handoff(finished, 'Say "Hello!"')
