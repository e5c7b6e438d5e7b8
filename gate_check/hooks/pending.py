"""The blockers that one agent session answers for. This only reads."""

import os
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.base.structs import Struct, field
from gate_check.base.text import join_limited
from gate_check.contract import branch_store, written_requests
from gate_check.coordination import sessions
from gate_check.coordination.sessions import EVERYONE, Sessions
from gate_check.hooks import ended_tasks
from gate_check.hooks.turns import Turn
from gate_check.ledger import discovery, layout
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.status.measure import Needs, measure
from gate_check.status.model import Blocker, Effect, ProjectStatus


class Pending(Struct):
    root: Path
    status: ProjectStatus | None = None
    to_settle: list[Blocker] = field(default_factory=list)
    handoffs: list[Blocker] = field(default_factory=list)
    owners: dict[str, list[str]] = field(default_factory=dict)  # by the key of each ledger
    fault: str = ""  # why there is no status, in our own words
    fault_detail: str = ""  # it may quote git or a file's name, so it is not for the agent
    notice: str = ""
    changed_checks: list[str] = field(default_factory=list)  # files, in a turn with no task
    turn: Turn = Turn.UNKNOWN
    has_ended: bool = False  # its task was closed or finished, and this turn has changed its files

    @property
    def count(self) -> int:
        return len(self.to_settle) + bool(self.fault)

    @property
    def is_only_for_standing_gates(self) -> bool:
        return not self.fault and all(one.is_for_a_standing_gate for one in self.to_settle)

    def add(self, blockers: Iterable[Blocker]) -> None:
        for blocker in blockers:
            if blocker.effect is Effect.HANDOFF:
                self.handoffs.append(blocker)
            else:
                self.to_settle.append(blocker)


class Concern(Enum):
    """Which ledgers are a session's concern."""

    OWNED = auto()  # those that this very session has taken up
    USUAL = auto()  # and those that are everyone's, or nobody's
    ANY = auto()  # and those of other sessions


def survey(
    root: Path, session_id: str, scope: str | None, concern: Concern, turn: Turn = Turn.UNKNOWN
) -> Pending:
    session = sessions.name(session_id)
    record = sessions.load(root)
    pending = _of_open_task(root, session_id, scope, concern, turn, record)
    # Checking a finished task again runs the standing gates too, so that is asked for first.
    if not pending.is_only_for_standing_gates or not turn.may_have_undone_work:
        return pending
    for status in ended_tasks.worked_on_by(session, root, scope, record):
        if status.blockers:
            ended = Pending(root, status, turn=turn, has_ended=True)
            ended.add(status.blockers)
            if ended.count or not (pending.handoffs or pending.count):
                return ended
    return pending


def _of_open_task(
    root: Path, session_id: str, scope: str | None, concern: Concern, turn: Turn, record: Sessions
) -> Pending:
    session = sessions.name(session_id)
    scopes, notice = _scopes(root, session, scope, record, turn)
    project = _watched_project(root, scopes, record, session_id)
    status = measure(project, needs=Needs.NOTHING)
    ledger_owners = _ledger_owners(project, record)
    owners_of = _file_owners(project, record, ledger_owners)
    if turn.may_have_undone_work:
        for ledger in project.ledgers:
            if session in record.who_worked_on(ledger):
                owners_of[ledger.file] = [*owners_of[ledger.file], session]

    # Whoever merely changed a file beside an old, finished ledger is not held to that ledger.
    in_progress = {
        blocker.file
        for blocker in status.blockers
        if not blocker.may_be_later_work and blocker.effect is not Effect.HANDOFF
    }

    def answers_for(blocker: Blocker) -> bool:
        if blocker.gate_status and blocker.gate_status.was_red_before:
            return False
        if blocker.file == layout.STANDING_LEDGER and turn is not Turn.UNKNOWN:
            return turn.may_have_undone_work
        owners = owners_of.get(blocker.file or "", [])
        if session in owners:
            return True
        if concern is Concern.OWNED:
            return False
        if owners:
            return EVERYONE in owners or concern is Concern.ANY
        return not blocker.may_be_later_work or blocker.file in in_progress

    if turn is Turn.CHANGED:
        notice = notice or _put_aside(status, session, record)
    pending = Pending(root, status, owners=ledger_owners, notice=notice, turn=turn)
    pending.add(filter(answers_for, status.blockers))
    if turn is Turn.CHANGED and project.ledgers and not project.task_ledgers and not pending.count:
        from gate_check.review import standing_checks  # slow to import

        pending.changed_checks = standing_checks.changed_files(status)
    if all(blocker.is_for_a_standing_gate for blocker in status.blockers):
        pending.add(filter(answers_for, _not_finished(project)))
    return pending


