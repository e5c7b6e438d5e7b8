"""Writing the standing ledger from the project's own commands."""

import os
from collections import Counter
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited
from gate_check.ledger import layout, parse
from gate_check.ledger.archive import archive
from gate_check.system import fs
from gate_check.tasks import project_commands
from gate_check.tasks.project_commands import Command, Found

_HEADER = """\
# Standing gates

<!--
What must hold after any change. Their evidence is kept in .gate-check/, so the boxes stay empty.
To change or remove one, say why at the end of this file, as in `AMENDED: S1 we moved to pnpm`.
-->
"""
_TIMEOUT = "10m"


def write(root: Path) -> Found:
    path = root / layout.STANDING_LEDGER
    file = fs.label(path, Path.cwd())
    if os.path.lexists(path) and parse.load(path).closed is None:
        raise GateCheckError("exists, so it is left alone; edit it", file)
    found = project_commands.read(root)
    if not found.commands:
        message = (
            f"no test, lint or type command was found in {join_limited(project_commands.FILES)}; "
            f"run this in the project's top folder, or write {file} with a line "
            "`- [ ] S1: the tests pass` and under it `  CHECK: <the command>`"
        )
        raise GateCheckError.of([*found.warnings, *GateCheckError(message, root).problems])
    fs.real_folder(root, layout.LEDGER_FOLDER, create=True)
    if os.path.lexists(path):
        archive(path)
    fs.replace(path, _text(found.commands).encode())
    return found


def _text(commands: list[Command]) -> str:
    uses = Counter(command.kind for command in commands)
    paragraphs = [_HEADER]
    for number, command in enumerate(commands, 1):
        title = command.kind.value
        if uses[command.kind] > 1:
            title += f" ({command.file})"
        paragraphs.append(
            f"- [ ] S{number}: {title}\n  CHECK: `{command.line}`\n  TIMEOUT: {_TIMEOUT}\n"
        )
    return "\n".join(paragraphs)
