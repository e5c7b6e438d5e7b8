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
    listed = sorted(store.listed(), key=lambda item: (item[1].ledger, item[1].gate))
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

    if as_json:
        approvals = [records.stored_fields(approval) for approval in chosen.values()]
        output.print_json({"store": str(store.folder), "revoked": revoke, "approvals": approvals})
    elif revoke:
        output.say(f"{plural(len(chosen), 'approval')} revoked in {store.folder}")
    else:
        for approval in chosen.values():
            _print_approval(approval)
        output.say(f"{plural(len(chosen), 'approval')} kept in {store.folder}")
    return 0


def _print_approval(approval: Approval) -> None:
    output.say(f"{approval.ledger} {approval.gate}, approved {approval.approved_at}")
    output.key_lines(
        CHECK=approval.check, EXPECT=approval.expect, CWD=approval.cwd, SHELL=approval.shell
    )
