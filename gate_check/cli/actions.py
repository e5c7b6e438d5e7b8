"""unlazy's pipeline actions: --claim, --release, --list-scopes, --log and --bind."""

from pathlib import Path
from typing import NamedTuple

import click

from gate_check.base.errors import GateCheckError
from gate_check.cli import output
from gate_check.cli.check_options import CheckOptions
from gate_check.cli.exit_codes import LEASE_CONFLICT
from gate_check.coordination import leases, sessions, status_log
from gate_check.coordination.leases import Conflict
from gate_check.ledger import discovery, layout
from gate_check.storage import journal
from gate_check.tree import claims


class ActionOptions(NamedTuple):
    claim: bool
    release: bool
    list_scopes: bool
    log: str | None
    bind: str | None


class _Answer(NamedTuple):
    lines: list[str]
    exit_code: int = 0


def act(action: ActionOptions, leaf: str | None, options: CheckOptions) -> int:
    """Exactly one of the action's fields is set."""
    root = discovery.find_root(options.root)
    if action.claim:
        answer = _claim(root, options.scope, leaf)
    elif action.release:
        answer = _release(root, options.scope, leaf)
    elif action.log:
        answer = _log(root, discovery.choose_scope(root, options.scope), action.log)
    elif action.bind:
        answer = _bind(root, discovery.choose_scope(root, options.scope), action.bind)
    else:
        answer = _Answer(layout.scopes(root) or ["(no pipelines under .unlazy/)"])
    if options.as_json:
        is_ok = answer.exit_code == 0
        output.print_json({"ok": is_ok, "lines": answer.lines, "scopes": layout.scopes(root)})
    else:
        for line in answer.lines:
            output.say(line)
    return answer.exit_code


def _claim(root: Path, scope: str | None, leaf: str | None) -> _Answer:
    lease = claims.lease_for(root, scope, leaf)
    conflicts = leases.claim(root, lease)
    if not conflicts:
        paths = ", ".join(lease.globs)
        return _Answer([f"CLAIMED {len(lease.globs)} path(s) for {lease.holder}: {paths}"])
    output.problems(leases.damage(leases.live(root)))
    lines = [_conflict_line(conflict) for conflict in conflicts]
    return _Answer([*lines, f"CLAIM REFUSED ({len(conflicts)} conflict(s))"], LEASE_CONFLICT)


def _conflict_line(conflict: Conflict) -> str:
    holder = conflict.held.holder
    if conflict.glob:
        return f"CONFLICT {conflict.glob} overlaps {conflict.their_glob} held by {holder}"
    return f"CONFLICT {holder} already holds a live lease; release it before claiming again"


def _release(root: Path, scope: str | None, leaf: str | None) -> _Answer:
    released = claims.release(root, scope, leaf)
    holder = f"{released.scope}/{leaf}" if leaf else released.scope
    return _Answer([f"released {released.leases} lease(s) for {holder}"])


def _log(root: Path, scope: str | None, text: str) -> _Answer:
    text = _not_blank("--log", text)
    try:
        file = status_log.append(root, scope, text)
    except GateCheckError as error:
        raise GateCheckError(f"cannot append status: {error}") from error
    journal.add(root, "status", text=text)
    return _Answer([f"appended to {file}"])


def _bind(root: Path, scope: str | None, session_id: str) -> _Answer:
    session_id = _not_blank("--bind", session_id)
    sessions.bind(root, scope, session_id)
    return _Answer([f"bound session {session_id} to scope {scope or leases.UNSCOPED}"])


def _not_blank(option: str, value: str) -> str:
    if not value.strip():
        raise click.UsageError(f"{option} needs a value that is not blank")
    return value.strip()
