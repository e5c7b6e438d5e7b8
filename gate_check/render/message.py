"""The final report as a message to the person who asked: its sections, in their order."""

from gate_check.base.errors import Problem
from gate_check.base.review_item import ReviewItem
from gate_check.contract.diff import ChangeKind
from gate_check.contract.disclosure import Disclosure
from gate_check.contract.replayed import FAILED_AS_AGREED
from gate_check.render import (
    branch_sections,
    drawing,
    gate_sections,
    reasons,
    request_sections,
    verdict_line,
)
from gate_check.render.document import (
    Code,
    Command,
    Document,
    Item,
    Label,
    Line,
    Section,
    Tone,
    Words,
    joined,
    source_lines,
)
from gate_check.render.report import Finished, Report, notes, worth_a_look
from gate_check.status import advice
from gate_check.status.model import Effect, ProjectStatus

_MOST_REVIEW_ITEMS = 20
_MOST_FILES = 12  # of each kind of change
_LONGEST_NOTE_LINE = 4000


def compose(report: Report) -> Document:
    status = report.status
    paragraphs: list[Line] = []
    if verdict_line.has_no_task(status):
        paragraphs.append([Words(status.errors[0].message)])
    if report.retired_on:
        when = f"This task was retired on {report.retired_on} to "
        paragraphs.append([when, Code(report.retired_to or ""), ". This is how it stands now."])
    elif report.retired_to:
        paragraphs.append(["The task is retired to ", Code(report.retired_to), "."])
    if report.branch:
        paragraphs.append(
            branch_sections.what_was_run(status, report.branch.plan, report.branch.ran)
        )
    sections = _sections(report)
    if report.finished:
        # Both may have the same notes.
        its_own = [one for one in _sections(report.finished.report) if one not in sections]
        sections += [_finished(report.finished, status), *its_own]
    return Document(
        verdict_line.verdict(status), verdict_line.summary(report), paragraphs, sections
    )


def of_failure(problems: list[Problem]) -> Document:
    """For when there is no status at all."""
    errors = Section(["Errors"], [Item([Code(str(problem))]) for problem in problems])
    return Document(Label("ERROR", Tone.BAD), ["there is no verdict"], [], [errors])


def _sections(report: Report) -> list[Section]:
    status = report.status
    changes = _changes(report)
    doubts = _worth_a_look(report)
    sections = [
        _errors(status),
        gate_sections.needs_you(report),
        *request_sections.asked(report),
        *_changed_gates(report),
        *gate_sections.checked(report),
        *_other_blockers(status),
        _unobserved(report),
        Section(["Tree"], tree=drawing.outline(report.nodes)),
        changes,
        doubts,
        _agents_note(report),
        _changed_files(report),
        Section(["Notes"], [Item([Words(note)]) for note in notes(report)]),
        gate_sections.checks(report),
    ]
    if report.branch:  # a reviewer must not miss a reason, or a likely shortcut
        sections.sort(key=lambda section: section is not changes and section is not doubts)
    return [section for section in sections if not section.is_empty]


def _changed_gates(report: Report) -> list[Section]:
    if not report.branch:
        return []
    return [branch_sections.changed_gates(report.branch.plan)]


def _errors(status: ProjectStatus) -> Section:
    section = Section(["Errors"])
    if not verdict_line.has_no_task(status):
        section.items = [Item([Code(str(error))]) for error in status.errors]
    return section


def _finished(finished: Finished, status: ProjectStatus) -> Section:
    """It has no verdict of its own, which a program could take for the report's."""
    report = finished.report
    items = [
        Item(["Now: ", *verdict_line.summary(report)]),
        Item([f"Retired on {report.retired_on} to ", Code(report.retired_to or "")]),
    ]
    check_again: Line = ["To check it again, run ", Command(status.project.command("finish"))]
    if finished.is_stale:
        items.append(Item([Label("Its files have changed since", Tone.CAUTION)], [check_again]))
    elif report.status.blockers:
        items.append(Item([Label("It is not finished any more", Tone.CAUTION)], [check_again]))
    else:
        items.append(Item(["Its evidence still holds"]))
    return Section(["The last finished task"], items)


def _other_blockers(status: ProjectStatus) -> list[Section]:
    """Those that no other section lists."""
    sections: dict[str, Section] = {}
    for blocker in status.blockers:
        if blocker.effect in (Effect.ERROR, Effect.HANDOFF):
            continue
        if blocker.gate_status or blocker.disclosure or blocker.uncovered:
            continue
        section = sections.setdefault(blocker.heading, Section([blocker.heading]))
        section.items.append(Item([Code(blocker.id), ": ", Words(blocker.reason)]))
    return list(sections.values())


