"""Which agent sessions own which ledgers, and how often each has been sent back."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.base.records import Stored
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger
from gate_check.storage import store
from gate_check.system import fs

EVERYONE = "*"
_RECORD = "sessions.json"
_MOST_SESSIONS = 256


@dataclass
class Guard:
    """The loop guard's counts for one session."""

    best: Annotated[int, Stored("best")] = -1  # the most gates that it has had met at a stop
    blocks_since_best: Annotated[int, Stored("blocks_since_best")] = 0
    turn: Annotated[str, Stored("turn")] = ""
    blocks_in_turn: Annotated[int, Stored("blocks_in_turn")] = 0
    released: Annotated[bool, Stored("released")] = False
    ran_checks: Annotated[bool, Stored("ran_checks")] = False  # since its last stop
    seen: Annotated[float, Stored("seen")] = 0


@dataclass
class Sessions:
    owners: Annotated[dict[str, list[str]], Stored("owners")] = field(
        default_factory=dict
    )  # by the key of each ledger that was ever seen as one
    titles: Annotated[dict[str, str], Stored("titles")] = field(
        default_factory=dict
    )  # under which each was taken up
    guards: Annotated[dict[str, Guard], Stored("guards")] = field(default_factory=dict)
    fired: Annotated[dict[str, str], Stored("fired")] = field(
        default_factory=dict
    )  # when the Stop hook last ran, by host
    saved: Annotated[bool, Stored("saved")] = False

    def owners_of(self, ledger: Ledger) -> list[str] | None:
        """None for a ledger that was never seen. A new title is a new task, which nobody owns yet."""
        is_retitled = self.titles.get(ledger.key, ledger.title) != ledger.title
        return [] if is_retitled else self.owners.get(ledger.key)


def load(root: Path) -> Sessions:
    return store.load(root, _RECORD, Sessions) or Sessions()


@contextmanager
def editing(root: Path, timeout: float = 30) -> Iterator[Sessions]:
    """Afterwards, `saved` says whether the change could be stored."""
    with store.locked(root, timeout):
        sessions = load(root)
        yield sessions
        sessions.guards = dict(
            sorted(sessions.guards.items(), key=lambda item: item[1].seen)[-_MOST_SESSIONS:]
        )
        sessions.saved = store.save(root, _RECORD, sessions)


def name(session_id: str) -> str:
    return store.key("session", session_id)


def note_run(ledgers: Iterable[Ledger]) -> None:
    """Whoever runs a ledger's checks owns it. The loop supervises its own workers."""
    if not caller.worker_role():
        own(ledgers, caller.session_ids())


def own(ledgers: Iterable[Ledger], session_ids: list[str]) -> None:
    names = list(map(name, session_ids)) or [EVERYONE]
    listed = list(ledgers)
    for root in {ledger.root for ledger in listed}:
        with editing(root) as sessions:
            for ledger in (ledger for ledger in listed if ledger.root == root):
                earlier = [
                    owner for owner in sessions.owners_of(ledger) or [] if owner not in names
                ]
                sessions.owners[ledger.key] = [*earlier, *names][-_MOST_SESSIONS:]
                sessions.titles[ledger.key] = ledger.title
            for guard in filter(None, map(sessions.guards.get, names)):
                guard.ran_checks, guard.seen = True, time.time()


def bind_scope(root: Path, scope: str, session_id: str) -> None:
    fs.replace(layout.scope_folder(root, scope) / "session", f"{session_id}\n".encode(), mode=0o600)


def bound_to(root: Path, scope: str) -> str | None:
    """The session that unlazy's `session` file names."""
    with suppress(GateCheckError):
        session_id = (
            fs.read(layout.scope_folder(root, scope) / "session", 4096)
            .decode("utf-8", "replace")
            .strip()
        )
        return name(session_id) if session_id else None
    return None


def forget(root: Path, keys: Iterable[str]) -> None:
    """A closed ledger's successor starts with no owners, and with no count to beat."""
    with editing(root) as sessions:
        for key in keys:
            sessions.owners.pop(key, None)
            sessions.titles.pop(key, None)
        for guard in sessions.guards.values():
            guard.best = -1
