"""`gate-check show`."""

import os

import click

from gate_check.base.text import without_colour
from gate_check.cli import options, output
from gate_check.cli.output import say
from gate_check.cli.status_text import key_lines
from gate_check.evidence import line_format, run_history, state
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery
from gate_check.render import json_fields
from gate_check.storage import store


@options.command("show")
@click.argument("gate_id", metavar="ID")
@options.project
@options.as_json
@options.files
def command(
    gate_id: str, root: str | None, scope: str | None, as_json: bool, files: tuple[str, ...]
) -> int:
    """Show a gate's last run, and all that it printed."""
    ledger, gate = discovery.find(files, root, scope).require_sound().gate(gate_id)
    status = next(one for one in state.assess([ledger], InputIndex([ledger])) if one.gate is gate)
    last = run_history.load(ledger).gates.get(gate.id)
    printed, path = (
        store.load_blob(ledger.root, blob) if blob else None
        for blob in ((last.output_blob, last.path_blob) if last else ("", ""))
    )
    text = None if printed is None else printed.decode("utf-8", "replace")
    search_path = None if path is None else os.fsdecode(path)
    if as_json:
        shown = (
            "at",
            "outcome",
            "detail",
            "check",
            "expect",
            "cwd",
            "shell",
            "exit",
            "seconds",
            "failed_at",
        )
        run = last and {key: getattr(last, key) for key in shown} | {
            "path": search_path,
            "output": text,
        }
        output.print_json(
            {**json_fields.of_gate(status), "evidence": gate.evidence, "last_run": run}
        )
        return 0
    say(f"{status.id} ({ledger.file}:{gate.line}): {gate.title}")
    key_lines(
        STATE=status.state + (f" ({status.reason})" if status.reason else ""),
        EVIDENCE=gate.evidence or None,
    )
    if not last:
        key_lines(CHECK=gate.check, EXPECT=gate.expect)
        say("No run of this gate is on record here.")
        return 0
    earlier = (
        "" if last.definition == line_format.definition(gate) else ", under an earlier definition"
    )
    say(
        f"Last {'run' if last.check else 'judged'} {last.at}{earlier}: {last.outcome} ({last.detail})"
    )
    if last.check:
        key_lines(
            CHECK=last.check, EXPECT=last.expect, CWD=last.cwd, SHELL=last.shell, PATH=search_path
        )
        key_lines(TOOK=f"{last.seconds:g}s")
    if last.output_blob:
        say(
            "Its output is no longer kept."
            if text is None
            else "Output:"
            if text
            else "It printed nothing."
        )
    for row in without_colour(text).removesuffix("\n").split("\n") if text else ():
        say(row.removesuffix("\r").expandtabs())
    return 0
