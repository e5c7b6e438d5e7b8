"""What the final report says, before it is put into words or JSON."""

from dataclasses import dataclass, field
from pathlib import Path

from gate_check.base.review_item import ReviewItem
from gate_check.base.text import join_limited, mask
from gate_check.ci.plan import Plan
from gate_check.contract import authors, from_git, observations
from gate_check.contract.authors import Author
from gate_check.contract.diff import ChangeKind
from gate_check.contract.reader import ContractReader
from gate_check.coordination import leases
from gate_check.evidence import attachments, line_format, run_history
from gate_check.evidence.run_history import LastRun, Outcome, ProofVerdict, RunHistory
from gate_check.evidence.state import GateStatus, State
from gate_check.ledger import last_finished
from gate_check.ledger.project import Project
from gate_check.render import branch_sections, json_fields
from gate_check.render.json_fields import Json
from gate_check.review import task_review
from gate_check.review.task_review import ChangedFile, TaskReview
from gate_check.runners import failed_tests, summaries
from gate_check.runners.lines import plain_lines
from gate_check.status import advice
from gate_check.status.measure import measure
from gate_check.status.model import Effect, ProjectStatus
from gate_check.status.requirements import RequirementState, RequirementStatus
from gate_check.storage import store
from gate_check.system import fs
from gate_check.tree import coverage, progress
from gate_check.tree.coverage import UnobservedRequirement
from gate_check.tree.progress import Progress
from gate_check.tree.shape import Node


@dataclass
class GateReport:
    status: GateStatus
    printed: str | None = None
    attested_by: str | None = None
    note: str | None = None
    relayed: bool | None = None
    attachments: list[str] = field(default_factory=list)
    is_proven: bool = False  # it fails without the work, as far as local history knows
    has_unjudged_failure: bool = False  # it once failed, and nothing says with which tests
    proof: ProofVerdict | None = None
    tests_run: int | None = None
    why_unmet: str | None = None
    how_it_failed: str | None = None  # its last run, if that failed
    last_failure: list[str] = field(default_factory=list)
    failed_tests: list[str] = field(default_factory=list)  # in that run, with why if it says


@dataclass
class RequirementReport:
    status: RequirementStatus
    state: RequirementState
    author: Author


@dataclass
class Branch:
    plan: Plan
    ran: int  # how many checks


@dataclass
class Report:
    status: ProjectStatus
    gates: list[GateReport]
    base: str | None  # what the disclosures are since, if they come from git
    review: list[ReviewItem]
    changed_files: list[ChangedFile]
    note: str | None = None  # the agent's
    retired_to: str | None = None
    retired_on: str | None = None  # only if that was before this call
    requirements: list[RequirementReport] = field(default_factory=list)
    nodes: dict[Node, Progress] = field(default_factory=dict)
    unobserved: list[UnobservedRequirement] = field(default_factory=list)
    finished: "Finished | None" = None  # only when no task is open
    branch: Branch | None = None  # only in `ci`


@dataclass
class Finished:
    """The last finished task, as it stands on today's files."""

    report: Report

    @property
    def is_stale(self) -> bool:
        return any(gate.state is State.STALE for gate in self.report.status.gates)


def gather(
    status: ProjectStatus,
    base: str | None = None,
    *,
    note: str | None = None,
) -> Report:
    project = status.project
    start = None
    if base:
        _, start = from_git.merge_base(project.root, base)
    review = task_review.of(status, start)
    histories = {ledger: run_history.load(ledger) for ledger in project.ledgers}
    contract = ContractReader(project, status.files)
    gates = [_gate_report(gate, histories[gate.ledger], review, contract) for gate in status.gates]
    why_unmet = {}
    for blocker in status.blockers_that_are(Effect.UNMET):
        if blocker.gate_status:
            why_unmet[blocker.gate_status.gate] = blocker.reason
    for gate in gates:
        gate.why_unmet = why_unmet.get(gate.status.gate)
    report = Report(status, gates, base, review.items, review.changed_files)
    report.requirements = _requirement_reports(status, review)
    if project.retired_folder and not project.base:
        report.retired_to = fs.label(project.retired_folder, project.root)
        report.retired_on = project.retired_folder.name[: len("YYYY-MM-DD")]
    if note and note.strip():
        report.note = mask(note)
    if len(project.task_ledgers) > 1 and not status.errors and not project.base:
        report.nodes = progress.compute(status.tree, status.gates, leases.live(project.root))
    if not project.named:
        report.unobserved = coverage.unobserved(project)
    return report


def _requirement_reports(status: ProjectStatus, review: TaskReview) -> list[RequirementReport]:
    if not status.requirements:
        return []
    known = authors.load(status.project.ledgers[0].root)
    reports = []
    for requirement in status.requirements:
        state = requirement.state
        tested = [one.gate for one in requirement.gates if not one.gate.regression]
        if state is RequirementState.PASSED and not review.proven.isdisjoint(tested):
            state = RequirementState.PROVEN
        reports.append(RequirementReport(requirement, state, known.of(requirement.text)))
    return reports


