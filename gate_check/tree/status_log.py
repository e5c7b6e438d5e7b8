"""unlazy's `status.log`: a scope's plain-text diary."""

import re
from pathlib import Path

from gate_check import files
from gate_check.ledger import places
from gate_check.text import visible


def append(root: Path, scope: str | None, text: str) -> Path:
    folder = files.real_folder(root, places.SCOPES_FOLDER, *([scope] if scope else []), create=True)
    files.append_line(folder / "status.log", visible(re.sub(r"[\r\n]+", " ", text)).encode(), 0o600)
    return folder / "status.log"
