"""Which agent sessions own which ledgers, which have paused, and how often each was sent back."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.ledger import discovery, layout, retired
from gate_check.ledger.model import Ledger
from gate_check.storage import store
from gate_check.system import fs

EVERYONE = "*"
_RECORD = "sessions.json"
_MOST_SESSIONS = 256


class BlockCounts(Struct):
    """How often the Stop hook has sent one session back."""

    # The most gates that it has had met at a stop.
    most_met: Annotated[int, Stored("best")] = -1
    since_progress: Annotated[int, Stored("blocks_since_best")] = 0
    turn: Annotated[str, Stored("turn")] = ""
    in_turn: Annotated[int, Stored("blocks_in_turn")] = 0
    released: Annotated[bool, Stored("released")] = False
    ran_checks_since_stop: Annotated[bool, Stored("ran_checks")] = False
    last_seen: Annotated[float, Stored("seen")] = 0
    # The last stop that was counted, and how many more copies of the hook it has reached.
    stop_id: Annotated[str, Stored("stop")] = ""
    copies: Annotated[int, Stored("copies")] = 0


class Pause(Struct):
    question: Annotated[str, Stored("question")]
    time: Annotated[float, Stored("time")]
    spent_on: Annotated[str, Stored("spent_on")] = ""  # the id of the stop that it let through


class Sessions(Struct):
    # By the key of each file that was ever seen to be a ledger.
    owners: Annotated[dict[str, list[str]], Stored("owners")] = field(default_factory=dict)
    # The title under which each ledger was taken up.
    titles: Annotated[dict[str, str], Stored("titles")] = field(default_factory=dict)
    blocks: Annotated[dict[str, BlockCounts], Stored("guards")] = field(default_factory=dict)
    # When the Stop hook last ran, by host.
    fired: Annotated[dict[str, str], Stored("fired")] = field(default_factory=dict)
    # By key, every session that has run an open ledger. A clean stop does not take one off.
    ran: Annotated[dict[str, list[str]], Stored("ran")] = field(default_factory=dict)
    # The same once it has been closed or finished, with the session that did that.
    ended: Annotated[dict[str, list[str]], Stored("ended")] = field(default_factory=dict)
    pauses: Annotated[dict[str, Pause], Stored("pauses")] = field(default_factory=dict)
    spent_pauses: Annotated[dict[str, Pause], Stored("spent_pauses")] = field(default_factory=dict)
    # Why ended tasks were let go, by session, until its user has been told.
    releases: Annotated[dict[str, str], Stored("releases")] = field(default_factory=dict)

    def owners_of(self, ledger: Ledger) -> list[str]:
        if self._is_retitled(ledger):
            return []
        return _named_or_everyone(self.owners.get(ledger.key, []))

    def who_worked_on(self, ledger: Ledger) -> list[str]:
        sessions = []
        if not self._is_retitled(ledger):
            sessions += self.ran.get(ledger.key, [])
        if not ledger.is_open:
            sessions += self.ended.get(fs.label(ledger.origin, ledger.root), [])
        return sessions

    def _is_retitled(self, ledger: Ledger) -> bool:
        """A new title is a new task, which nobody owns yet."""
        return self.titles.get(ledger.key, ledger.title) != ledger.title


def _named_or_everyone(owners: list[str]) -> list[str]:
    return [owner for owner in owners if owner != EVERYONE] or owners


def _joined(earlier: list[str], names: list[str]) -> list[str]:
    others = [one for one in earlier if one not in names]
    return [*others, *names][-_MOST_SESSIONS:]


def load(root: Path) -> Sessions:
    return store.load(root, _RECORD, Sessions) or Sessions()


def save(root: Path, sessions: Sessions) -> bool:
    """Hold `store.locked` from the load to here. Only the latest sessions' counts are kept."""
    by_age = sorted(sessions.blocks.items(), key=lambda item: item[1].last_seen)
    sessions.blocks = dict(by_age[-_MOST_SESSIONS:])
    return store.save(root, _RECORD, sessions)


def name(session_id: str) -> str:
    """What a session is stored as."""
    return store.key("session", session_id)


def note_run(ledgers: Iterable[Ledger]) -> None:
    """Whoever runs a ledger's checks owns it. The loop supervises its own workers."""
    if not caller.worker_role():
        _add_owners(list(ledgers), caller.session_ids())


def note_request(ledger: Ledger) -> None:
    """So does the session that is given a request."""
    if caller.session_ids():
        note_run([ledger])


def bind(root: Path, scope: str | None, session_id: str) -> None:
    """Make a session the owner of a scope's ledgers, or of the root's."""
    if scope:
        project = discovery.discover(root, [scope])
        fs.replace(_session_file(root, scope), f"{session_id}\n".encode(), mode=0o600)
    else:
        project = discovery.discover(root)
        if not project.ledgers:
            raise GateCheckError.of([project.nothing_found()])
    _add_owners([ledger for ledger in project.ledgers if ledger.scope == scope], [session_id])


def _add_owners(ledgers: list[Ledger], session_ids: list[str]) -> None:
    named = [name(session_id) for session_id in session_ids]
    names = named or [EVERYONE]
    for root in {ledger.root for ledger in ledgers}:
        with store.locked(root):
            sessions = load(root)
            for ledger in ledgers:
                if ledger.root != root:
                    continue
                owners = _joined(sessions.owners_of(ledger), names)
                sessions.owners[ledger.key] = _named_or_everyone(owners)
                sessions.ran[ledger.key] = _joined(sessions.who_worked_on(ledger), named)
                sessions.titles[ledger.key] = ledger.title
            for owner in sessions.blocks.keys() & names:
                sessions.blocks[owner].ran_checks_since_stop = True
                sessions.blocks[owner].last_seen = time.time()
            save(root, sessions)


def bound_to(root: Path, scope: str) -> str | None:
    """The session that unlazy's `session` file names."""
    try:
        session_id = fs.read(_session_file(root, scope), 4096).decode("utf-8", "replace").strip()
    except GateCheckError:
        return None
    if not session_id:
        return None
    return name(session_id)


def _session_file(root: Path, scope: str) -> Path:
    return layout.scope_folder(root, scope) / "session"


def forget(root: Path, ledger_keys: Iterable[str]) -> None:
    """A closed ledger's successor starts with no owners, and with no count to beat."""
    closers = []
    if not caller.worker_role():
        closers = [name(session_id) for session_id in caller.session_ids()]
    with store.locked(root):
        sessions = load(root)
        for key in ledger_keys:
            sessions.owners.pop(key, None)
            sessions.titles.pop(key, None)
            sessions.ended[key] = _joined(sessions.ran.pop(key, []), closers)
        for counts in sessions.blocks.values():
            counts.most_met = -1
        save(root, sessions)


def release_ended(root: Path, scope: str | None, reason: str | None = None) -> bool:
    """Nobody answers for the scope's ended tasks any more. Returns whether anybody did."""

    def stays(key: str) -> bool:
        return scope is not None and layout.scope_of(root / key) not in (None, scope)

    if all(stays(key) or not names for key, names in load(root).ended.items()):
        return False
    with store.locked(root):
        sessions = load(root)
        for key in list(sessions.ran):
            has_ended = key in sessions.ended or retired.folder_of(root / key)
            if has_ended and not stays(key):
                del sessions.ran[key]
        if reason:
            told = [one for key, names in sessions.ended.items() if not stays(key) for one in names]
            sessions.releases = dict.fromkeys(told, reason)
        sessions.ended = {key: names for key, names in sessions.ended.items() if stays(key)}
        return save(root, sessions)
