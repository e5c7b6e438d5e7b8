"""Running a branch's plan as `finish` would, with no history and no committed pass."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gate_check.checks.options import RunListener, RunOptions
from gate_check.ci.plan import Plan
from gate_check.contract import from_git
from gate_check.contract.disclosure import Disclosure
from gate_check.finishing import finish
from gate_check.finishing.finish import Measured
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery
from gate_check.proof.trials import StepListener
from gate_check.status.measure import Needs, measure
from gate_check.status.model import Blocker, Effect, ProjectStatus
from gate_check.storage import store
from gate_check.system import fs
from gate_check.tree import gate_filter
from gate_check.tree.gate_filter import GateFilter


@contextmanager
def own_history() -> Iterator[None]:
    """Whatever `.gate-check/` holds is neither believed nor changed."""
    with (
        tempfile.TemporaryDirectory(prefix="gate-check-", ignore_cleanup_errors=True) as folder,
        store.kept_in(Path(folder).resolve()),
    ):
        yield


def measure_branch(
    plan: Plan,
    shard: tuple[int, int] | None,
    options: RunOptions,
    listener: RunListener,
    progress: StepListener,
) -> Measured:
    project = plan.project
    chosen = gate_filter.build(project, shard=shard)._replace(is_a_ci_job=True)
    # They are taken before any check runs, since a check could move the branch's refs.
    disclosures = _disclosures(plan, chosen)
    status = measure(
        project,
        gate_filter=chosen,
        strict=True,
        needs=Needs.NOTHING,
        is_finishing=True,
        disclose=lambda _project, _files: disclosures,
        shell=options.shell,
        with_leases_and_waves=False,
    )
    if not status.gates:
        return Measured(status, None, [])
    return finish.measure_from(status, options, listener, progress)


def requiring_a_ledger(status: ProjectStatus) -> ProjectStatus:
    if status.project.ledgers:
        return status
    reason = "there is no gate to check; commit the task's ledger, or add standing gates"
    blocker = Blocker(Effect.UNMET, "--require-ledger", "no ledger", reason)
    return status._replace(blockers=(*status.blockers, blocker))


def _disclosures(plan: Plan, chosen: GateFilter) -> list[Disclosure]:
    """Those of git, and whatever else the branch has given a reason for."""
    project = plan.project
    name_of = {ledger.file: ledger.name for ledger in reversed(project.ledgers)}
    replayed = {ledger.file for ledger in project.ledgers if chosen.includes_all_of(ledger)}
    disclosures = []
    for root in plan.roots:
        for disclosure in _in_git(root, plan.commits.ref):
            file = fs.label(root / disclosure.file, project.root)
            if disclosure.files and file not in replayed:
                continue  # only a replay can judge it, and its gates are not run here
            name = name_of.get(file, disclosure.ledger_name)
            disclosures.append(disclosure._replace(file=file, ledger_name=name))
    told = {(one.file, one.change.subject) for one in disclosures}
    reasons = {(one.file, one.explanation) for one in disclosures}
    for excused in plan.excused:
        is_told = (excused.file, excused.explanation) in reasons
        if not is_told and (excused.file, excused.change.subject) not in told:
            disclosures.append(excused)
    return disclosures


def _in_git(root: Path, ref: str) -> list[Disclosure]:
    project = discovery.with_standing(discovery.in_every_scope(root))
    return from_git.disclosures(project, InputIndex(project.ledgers), ref)
