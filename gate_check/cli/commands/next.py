"""`gate-check next`."""

import time

import click

from gate_check.base.errors import GateCheckError
from gate_check.checks.approvals import ApprovalStore
from gate_check.cli import options, output
from gate_check.ledger import discovery
from gate_check.ledger.project import Project
from gate_check.loop import audit, briefs, liveness, loop_state, situation
from gate_check.loop.decide import Step, decide
from gate_check.status import verdict


@options.command("next")
@click.option(
    "--watch",
    type=options.DURATION,
    help="Look again this often, and print each change, until the end.",
)
@options.stall
@options.shell
@options.project
@options.as_json
def command(
    watch: int | None,
    stall: int | None,
    shell: str | None,
    root: str | None,
    scope: str | None,
    as_json: bool,
) -> int:
    """Say what to do next, and why, with a brief.

    The decision is plan, continue, verify, wait, recover, handoff or closeout. Runs nothing, writes nothing, and
    needs no backend.
    """
    limits = situation.Limits(stall=stall or situation.DEFAULT_STALL, shell=shell)
    said = None
    while True:
        try:
            step, brief = _look(discovery.find((), root, scope), limits)
        except GateCheckError as error:
            if not watch or said is None:
                raise
            step, brief = (
                Step("wait", f"the ledgers cannot be read just now: {error}"),
                "Mend that, unless someone is editing.",
            )
        if step != said and as_json:
            output.print_json(step._asdict() | {"brief": brief})
        elif step != said:
            who = "".join(
                f" {part}" for part in (step.ledger, step.role and f"({step.role})") if part
            )
            output.say(output.Styled(f"NEXT: {step.decision}", "bold"), f"{who}: {step.reason}")
            for line in brief.rstrip("\n").split("\n"):
                output.say(line)
        if not watch or step.decision in ("closeout", "handoff"):
            return 0
        said = step
        time.sleep(watch)


def _look(project: Project, limits: situation.Limits) -> tuple[Step, str]:
    status, remembered = verdict.measure(project, expect_ledgers=False), loop_state.load(project)
    if status.errors and remembered.plan_stage != "draft":
        raise GateCheckError.of(status.errors)
    loop_state.apply_user_input(remembered, project)
    audit.take_baselines(remembered, project, status.files)
    alive = [worker for worker in remembered.workers if liveness.is_alive(project.root, worker)]
    step = decide(situation.observe(status, remembered, ApprovalStore(project.root), limits, alive))
    return step, briefs.brief(step, status, remembered)
