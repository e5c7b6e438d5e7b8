"""What is worth saying about a status, beyond what decides it."""

from pathlib import Path

from gate_check.base import globs
from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, plural, shorten
from gate_check.contract.disclosure import Disclosure
from gate_check.ledger import layout, parse, source, unread
from gate_check.ledger.keys import TESTS
from gate_check.ledger.project import Project
from gate_check.status import closing, other_flags
from gate_check.status.model import ProjectStatus
from gate_check.system import environment, fs, installation


def notes(status: ProjectStatus) -> list[str]:
    project = status.project
    said = []
    if project.closed and not status.errors and not project.base:
        said.append(f"{plural(len(project.closed), 'closed ledger')} skipped")
    if not project.named:
        said += _unread_files(project)
    said += _open_boxes_under_met_gates(status)
    said += _about_the_request(status)
    red_before = [gate.id for gate in status.gates if gate.was_red_before]
    if red_before:
        said.append(f"red before this work too, so not held against it: {join_limited(red_before)}")
    vacuous = [gate.id for gate in status.gates if gate.is_vacuous]
    if vacuous:
        said.append(
            f"{join_limited(vacuous)}: give it a CHECK that fails without the work, and say so "
            "with `AMENDED: <id> <why>`; or, if it guards what already worked, add "
            "`REGRESSION: <what it guards>` to it"
        )
    if status.gate_filter.is_partial and status.gate_filter.is_a_ci_job:
        said.append("this is one shard, and the other gates are left to their own jobs")
    if project.named and not project.base and not environment.is_inside_a_check():
        others = left_out(project)
        if others:
            said.append(f"only the named ledgers were checked; left out: {join_limited(others)}")
    for ledger in project.ledgers:
        if ledger.protect:
            unmatched = status.files.to_compare(ledger, ledger.protect).unmatched
            if unmatched:
                names = join_limited(unmatched)
                said.append(f"{ledger.file}: PROTECT: {names} matches no file yet")
    if _has_a_pass_that_cannot_expire(status):
        said.append(
            "outside git, or in an ignored folder, a pass expires only with the files that "
            "INPUTS: names"
        )
    flags_note = other_flags.note(status)
    if flags_note:
        said.append(flags_note)
    unlazy = closing.unlazy_advice(status)
    if unlazy and unlazy.is_whole_project:
        said.append(unlazy.text(project.arguments))
    elif unlazy:
        said.append(unlazy.text([fs.label(ledger.path, Path.cwd()) for ledger in unlazy.ledgers]))
    return said


def _about_the_request(status: ProjectStatus) -> list[str]:
    uncovered = [one.id for one in status.uncovered if not one.is_plan_row]
    if not uncovered:
        return []
    return [f"for a requirement with no gate: {how_to_cover(uncovered[0])}"]


def how_to_cover(requirement_id: str) -> str:
    return (
        f"write a gate that shows it, with `COVERS: {requirement_id}` under its title; "
        f"only if it asks for nothing, add `CONTEXT: {requirement_id}`"
    )


def left_out(project: Project) -> list[str]:
    """The open ledgers that would have been found beside the named ones."""
    folders = []
    for ledger in project.ledgers:
        folders.append(ledger.root)
        if ledger.scope:
            folders.append(layout.home_of(ledger.path))
    named = {ledger.path for ledger in project.ledgers}
    others = []
    for folder in dict.fromkeys(folders):
        try:
            paths = layout.ledgers_in(folder)
            scopes = layout.scopes(folder)
            if len(scopes) == 1:
                paths += layout.ledgers_in(folder / layout.SCOPES_FOLDER / scopes[0])
        except GateCheckError:
            continue  # a folder that nobody asked about is no reason to fail
        paths = [path for path in paths if path != folder / layout.STANDING_LEDGER]
        others += [path for path in paths if path not in named and not _is_closed(path)]
    return [fs.label(path, Path.cwd()) for path in dict.fromkeys(others)]


def _is_closed(path: Path) -> bool:
    try:
        data = fs.read(path, source.LARGEST)
    except GateCheckError:
        return False
    # Parsing is slow, and most ledgers do not have the word at all.
    return b"closed" in data.lower() and parse.parse(data, path).closed is not None


def _unread_files(project: Project) -> list[str]:
    said = []
    misplaced = join_limited(unread.misplaced(project))
    if misplaced:
        said.append(f"not read, since ledgers belong directly in gates/: {misplaced}")
    misnamed = join_limited(unread.misnamed(project))
    if misnamed:
        said.append(f"not read, since a ledger is named exactly GATES.md or gates/*.md: {misnamed}")
    return said


def _open_boxes_under_met_gates(status: ProjectStatus) -> list[str]:
    boxes = []
    for gate_status in status.gates:
        if gate_status.gate.open_notes and gate_status.state.is_met:
            for line, text in gate_status.gate.open_notes.items():
                boxes.append(f'{gate_status.ledger.file}:{line} "{shorten(text, 60)}"')
    if not boxes:
        return []
    return [
        f"open under a met gate, and not counted: {join_limited(boxes)}; "
        "tick a box that is done, or give it an id to make it a gate"
    ]


def _has_a_pass_that_cannot_expire(status: ProjectStatus) -> bool:
    for ledger, gate, _, _ in status.gates:
        if gate.check and not status.files.project_files(ledger.root).in_git:
            if not globs.inclusions(ledger.inputs_of(gate)):
                return True
    return False


def is_about_files(disclosure: Disclosure) -> bool:
    """Tests or protected files, and not a ledger's own text."""
    return disclosure.change.subject == TESTS or bool(disclosure.files)


def how_to_explain(project: Project, disclosure: Disclosure, path: str | None = None) -> str:
    """`path` is how a command should name the ledger, if not by its absolute path."""
    if disclosure.awaits_replay and project.base:
        return "once the gates are met, the tests are tried as they were agreed"
    if disclosure.awaits_replay:
        return f"run `{project.command('finish')}`, which tries the tests as they were agreed"
    if disclosure.change.subject == TESTS:
        line = f"AMENDED: {TESTS} <why>"
        return (
            "put the tests back and make them pass; or, if the behaviour was meant to change, "
            f"add `{line}` to {disclosure.file}"
        )
    if any(ledger.file == disclosure.file for ledger in project.ledgers):
        line = f"AMENDED: {disclosure.change.subject} <why>"
        if disclosure.change.was_asked:
            restore = project.command("request", "--restore")
            return (
                f"put the request's words back with `{restore}`; "
                f"or, if the user has changed it, add `{line}` to {disclosure.file}"
            )
        return f"undo the change, or add `{line}` to {disclosure.file}"
    if project.base:
        path = disclosure.file  # the reader's checkout is elsewhere
    close = installation.command("close", path or str(project.root / disclosure.file))
    if layout.is_standing(project.root / disclosure.file):
        return f'restore the ledger; to give its gates up, then run `{close} -m "<why>"`'
    return f'restore the ledger, or run `{close} -m "<why>"`'