def _unobserved(report: Report) -> Section:
    listed = {(one.file, one.line) for one in report.status.requirements}
    rows = [row for row in report.unobserved if (row.file, row.line) not in listed]
    items = [Item([Code(row.id), ": ", Words(row.outcome)]) for row in rows]
    return Section(["Required outcomes that no gate observes"], items)


def _changes(report: Report) -> Section:
    status = report.status
    heading: Line = ["Changes to what was agreed"]
    if report.base:
        heading += [", since ", Code(report.base)]
    items = []
    shown: set[tuple[str, str]] = set()
    unexplained_first = sorted(status.disclosures, key=lambda one: not one.needs_explaining)
    for disclosure in unexplained_first:
        if disclosure.change.kind is ChangeKind.TESTS_CHANGED:
            continue
        given = reasons.given_for(disclosure, status)
        shown.update((disclosure.id, reason) for reason in given)
        items.append(_change(disclosure, given, report))
    for amendment in status.amended_lines:
        reason = amendment.statement.reason
        if (amendment.id, reason) not in shown:
            shown.add((amendment.id, reason))
            label = Label("amended", Tone.CAUTION)
            cited = request_sections.citations(
                report, reason, amendment.statement.id, amendment.ledger.file
            )
            items.append(Item([label, " ", Code(amendment.id), ": ", Words(reason)], cited))
    return Section(heading, items)


def _change(disclosure: Disclosure, given: list[str], report: Report) -> Item:
    item = Item(_what_changed(disclosure))
    item.source = source_lines(disclosure.lines)
    for reason in given:
        if reason == disclosure.explanation:
            item.details.append(["Reason: ", Words(reason)])
        else:
            item.details.append(["Earlier reason: ", Words(reason)])
        subject = disclosure.change.subject
        item.details += request_sections.citations(report, reason, subject, disclosure.file)
    if disclosure.needs_explaining:
        label = Label("Unexplained:", Tone.BAD)
        if disclosure.awaits_replay:
            label = Label("Not yet checked:", Tone.CAUTION)
        remedy = advice.how_to_explain(report.status.project, disclosure)
        item.details.append([label, " ", Words(remedy)])
    elif disclosure.only_informs and not disclosure.explanation:
        item.details.append(["No reason was given. With no task ledger, none is required."])
    return item


def _what_changed(disclosure: Disclosure) -> Line:
    """A change that has its reason is requested work, so it must not read as an accusation."""
    change = disclosure.change
    label: str = change.kind
    detail = change.detail
    if change.kind is ChangeKind.TESTS_LOST:
        label = "Fewer tests"
    elif disclosure.explanation and detail.startswith(FAILED_AS_AGREED):
        label = "Expected results changed"
        names = detail.removeprefix(FAILED_AS_AGREED)
        detail = f"the old versions of these tests no longer pass{names}"
    elif change.kind is ChangeKind.TESTS_WEAKENED:
        label = "Agreed tests fail"
    return [Label(label, Tone.CAUTION), " ", Code(disclosure.id), ": ", Words(detail)]


def _worth_a_look(report: Report) -> Section:
    found = worth_a_look(report)
    section = Section(["Worth a look"], [_look(item) for item in found[:_MOST_REVIEW_ITEMS]])
    if len(found) > _MOST_REVIEW_ITEMS:
        more = len(found) - _MOST_REVIEW_ITEMS
        section.paragraphs.append([f"And {more} more; ", Code("--json"), " lists them all."])
    return section


def _look(found: ReviewItem) -> Item:
    line: Line = [Label(found.kind, Tone.CAUTION)]
    if found.file and found.line:
        line += [" ", Code(f"{found.file}:{found.line}")]
    elif found.file:
        line += [" ", Code(found.file)]
    return Item([*line, ": ", Words(found.detail)], source=source_lines(found.lines))


def _agents_note(report: Report) -> Section:
    lines = (report.note or "").splitlines()
    quotation = [Words(line, _LONGEST_NOTE_LINE) for line in lines if line.strip()]
    return Section(["The agent's note, in its own words"], quotation=quotation)


def _changed_files(report: Report) -> Section:
    names_by_how: dict[str, list[str]] = {}
    for file in report.changed_files:
        names_by_how.setdefault(file.how, []).append(file.name)
    items = []
    for how, names in sorted(names_by_how.items()):
        listed: list[Line] = [[Code(name)] for name in names[:_MOST_FILES]]
        if len(names) > _MOST_FILES:
            listed.append([f"and {len(names) - _MOST_FILES} more"])
        items.append(Item([f"{how}: ", *joined(listed, ", ")]))
    return Section(["Files changed"], items)