def last_finished_task(project: Project) -> Finished | None:
    """None if a task is open, or if the user named ledgers."""
    if project.task_ledgers or project.named:
        return None
    task = last_finished.find(project.root, project.scope)
    if not task or not task.retired_folder:
        return None
    return Finished(gather(measure(task)))


def _gate_report(
    status: GateStatus, history: RunHistory, review: TaskReview, contract: ContractReader
) -> GateReport:
    gate = status.gate
    report = GateReport(status)
    passed = line_format.parse_pass(gate.evidence)
    attestation = line_format.parse_attestation(gate.evidence)
    if passed:
        report.printed = passed.printed
    elif attestation:
        report.attested_by = attestation.by
        report.note = attestation.note
        report.relayed = attestation.relayed
        report.attachments = [attachments.location(item) for item in attestation.attachments]
    elif not gate.check and line_format.is_hand_written(gate.evidence):
        report.note = gate.evidence

    report.proof = review.proofs.get(gate)
    report.is_proven = gate in review.proven
    report.tests_run = review.tests_run.get(gate)
    last = history.last_run(gate)
    if last and last.failed_at and not report.is_proven:
        seen = contract.measured(status.ledger).seen_of(gate)
        report.has_unjudged_failure = not last.tests or not observations.has_failed(seen)
    if last and not status.state.is_met:
        report.last_failure = last.excerpt
        if not last.outcome.is_success:
            report.how_it_failed = last.detail or last.outcome
            report.failed_tests = _failed_tests(status.ledger.root, last)
    return report


def _failed_tests(root: Path, last: LastRun) -> list[str]:
    if last.outcome is not Outcome.NONZERO_EXIT:
        return []
    output = store.load_blob(root, last.output_blob) or b""
    found = failed_tests.find(line for _, line in plain_lines(output))
    if found:
        return [" | ".join(line.strip() for line in test.lines) for test in found]
    test_run = summaries.read(output)
    if test_run:
        return list(test_run.failed_names)
    return []


def worth_a_look(report: Report) -> list[ReviewItem]:
    """The review's items, and the disclosures that only inform."""
    items = list(report.review)
    gates_by_file: dict[str, list[str]] = {}
    for disclosure in report.status.disclosures:
        change = disclosure.change
        for name in disclosure.changed_tests:
            gates_by_file.setdefault(name, []).append(disclosure.id)
        if change.kind is ChangeKind.TESTS_CHANGED and not disclosure.changed_tests:
            detail = f"{disclosure.id}: {change.detail}"
            lines = list(disclosure.lines)
            items.append(ReviewItem(change.kind, disclosure.file, None, detail, lines))
    for name, gate_ids in gates_by_file.items():
        detail = f"It changed between the failure and the pass of {join_limited(gate_ids)}."
        items.append(ReviewItem(ChangeKind.TESTS_CHANGED, name, None, detail, []))
    return items


def notes(report: Report) -> list[str]:
    if report.branch:
        return report.branch.plan.notes + advice.notes(report.status)
    return advice.notes(report.status)


def as_json(report: Report) -> Json:
    counts = report.status.counts
    fields = json_fields.of_status(report.status)
    if report.branch:
        fields |= branch_sections.as_json(report.branch.plan)
    return fields | {
        "gates": [_gate_as_json(gate) for gate in report.gates],
        "counts": {state: counts[state] for state in State},
        "nodes": [json_fields.of_node(node) for node in report.nodes.values()],
        "unobserved": [json_fields.of_unobserved(row) for row in report.unobserved],
        "base": report.base,
        "requirements": [_requirement_as_json(one) for one in report.requirements],
        "review": [json_fields.of_review_item(item) for item in worth_a_look(report)],
        "amendments": [json_fields.of_amendment(line) for line in report.status.amended_lines],
        "note": report.note,
        "changed_files": [{"file": file.name, "how": file.how} for file in report.changed_files],
        "retired_to": report.retired_to,
        "finished": _finished_as_json(report.finished),
    }


def _finished_as_json(finished: Finished | None) -> Json | None:
    if not finished:
        return None
    return as_json(finished.report) | {
        "retired_on": finished.report.retired_on,
        "stale": finished.is_stale,
    }


def _requirement_as_json(requirement: RequirementReport) -> Json:
    fields = json_fields.of_requirement(requirement.status)
    return fields | {"state": requirement.state, "author": requirement.author}


def _gate_as_json(gate: GateReport) -> Json:
    return json_fields.of_gate(gate.status) | {
        "evidence": gate.status.gate.evidence,
        "printed": gate.printed,
        "attested_by": gate.attested_by,
        "note": gate.note,
        "relayed": gate.relayed,
        "tests_run": gate.tests_run,
        "attachments": gate.attachments,
        "seen_to_fail": gate.is_proven or gate.has_unjudged_failure,
        "proof": gate.proof,
        "last_failure": gate.last_failure,
    }
