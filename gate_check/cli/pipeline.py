"""unlazy's pipeline actions: --claim, --release, --list-scopes, --log and --bind."""

from pathlib import Path
from typing import Any

import click

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited
from gate_check.cli import output
from gate_check.coordination import leases, sessions, status_log
from gate_check.ledger import discovery, layout
from gate_check.ledger.model import Ledger, stem
from gate_check.storage import journal
from gate_check.system import environment
from gate_check.tree import shape

Answer = tuple[int, list[str]]


def act(action: str, given: dict[str, Any]) -> int:
    root = discovery.find_root(given["root"])
    if action == "list_scopes":
        code, lines = 0, layout.scopes(root) or ["(no pipelines under .unlazy/)"]
    elif action == "release":
        code, lines = _release(root, given["scope"] or environment.setting("SCOPE"), given["leaf"])
    else:
        scope = discovery.choose_scope(root, given["scope"])
        if action == "claim":
            code, lines = _claim(root, scope, given["leaf"])
        elif not given[action].strip():
            raise click.UsageError(f"--{action} needs a value that is not blank")
        else:
            code, lines = (_log if action == "log" else _bind)(root, scope, given[action].strip())
    if given["as_json"]:
        output.print_json({"ok": code == 0, "lines": lines, "scopes": layout.scopes(root)})
    else:
        for line in lines:
            output.say(line)
    return code


def _leaf(root: Path, scope: str | None, name: str | None) -> Ledger:
    """A scope's own ledgers come before the root's."""
    ledgers = discovery.discover(root, [scope] if scope else []).ledgers
    own = [ledger for ledger in ledgers if ledger.scope == scope]
    found = (
        [ledger for ledger in (*own, *ledgers) if _is_called(stem(ledger.path), name)]
        if name
        else own
    )
    if not found or (not name and len(found) > 1):
        fault = (
            f"unknown --leaf {name}"
            if name
            else "--claim needs --leaf unless there is exactly one ledger"
        )
        raise GateCheckError(
            f"{fault} (have: {join_limited((stem(one.path) for one in ledgers), 12) or 'none'})"
        )
    return found[0]


def _claim(root: Path, scope: str | None, name: str | None) -> Answer:
    ledger = _leaf(root, scope, name)
    if ledger.errors:
        raise GateCheckError.of(ledger.errors)
    if not ledger.owns:
        raise GateCheckError(
            "declares no OWNS paths; add `OWNS: src/part/**` above its first gate", ledger.file
        )
    wanted = leases.wanted_by(ledger)
    conflicts = leases.claim(root, wanted)
    if not conflicts:
        return 0, [
            f"CLAIMED {len(wanted.globs)} path(s) for {wanted.holder}: {', '.join(wanted.globs)}"
        ]
    output.problems(leases.damage(leases.live(root)))
    lines = [
        f"CONFLICT {glob} overlaps {theirs} held by {held.holder}"
        if glob
        else f"CONFLICT {held.holder} already holds a live lease; release it before claiming again"
        for held, glob, theirs in conflicts
    ]
    return 3, [*lines, f"CLAIM REFUSED ({len(conflicts)} conflict(s))"]


def _is_called(leaf: str, name: str) -> bool:
    """`leaf-1.1` will do for `leaf-1.1-parser`."""
    return leaf == name or (leaf.startswith(f"{name}-") and bool(shape.number_of(name)))


def _release(root: Path, scope: str | None, leaf: str | None) -> Answer:
    """Parses no ledger, so that it works when the ledgers are broken or gone."""
    chosen = (
        layout.valid_id("scope", scope)
        if scope
        else discovery.choose_scope(root, None) or leases.UNSCOPED
    )
    in_scope = layout.ledgers_in(root / layout.SCOPES_FOLDER / chosen)
    means_the_roots = (
        not any(_is_called(stem(path), leaf) for path in in_scope) if leaf else not scope
    )
    scopes = (chosen, leases.UNSCOPED) if means_the_roots else (chosen,)
    held = [
        one
        for one in leases.live(root)
        if one.scope in scopes and (not leaf or _is_called(one.leaf, leaf))
    ]
    released = sum(leases.release(root, one.scope, one.leaf) for one in held)
    return 0, [f"released {released} lease(s) for {chosen}{f'/{leaf}' if leaf else ''}"]


def _log(root: Path, scope: str | None, text: str) -> Answer:
    try:
        file = status_log.append(root, scope, text)
    except GateCheckError as error:
        raise GateCheckError(f"cannot append status: {error}") from error
    journal.add(root, "status", text=text)
    return 0, [f"appended to {file}"]


def _bind(root: Path, scope: str | None, session_id: str) -> Answer:
    project = discovery.discover(root, [scope] if scope else [])
    if scope:
        sessions.bind_scope(root, scope, session_id)
    elif not project.ledgers:
        raise GateCheckError.of([project.nothing_found()])
    sessions.own([ledger for ledger in project.ledgers if ledger.scope == scope], [session_id])
    return 0, [f"bound session {session_id} to scope {scope or leases.UNSCOPED}"]
