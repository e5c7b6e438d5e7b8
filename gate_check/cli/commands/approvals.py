"""`gate-check approvals`."""

import os
from pathlib import Path

import click

from gate_check.base import records
from gate_check.base.text import plural
from gate_check.checks.approvals import Approval, ApprovalStore
from gate_check.cli import options, output
from gate_check.ledger import discovery, retired
from gate_check.system import worktree


@options.command("approvals")
@click.option("--revoke", is_flag=True, help="Withdraw the approvals that would be listed.")
@click.option(
    "--all", "everywhere", is_flag=True, help="Every project's approvals, not only this one's."
)
@options.root
@options.as_json
@options.files
def command(
    revoke: bool, everywhere: bool, root: str | None, as_json: bool, files: tuple[str, ...]
) -> int:
    """List or revoke the checks that you have approved."""
    folder = discovery.find_root(root)
    store = ApprovalStore(folder)
    for_sessions = dict(store.listed_for_sessions())
    listed = [*store.listed(), *for_sessions.items()]
    listed.sort(key=lambda item: (item[1].ledger, item[1].gate))
    if files:
        start = folder if root else Path.cwd()
        named = {retired.origin_of(discovery.ledger_path(name, start)) for name in files}
        chosen = {file: approval for file, approval in listed if Path(approval.ledger) in named}
    elif everywhere:
        chosen = dict(listed)
    else:
        top = folder
        if not root:
            top = worktree.find_top(folder) or folder
        chosen = {
            file: approval for file, approval in listed if Path(approval.ledger).is_relative_to(top)
        }
    if revoke:
        for file in chosen:
            os.unlink(file)

    lasting = [approval for file, approval in chosen.items() if file not in for_sessions]
    temporary = [approval for file, approval in chosen.items() if file in for_sessions]
    if as_json:
        report = {
            "store": str(store.folder),
            "revoked": revoke,
            "approvals": [records.stored_fields(approval) for approval in lasting],
            "session_approvals": [records.stored_fields(approval) for approval in temporary],
        }
        output.print_json(report)
        return 0
    _print_approvals(lasting, "approval", store.folder, revoked=revoke)
    if temporary and store.session_folder:
        _print_approvals(temporary, "session approval", store.session_folder, revoked=revoke)
    return 0


def _print_approvals(approvals: list[Approval], noun: str, folder: Path, *, revoked: bool) -> None:
    count = plural(len(approvals), noun)
    if revoked:
        output.say(f"{count} revoked in {folder}")
        return
    for approval in approvals:
        _print_approval(approval)
    output.say(f"{count} kept in {folder}")


def _print_approval(approval: Approval) -> None:
    output.say(f"{approval.ledger} {approval.gate}, approved {approval.approved_at}")
    output.key_lines(
        CHECK=approval.check, EXPECT=approval.expect, CWD=approval.cwd, SHELL=approval.shell
    )
