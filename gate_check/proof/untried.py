"""Which changed test files no gate speaks for, after a replay."""

from gate_check.checks.pool import Job
from gate_check.contract.changed_lines import Changes
from gate_check.proof.gate_reach import GateReach
from gate_check.proof.replay_answers import Answer, Says


def causes(changes: Changes, said: dict[Job, Answer], reach: GateReach) -> dict[str, str]:
    """By the name of each such file."""
    why_untried = {}
    for name in changes.names:
        about_it = {job: said[job] for job in said if _bears_on(job, name, said[job], reach)}
        if any(answer.says is Says.FAIL for answer in about_it.values()):
            continue
        why = _cause(name, changes, about_it, reach)
        if why:
            why_untried[name] = why
    return why_untried


def _bears_on(job: Job, name: str, answer: Answer, reach: GateReach) -> bool:
    if reach.runs_tests(job):
        return reach.reaches(job, name)
    return answer.says is Says.OTHER_FAILURE or reach.compares_with(job, name)


def _cause(name: str, changes: Changes, said: dict[Job, Answer], reach: GateReach) -> str | None:
    why: str | None = "no gate runs it as it was agreed"
    for job, answer in said.items():
        if answer.says is Says.PASS:
            why = None
        elif answer.says is Says.OTHER_FAILURE:
            fails = f"{job.gate.id} fails with it as it was agreed"
            if name in reach.run_by(job) or changes.may_ask_less(name):
                return fails  # whatever the other gates say
            if answer.trial and answer.trial.ran:
                why = None  # its tests passed, and it wants more of them
            elif why:
                why = fails
        elif why and answer.says is Says.TIMEOUT:
            why = f"{job.gate.id} timed out with it as it was agreed"
        elif why and answer.says is Says.CANNOT_RUN:
            why = f"{job.gate.id} cannot run in a copy of the project"
    return why
