"""`gate-check approvals`."""

import os
from pathlib import Path

import click

from gate_check.base import records
from gate_check.base.text import plural
from gate_check.checks.approvals import Approval, ApprovalStore
from gate_check.cli import options, output
from gate_check.cli.status_text import key_lines
from gate_check.ledger import discovery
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
    named = {discovery.ledger_path(name, folder if root else Path.cwd()) for name in files}
    top = folder if root else worktree.find_top(folder) or folder

    def is_wanted(approval: Approval) -> bool:
        return (
            Path(approval.ledger) in named
            if named
            else everywhere or Path(approval.ledger).is_relative_to(top)
        )

    store = ApprovalStore(folder)
    found = sorted(
        (item for item in store.listed() if is_wanted(item[1])),
        key=lambda item: (item[1].ledger, item[1].gate),
    )
    for file, _ in found if revoke else ():
        os.unlink(file)
    if as_json:
        output.print_json(
            {
                "store": str(store.folder),
                "revoked": revoke,
                "approvals": [records.stored_fields(one) for _, one in found],
            }
        )
        return 0
    for _, approval in () if revoke else found:
        output.say(f"{approval.ledger} {approval.gate}, approved {approval.approved_at}")
        key_lines(
            CHECK=approval.check, EXPECT=approval.expect, CWD=approval.cwd, SHELL=approval.shell
        )
    output.say(
        f"{plural(len(found), 'approval')} {'revoked' if revoke else 'kept'} in {store.folder}"
    )
    return 0
