"""`gate-check close`."""

import os
from functools import cache
from pathlib import Path

import click

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError, Problem
from gate_check.base.text import join_limited, one_line
from gate_check.cli import options, output
from gate_check.coordination import leases, sessions
from gate_check.evidence import run_history
from gate_check.evidence.state import State
from gate_check.ledger import discovery, edit, layout, values
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.status import verdict
from gate_check.status.verdict import ProjectStatus
from gate_check.storage import journal
from gate_check.system import fs


@options.command("close")
@click.option(
    "-m",
    "--message",
    metavar="WHY",
    help="Why. Needed for a ledger that is unfinished or was deleted.",
)
@options.project
@options.as_json
@options.files
def command(
    message: str | None, root: str | None, scope: str | None, as_json: bool, files: tuple[str, ...]
) -> int:
    """Retire ledgers whose task is over.

    Each gets a CLOSED: line, and discovery and the hooks skip it from then on. With no FILE, every open ledger is
    closed. To reopen one, delete that line.
    """
    if caller.worker_role():
        raise GateCheckError(
            "a worker of the loop closes nothing; write `BLOCKED: <id> <reason>` instead"
        )
    reason = one_line(message or "") or None
    if reason and not values.is_reason(reason):
        raise click.UsageError(f'-m needs a reason, and "{reason}" is none')
    start = discovery.find_root(root) if root else Path.cwd()
    gone = [
        path for name in files if not os.path.lexists(path := discovery.ledger_path(name, start))
    ]
    present = [name for name in files if discovery.ledger_path(name, start) not in gone]
    project = (
        discovery.find(present, root, scope)
        if present or not files
        else Project(start, [], [], named=True)
    )
    status = verdict.measure(project, expect_ledgers=False)
    deleted = [(layout.root_of(path), fs.label(path, layout.root_of(path))) for path in gone]
    deleted += {
        (project.root, one.file)
        for one in status.unexplained
        if not os.path.lexists(project.root / one.file) and not files
    }
    ledgers = [ledger for ledger in project.ledgers if ledger.closed is None]
    unfinished = _unfinished(status, ledgers)
    _refuse_if_unclear(status, unfinished, deleted, reason)
    if not ledgers and not deleted and not files and not project.closed:
        raise GateCheckError.of([project.nothing_found()])

    for ledger in ledgers:
        edit.close(ledger, reason)
        status.contracts.close(ledger.root, ledger.key, reason if ledger in unfinished else None)
        leases.release(ledger.root, leases.wanted_by(ledger).scope, leases.wanted_by(ledger).leaf)
    for folder, key in deleted:
        status.contracts.close(folder, key, reason)
    retired = [*((ledger.root, ledger.key) for ledger in ledgers), *deleted]
    for folder in {folder for folder, _ in retired}:
        keys = [key for own, key in retired if own == folder]
        sessions.forget(folder, keys)
        journal.add_all(
            folder,
            [{"event": "closed", "ledger": key, "text": reason or "finished"} for key in keys],
        )
    if ledgers and not unfinished and not deleted and not files:
        status.contracts.forget_closed()
    names = [*(ledger.file for ledger in ledgers), *(key for _, key in deleted)]
    if as_json:
        output.print_json({"closed": names, "unfinished": [ledger.file for ledger in unfinished]})
    else:
        output.say(
            f"CLOSED {join_limited(names, 12)}" if names else "Nothing to close: already closed."
        )
    return 0


def _unfinished(status: ProjectStatus, ledgers: list[Ledger]) -> dict[Ledger, str]:
    """Stale gates do not count: an old ledger's files have moved on, and that is why it is being closed."""
    reasons = {ledger: "it does not parse" for ledger in ledgers if ledger.errors}
    unexplained = {one.file: f"{one.gate} was {one.kind}" for one in status.unexplained}
    reasons |= {
        ledger: unexplained[ledger.file] for ledger in ledgers if ledger.file in unexplained
    }
    pasts = cache(run_history.load)
    for gate in reversed(status.gates):
        last = pasts(gate.ledger).of(gate.gate) if gate.state is State.STALE else None
        if last and last.outcome not in ("passed", "attested"):
            reasons[gate.ledger] = f"the last run of {gate.gate.id} failed"
        elif gate.ledger.closed is None and not gate.state.is_met and gate.state is not State.STALE:
            reasons[gate.ledger] = f"{gate.gate.id} is {gate.state}"
    return reasons


def _refuse_if_unclear(
    status: ProjectStatus,
    unfinished: dict[Ledger, str],
    deleted: list[tuple[Path, str]],
    reason: str | None,
) -> None:
    problems = [
        Problem(f"no such gate file: {key}; check the name")
        for folder, key in deleted
        if not status.contracts.is_unfinished(folder, key)
    ]
    if not reason:
        remedy = 'nothing was closed. Say why with -m "<why>"'
        problems += [
            Problem(f"is unfinished ({why}); {remedy}", ledger.file)
            for ledger, why in unfinished.items()
        ]
        problems += (
            []
            if problems
            else [Problem(f"was deleted unfinished; {remedy}", key) for _, key in deleted]
        )
    if problems:
        raise GateCheckError.of(problems)