def _put_aside(status: ProjectStatus, session: str, record: Sessions) -> str:
    """Git may hold an unfinished ledger elsewhere. That blocks nothing, but the user is told."""
    root = status.project.root
    disclosed = {disclosure.file for disclosure in status.disclosures}
    away = []
    for key, owners in record.owners.items():
        if key == layout.STANDING_LEDGER:
            continue
        if session not in owners or key in disclosed or os.path.lexists(root / key):
            continue
        if branch_store.is_unfinished_anywhere(root, key) or written_requests.has_any(root, key):
            away.append(key)
    if not away:
        return ""
    return f"{join_limited(away)} is unfinished, and is now in a stash or on another branch."


def _not_finished(project: Project) -> list[Blocker]:
    """A task with a request ends only by `finish`. That stands in the way of a stop alone."""
    return [
        Blocker(
            Effect.UNEXPLAINED,
            ledger.name,
            "met, but not finished",
            "all is met, and `finish` has not ended the task",
            ledger.file,
            may_be_later_work=True,
            asks_for_finish=True,
        )
        for ledger in project.ledgers
        if ledger.requirements
    ]


def unmeasured(root: Path, session: str, why: str, detail: str = "") -> Pending:
    """With no status, a session is held unless all the ledgers that have owners are others'."""
    owners = {owner for named in sessions.load(root).owners.values() for owner in named}
    if owners and owners.isdisjoint((session, EVERYONE)):
        return Pending(root)
    return Pending(root, fault=why, fault_detail=detail)


def _scopes(
    root: Path, session: str, scope: str | None, record: Sessions, turn: Turn
) -> tuple[list[str], str]:
    """The scope that was asked for or is the only one, else those that this session has taken up.

    If that leaves none, the second value says why.
    """
    try:
        chosen = discovery.choose_scope(root, scope)
    except GateCheckError as error:
        taken_up = []
        if not scope:
            taken_up = _scopes_taken_up(root, session, record, turn)
        if taken_up:
            return taken_up, ""
        return [], f"not blocking on any scope: {error}."
    if chosen:
        return [chosen], ""
    return [], ""


def _scopes_taken_up(root: Path, session: str, record: Sessions, turn: Turn) -> list[str]:
    keys = [key for key, owners in record.owners.items() if session in owners]
    if turn.may_have_undone_work:
        keys += [key for key, names in record.ran.items() if session in names]
    owned = {layout.scope_of(root / key) for key in keys}
    return [
        scope
        for scope in layout.scopes(root)
        if scope in owned or sessions.bound_to(root, scope) == session
    ]


def is_watched(ledger: Ledger, record: Sessions) -> bool:
    """Plenty of projects have a GATES.md that is about something else, and hooks leave it be."""
    return ledger.looks_like_ledger or ledger.key in record.owners


def _watched_project(root: Path, scopes: list[str], record: Sessions, session_id: str) -> Project:
    project = discovery.with_standing(discovery.discover(root, scopes), [session_id])
    ledgers = [ledger for ledger in project.ledgers if is_watched(ledger, record)]
    # Among several scopes, a bare command would refuse to choose, so remedies must say which.
    arguments: tuple[str, ...] = ()
    if scopes and len(layout.scopes(root)) > 1:
        arguments = ("--scope", scopes[0])
    return project._replace(ledgers=ledgers, arguments=arguments)


def _bound_owners(project: Project, scope: str | None) -> list[str]:
    if scope:
        session = sessions.bound_to(project.root, scope)
        if session:
            return [session]
    return []


def _ledger_owners(project: Project, record: Sessions) -> dict[str, list[str]]:
    """A ledger that is seen for the first time belongs to whoever its scope is bound to."""
    owners = {}
    for ledger in project.ledgers:
        if ledger.key in record.owners:
            owners[ledger.key] = record.owners_of(ledger)
        else:
            owners[ledger.key] = _bound_owners(project, ledger.scope)
    return owners


def _file_owners(
    project: Project, record: Sessions, ledger_owners: dict[str, list[str]]
) -> dict[str, list[str]]:
    """By the file that a blocker names: a ledger, deleted or not, or a scope's waves."""
    owners = dict(record.owners)
    in_scope: dict[str | None, list[str]] = {}
    for ledger in project.ledgers:
        owners[ledger.file] = ledger_owners[ledger.key]
        in_scope.setdefault(ledger.scope, []).extend(ledger_owners[ledger.key])
    for scope in project.scopes:
        owners[layout.waves_file(scope)] = in_scope.get(scope) or _bound_owners(project, scope)
    return owners
