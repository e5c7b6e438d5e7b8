"""`gate-check show`."""

import os
from pathlib import Path

from gate_check.base.text import without_colour
from gate_check.cli import options, output
from gate_check.cli.output import key_lines, say
from gate_check.evidence import line_format, run_history, state
from gate_check.evidence.run_history import LastRun
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery
from gate_check.ledger.model import Gate
from gate_check.render import json_fields
from gate_check.storage import store


@options.command("show")
@options.gate_id
@options.project
@options.as_json
@options.files
def command(
    gate_id: str, root: str | None, scope: str | None, as_json: bool, files: tuple[str, ...]
) -> int:
    """Show a gate's last run, and all that it printed."""
    if as_json:
        output.begin_json()
    ledger, gate = discovery.find_with_standing(files, root, scope).require_sound().gate(gate_id)
    status = state.assess([ledger], InputIndex([ledger]))[ledger.gates.index(gate)]
    last = run_history.load(ledger).gates.get(gate.id)
    if as_json:
        fields = json_fields.of_gate(status) | {"evidence": gate.evidence, "last_run": None}
        if last:
            fields["last_run"] = _as_json(last, ledger.root)
        output.print_json(fields)
        return 0
    say(f"{status.id} ({ledger.file}:{gate.line}): {gate.title}")
    if status.reason:
        key_lines(STATE=f"{status.state} ({status.reason})")
    else:
        key_lines(STATE=status.state)
    key_lines(EVIDENCE=gate.evidence or None)
    if last:
        _print_last_run(last, gate, ledger.root)
    else:
        key_lines(CHECK=gate.check, EXPECT=gate.expect)
        say("No run of this gate is on record here.")
    return 0


def _as_json(last: LastRun, root: Path) -> dict[str, object]:
    return {
        "at": last.at,
        "outcome": last.outcome,
        "detail": last.detail,
        "check": last.check,
        "expect": last.expect,
        "cwd": last.cwd,
        "shell": last.shell,
        "exit": last.exit,
        "seconds": last.seconds,
        "failed_at": last.failed_at,
        "path": _search_path(last, root),
        "output": _output(last, root),
    }


def _print_last_run(last: LastRun, gate: Gate, root: Path) -> None:
    when = f"Last {'run' if last.check else 'judged'} {last.at}"
    if last.definition != line_format.definition(gate):
        when += ", under an earlier definition"
    say(f"{when}: {last.outcome} ({last.detail})")
    if last.check:
        key_lines(CHECK=last.check, EXPECT=last.expect, CWD=last.cwd, SHELL=last.shell)
        key_lines(PATH=_search_path(last, root), TOOK=f"{last.seconds:g}s")
    if not last.output_blob:
        return
    text = _output(last, root)
    if text is None:
        say("Its output is no longer kept.")
    elif not text:
        say("It printed nothing.")
    else:
        say("Output:")
        for line in without_colour(text).removesuffix("\n").split("\n"):
            say(line.removesuffix("\r").expandtabs())


def _output(last: LastRun, root: Path) -> str | None:
    data = store.load_blob(root, last.output_blob)
    if data is None:
        return None
    return data.decode("utf-8", "replace")


def _search_path(last: LastRun, root: Path) -> str | None:
    data = store.load_blob(root, last.path_blob)
    if data is None:
        return None
    return os.fsdecode(data)
