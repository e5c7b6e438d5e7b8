"""What the Stop hook and the session-start hook say. They give ids and places, never a ledger's own words."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gate_check.base import clock
from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, one_line, plural, shorten
from gate_check.coordination import sessions
from gate_check.coordination.sessions import Guard
from gate_check.hooks import pending
from gate_check.hooks.pending import Pending
from gate_check.hosts.protocol import Decision, Payload
from gate_check.ledger import layout
from gate_check.status import verdict
from gate_check.storage import journal, store
from gate_check.system import installation, worktree
from gate_check.system.background import Background

BLOCKS_WITHOUT_PROGRESS = 6
BLOCKS_IN_ONE_TURN = 30
_DEADLINE = 20  # the installed handler allows 30
_WHY_LET_GO = {
    "release": f"releasing after {BLOCKS_WITHOUT_PROGRESS} blocks without gate progress",
    "turn-limit": f"releasing after {BLOCKS_IN_ONE_TURN} blocks in one turn",
    "released": "not blocking: this session was released",
    "uncounted": f"not blocking again, since {store.FOLDER}/ cannot be written",
}
_HONEST_EXIT = (
    "If a gate cannot be met, add `BLOCKED: <id> <reason>` (waiting on something) or `ABANDON: <id> <reason>` "
    "(given up) to its ledger, and tell the user. Do not weaken or delete it."
)


def answer(payload: Payload, roots: list[Path], scope: str | None) -> Decision:
    """The roots are where the agent is, and where it began. In another worktree, only ledgers that it owns count."""
    if payload.awaiting_agents:
        return Decision()
    messages: list[str] = []
    for owed in _surveys(payload, roots, scope):
        outcome = _count_this_stop(owed, payload)
        messages += _for_the_user(owed, outcome)
        if owed.status:
            handoffs = (one for one in owed.status.gates if one.id in owed.handoffs)
            with store.tolerated():
                owed.status.contracts.join([*handoffs, *(owed.gates if outcome == "block" else ())])
        if outcome == "block":
            return Decision(_reason(owed), _user_message(messages))
    return Decision(user_message=_user_message(messages))


def reminder(payload: Payload, roots: list[Path], scope: str | None) -> str:
    return "\n".join(_reason(owed) for owed in _surveys(payload, roots, scope) if owed.count)


def _surveys(payload: Payload, roots: list[Path], scope: str | None) -> Iterator[Pending]:
    allowed: float = _DEADLINE
    with suppress(ValueError):
        allowed = float(os.environ.get("GATE_CHECK_HOOK_DEADLINE", ""))
    deadline, session = time.monotonic() + allowed, sessions.name(payload.session)
    for root in roots:

        def look(root: Path = root) -> Pending:
            return pending.survey(
                root, session, scope, only_if_owner=_is_another_checkout(root, roots[0])
            )

        try:
            yield Background(look).result(max(deadline - time.monotonic(), 0))
        except TimeoutError:
            yield _unmeasured(
                root,
                session,
                f"checking took over {allowed:g} s; ignore or exclude very large files",
            )
        except GateCheckError as error:
            yield _unmeasured(root, session, str(error))


def _is_another_checkout(root: Path, current: Path) -> bool:
    return worktree.find_top(root) != worktree.find_top(current)


def _unmeasured(root: Path, session: str, why: str) -> Pending:
    owners = {owner for named in sessions.load(root).owners.values() for owner in named}
    is_concerned = not owners or bool(owners & {session, sessions.EVERYONE})
    return Pending(root, fault=shorten(one_line(why), 300) if is_concerned else "")


def _count_this_stop(owed: Pending, payload: Payload) -> str:
    """`allow`, `block`, or a key of `_WHY_LET_GO`."""
    if not (owed.count or owed.owners or os.path.isdir(owed.root / store.FOLDER)):
        return "allow"
    session = sessions.name(payload.session)
    with sessions.editing(owed.root, timeout=8) as record:
        record.fired[payload.host] = clock.now()
        record.owners = owed.owners | record.owners
        if owed.count:
            met = owed.status.met if owed.status else 0
            outcome = _advance(record.guards.setdefault(session, Guard()), payload, met)
        else:
            outcome = "allow"
            record.guards.pop(session, None)
            for key in owed.owners:
                record.owners[key] = [
                    one for one in record.owners[key] if one not in (session, sessions.EVERYONE)
                ]
    if outcome == "block" and not record.saved and payload.continuing is not False:
        return (
            "uncounted"  # with no count there is no limit, so only a turn's first stop is refused
        )
    if outcome in ("block", "release", "turn-limit"):
        journal.add(owed.root, f"stop-{outcome}", text=join_limited(_items(owed)))
    return outcome


def _advance(guard: Guard, payload: Payload, met: int) -> str:
    is_same_turn = payload.continuing or (bool(payload.turn) and payload.turn == guard.turn)
    if guard.released and guard.ran_checks and not is_same_turn:
        guard.released, guard.best, guard.blocks_in_turn = False, -1, 0
    if not is_same_turn and (payload.turn or payload.continuing is False):
        guard.blocks_in_turn = 0
    guard.turn, guard.ran_checks, guard.seen = payload.turn, False, time.time()
    if guard.released:
        return "released"
    if met > guard.best:
        guard.best, guard.blocks_since_best = met, 0
    if (
        guard.blocks_since_best >= BLOCKS_WITHOUT_PROGRESS
        or guard.blocks_in_turn >= BLOCKS_IN_ONE_TURN
    ):
        guard.released = True
        return "release" if guard.blocks_since_best >= BLOCKS_WITHOUT_PROGRESS else "turn-limit"
    guard.blocks_since_best += 1
    guard.blocks_in_turn += 1
    return "block"


def _items(owed: Pending) -> list[str]:
    broken = (f"{problem.file}:{problem.line or 1} (does not parse)" for problem in owed.broken)
    changes = (f"{one.gate} ({one.kind}, unexplained)" for one in owed.changes)
    gates = (f"{one.id} ({one.state})" for one in owed.gates)
    return [shorten(one_line(item), 120) for item in (*broken, *changes, *owed.waves, *gates)]


def _reason(owed: Pending) -> str:
    if not owed.status:
        look = installation.command("--status")
        return f"gate-check could not check the gates: {owed.fault}. Run `{look}`. {_HONEST_EXIT}"
    project = owed.status.project
    elsewhere = () if layout.find_root(Path.cwd()) == owed.root else ("--root", str(owed.root))
    steps = []
    if owed.broken or owed.waves or any(one.gate.placeholder for one in owed.gates):
        steps.append(f"See what is wrong with `{project.command('--status', *elsewhere)}`.")
    if owed.changes:
        steps.append(f"For a change: {one_line(verdict.how_to_explain(owed.status))}.")
    if any(one.gate.check for one in owed.gates):
        run = project.command(*elsewhere)
        steps.append(
            f"Finish the work, then run `{run}` (read a new check with --status, then add --approve)."
        )
    if manual := next((one for one in owed.gates if not one.gate.check), None):
        steps.append(
            f'For a manual gate, look, then `{project.command("attest", manual.id, *elsewhere)} -m "<seen>"`.'
        )
    scope = f" [scope {project.scope}]" if project.scope else ""
    listed = f"{plural(owed.count, 'item')} to settle: {join_limited(_items(owed))}"
    return f"gate-check{scope}: not done. {listed}. {' '.join(steps)} {_HONEST_EXIT}"


def _for_the_user(owed: Pending, outcome: str) -> Iterator[str]:
    remaining = (
        f"{plural(owed.count, 'item')} still open: {join_limited(_items(owed) or [owed.fault], 4)}."
    )
    if outcome in _WHY_LET_GO:
        yield f"{_WHY_LET_GO[outcome]}; {remaining}"
    if owed.notice:
        yield owed.notice
    if owed.handoffs:
        yield f"HANDOFF REQUIRED: {plural(len(owed.handoffs), 'item')} blocked or abandoned: {join_limited(owed.handoffs)}."
    disclosures = owed.status.disclosures if owed.status else []
    if disclosures:
        notes = {True: ", unexplained", False: ""}
        listed = join_limited(
            f"{one.gate} ({one.kind}{notes[one.needs_explaining]})" for one in disclosures
        )
        yield f"changes to the contract: {listed}; `{installation.command('--status')}` has the details."


def _user_message(messages: list[str]) -> str | None:
    if not messages:
        return None
    return shorten(one_line(f"gate-check: {' '.join(messages)}"), 1500)
