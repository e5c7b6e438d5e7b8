"""Taking a project's status. This only reads."""

from enum import Enum, auto
from pathlib import Path

from gate_check.base.errors import GateCheckError, Problem
from gate_check.contract import carried_over, replayed
from gate_check.contract.reader import ContractReader
from gate_check.coordination import leases, waves
from gate_check.evidence import state
from gate_check.evidence.state import JustRun
from gate_check.inputs.index import InputIndex
from gate_check.ledger.project import Project
from gate_check.status import blockers, requirements
from gate_check.status.model import Blocker, Disclose, Effect, ProjectStatus, ScopedWave
from gate_check.tree import shape
from gate_check.tree.gate_filter import EVERYTHING, GateFilter


class Needs(Enum):
    """What a project must hold, for its status to be no error."""

    OPEN_LEDGER = auto()
    ANY_LEDGER = auto()  # open or not
    NOTHING = auto()


def measure(
    project: Project,
    files: InputIndex | None = None,
    gate_filter: GateFilter = EVERYTHING,
    *,
    strict: bool = False,
    needs: Needs = Needs.OPEN_LEDGER,
    is_finishing: bool = False,
    disclose: Disclose | None = None,
    just_run: JustRun | None = None,
    cwd: Path | None = None,
    shell: str | None = None,
    with_leases_and_waves: bool = True,
) -> ProjectStatus:
    """What is wrong with the ledgers, the tree, the leases or the waves is among the blockers.

    `disclose` is another source of disclosures than local history.
    """
    files = files or InputIndex(project.ledgers)
    tree = shape.build(project)
    every_gate = state.assess(project.ledgers, files, just_run, cwd, project.branch_tips)
    faults = [*project.errors, *tree.errors]
    scoped_waves: list[ScopedWave] = []
    if with_leases_and_waves:
        if not project.named:
            faults += leases.damage(leases.live(project.root))
        scoped_waves, wave_faults = _read_waves(project)
        faults += wave_faults
    if gate_filter.is_partial:
        scoped_waves = []  # a wave is no part of any gate or ledger
    contract = ContractReader(project, files, is_whole_task=is_finishing)
    amended_lines = contract.amended_lines()
    measured = {}
    if is_finishing or not disclose:
        measured = {one: contract.measured(one) for one in project.ledgers if not one.errors}
    disclosures = disclose(project, files) if disclose else contract.disclosures()
    judged = replayed.judged(disclosures, project, amended_lines, measured, files)
    asked = []
    for task in project.tasks():
        request = requirements.assess(task, every_gate, judged.disclosures)
        faults += request.faults
        asked += request.statuses
        if is_finishing:
            asked += requirements.of_plans(task, every_gate)
    facts = ProjectStatus(
        project=project,
        files=files,
        tree=tree,
        gate_filter=gate_filter,
        strict=strict,
        is_finishing=is_finishing,
        disclose=disclose,
        cwd=cwd,
        shell=shell,
        every_gate=tuple(every_gate),
        gates=tuple(filter(gate_filter.includes, every_gate)),
        requirements=tuple(asked),
        disclosures=tuple(judged.disclosures),
        amended_lines=tuple(amended_lines),
        due_replays=tuple(judged.due),
        carried_over=carried_over.in_checkout(project.ledgers),
        waves=tuple(scoped_waves),
        faults=tuple(faults),
        blockers=(),
    )
    in_the_way = [blocker for find in blockers.FINDERS for blocker in find(facts)]
    if _lacks_ledgers(project, needs) and not any(map(_decides_the_verdict, in_the_way)):
        in_the_way.append(blockers.for_error(_nothing_found(project)))
    return facts._replace(blockers=tuple(in_the_way))


def _nothing_found(project: Project) -> Problem:
    from gate_check.ledger import last_finished  # the usual call has no use for it

    task = last_finished.find(project.root, project.scope)
    return project.nothing_found(has_last_finished=task is not None and not project.named)


def _read_waves(project: Project) -> tuple[list[ScopedWave], list[Problem]]:
    scoped_waves = []
    faults = []
    for scope in project.scopes:
        try:
            scoped_waves += [ScopedWave(scope, wave) for wave in waves.load(project.root, scope)]
        except GateCheckError as error:
            faults += error.problems
    return scoped_waves, faults


def _lacks_ledgers(project: Project, needs: Needs) -> bool:
    if project.ledgers or needs is Needs.NOTHING:
        return False
    return needs is Needs.OPEN_LEDGER or not project.has_ended_tasks


def _decides_the_verdict(blocker: Blocker) -> bool:
    return blocker.effect is not Effect.UNEXPLAINED
