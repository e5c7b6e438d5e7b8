"""Claiming and releasing leases by the name of a leaf."""

from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited
from gate_check.coordination import leases
from gate_check.coordination.leases import Lease
from gate_check.ledger import discovery, layout
from gate_check.ledger.model import Ledger, stem
from gate_check.system import environment
from gate_check.tree.names import is_called


class Released(NamedTuple):
    scope: str
    leases: int


def lease_for(root: Path, scope: str | None, leaf: str | None) -> Lease:
    """The lease to claim. `leaf` may be left out when the scope has only one ledger."""
    ledger = _find_leaf(root, discovery.choose_scope(root, scope), leaf)
    if ledger.errors:
        raise GateCheckError.of(ledger.errors)
    if not ledger.owns:
        remedy = "add `OWNS: src/part/**` above its first gate"
        raise GateCheckError(f"declares no OWNS paths; {remedy}", ledger.file)
    return leases.wanted_by(ledger)


def _find_leaf(root: Path, scope: str | None, leaf: str | None) -> Ledger:
    """A scope's own ledgers come before the root's."""
    ledgers = discovery.discover(root, [scope] if scope else []).ledgers
    own = [ledger for ledger in ledgers if ledger.scope == scope]
    if leaf:
        for ledger in (*own, *ledgers):
            if is_called(stem(ledger.path), leaf):
                return ledger
        fault = f"unknown --leaf {leaf}"
    elif len(own) == 1:
        return own[0]
    else:
        fault = "--claim needs --leaf unless there is exactly one ledger"
    known = join_limited((stem(ledger.path) for ledger in ledgers), 12) or "none"
    raise GateCheckError(f"{fault} (have: {known})")


def release(root: Path, scope: str | None, leaf: str | None) -> Released:
    """Parses no ledger, so that it works when the ledgers are broken or gone."""
    scope = scope or environment.setting("SCOPE")
    if scope:
        chosen = layout.valid_id("scope", scope)
    else:
        chosen = discovery.choose_scope(root, None) or leases.UNSCOPED
    # The root's leases are meant too, unless the scope or one of its own leaves was named.
    if leaf:
        paths = layout.ledgers_in(root / layout.SCOPES_FOLDER / chosen)
        is_only_the_scope = any(is_called(stem(path), leaf) for path in paths)
    else:
        is_only_the_scope = bool(scope)
    scopes = {chosen}
    if not is_only_the_scope:
        scopes.add(leases.UNSCOPED)

    released = 0
    for lease in leases.live(root):
        if lease.scope in scopes and (not leaf or is_called(lease.leaf, leaf)):
            released += leases.release(root, lease.scope, lease.leaf)
    return Released(chosen, released)
