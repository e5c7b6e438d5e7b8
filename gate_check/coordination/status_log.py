"""unlazy's `status.log`: a scope's plain-text diary."""

import re
from pathlib import Path

from gate_check.base.text import visible
from gate_check.ledger import layout
from gate_check.system import fs


def append(root: Path, scope: str | None, text: str) -> Path:
    folder = fs.real_folder(root, layout.SCOPES_FOLDER, *([scope] if scope else []), create=True)
    fs.append_line(folder / "status.log", visible(re.sub(r"[\r\n]+", " ", text)).encode(), 0o600)
    return folder / "status.log"
