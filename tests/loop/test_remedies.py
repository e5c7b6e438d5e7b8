"""Each remedy that the loop prints is followed as printed, and the loop then goes on."""

import re

import pytest

from tests.loop.helpers import (
    ACCEPT,
    BACKEND,
    CHECK,
    LOOP,
    WORK,
    follow_remedy,
    handoff,
    launches,
    script,
    writing,
)
from tests.support import gate, posix_only

pytestmark = posix_only
TICK = r"sed -i.bak 's/\[ \] G2/[x] G2/; s/pending/fine/' GATES.md; rm *.bak"
ADD_A_GATE = "printf -- '- [ ] G3: mine\\n  CHECK: ls src\\n' >>GATES.md"
# Each case is more gates, and each role's scripts. The last script serves after the remedy.
CASES = {
    "the same failure": ("", {"implementer": ["true", "true", WORK]}),
    "an edit outside OWNS": ("", {"implementer": [f"{WORK}; echo stray >app.txt"]}),
    "a changed check": ("", {"implementer": ["sed -i.bak 's/p done/p todo/' GATES.md; rm *.bak"]}),
    "a removed gate": (
        gate("G2", "test -e never"),
        {"implementer": [f"{WORK}; sed -i.bak '/G2/,$d' GATES.md; rm *.bak"]},
    ),
    "a builder's gate": ("", {"implementer": [f"{WORK}; {ADD_A_GATE}"]}),
    "a ticked manual gate": (gate("G2"), {"implementer": [f"{WORK}; {TICK}"]}),
    "a reviewer that writes": (gate("G2"), {"verifier": [f"touch left; {ACCEPT}", ACCEPT]}),
    "no verdict": (gate("G2"), {"verifier": ["true", "true", "true", ACCEPT]}),
    "a person's gate": (gate("G2", BY="human"), {}),
    "a named person's gate": (gate("G2", BY="Ann"), {}),
    "a changed protected file": ("", {"implementer": [f"{WORK}; : >tests/t"]}),
}


@pytest.mark.parametrize(("more_gates", "scripts"), CASES.values(), ids=CASES)
def test_a_printed_command_or_line_lets_the_loop_go_on(job, more_gates, scripts):
    job.append("\n" + more_gates)
    for role, texts in ({"implementer": [WORK], "verifier": [ACCEPT]} | scripts).items():
        script(job, role, *texts)
    reason = handoff(job)
    assert reason.endswith("Then run the loop again.\n")
    follow_remedy(job, reason)
    job.run(*LOOP).exits(0)


def test_the_remedies_for_approval_and_for_spent_launches_work_in_a_scope(repo):
    repo.write("src/a", "todo\n")
    repo.ledger(CHECK, name=".unlazy/one/GATES.md")
    repo.ledger(CHECK, name=".unlazy/two/GATES.md")
    script(repo, "implementer", "true", WORK)
    loop = ["loop", "--scope", "one", "--max-launches", "1", *BACKEND]
    for _ in range(2):
        follow_remedy(repo, repo.run(*loop).exits(1).out.rpartition("HANDOFF REQUIRED:")[2])
    repo.run(*loop).exits(0)


def test_the_remedy_for_too_many_plans(repo):
    repo.write("src/a", "todo\n")
    script(repo, "planner", "true", "true", "true", writing("GATES.md", CHECK))
    script(repo, "plan-critic", ACCEPT)
    script(repo, "implementer", WORK)
    follow_remedy(repo, handoff(repo, "a task"))
    repo.run(*LOOP).exits(0)


def test_the_remedy_for_someone_elses_lease(job):
    job.run("--claim").exits(0)
    script(job, "implementer", WORK)
    follow_remedy(job, handoff(job, "--stall", "1"))
    job.run(*LOOP).exits(0)


def test_the_remedy_for_a_blocked_gate(job):
    script(job, "implementer", "echo 'BLOCKED: G1 no network' >>GATES.md", WORK)
    line = int(re.search(r"delete the line at GATES.md:(\d+)", handoff(job))[1])
    lines = job.read().split("\n")
    job.write("GATES.md", "\n".join(lines[: line - 1] + lines[line:]))
    job.run(*LOOP).exits(0)


def test_the_remedy_for_a_deleted_ledger(job):
    script(job, "implementer", f"{WORK}; rm GATES.md")
    assert "restore GATES.md" in handoff(job)
    job.git("checkout", "GATES.md")
    job.run(*LOOP).exits(0)


def test_the_remedy_for_a_check_that_writes_its_own_inputs(job):
    job.ledger(gate("G1", "echo $$ >app.txt"))
    reason = handoff(job)
    job.git("rm", "-q", "--cached", "app.txt")
    job.write(".gitignore", "app.txt\n")
    follow_remedy(job, reason)
    job.run(*LOOP).exits(0)


@pytest.mark.parametrize(
    "undo",
    ["git checkout -q app.txt; rm new", "git checkout -q app.txt; echo new >>.git/info/exclude"],
)
def test_undoing_an_edit_outside_owns_is_enough(job, undo):
    script(job, "implementer", f"{WORK}; echo stray >app.txt; touch new")
    assert "undo that, or have git ignore it" in handoff(job)
    job.sh(undo).exits(0)
    assert "pardoned" not in job.run(*LOOP).exits(0).out
    assert launches(job) == ["implementer"]


def test_a_pardoned_edit_is_in_the_report(job):
    script(job, "implementer", f"{WORK}; echo stray >app.txt")
    follow_remedy(job, handoff(job))
    for report in (job.run(*LOOP).exits(0).out, job.run("report").exits(0).out):
        assert "outside its OWNS: app.txt" in report


def test_an_idle_edit_does_not_explain_a_workers_change(job):
    job.append("\n" + gate("G2", "test -e never"))
    script(job, "implementer", f"{WORK}; sed -i.bak '/G2/,$d' GATES.md; rm *.bak")
    handoff(job)
    job.append("hello\n")
    assert "`AMENDED: G2 <why>`" in handoff(job)


@pytest.mark.parametrize("checks", [gate("G1", "test -e app.txt"), ""])
def test_reviewers_alone_complete_no_new_task(repo, checks):
    script(repo, "planner", writing("GATES.md", checks + gate("G2")))
    script(repo, "plan-critic", ACCEPT)
    script(repo, "verifier", ACCEPT)
    assert "no usable plan" in handoff(repo, "a task")
