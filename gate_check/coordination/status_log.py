"""unlazy's `status.log`: a plain-text log for each scope."""

import re
from pathlib import Path

from gate_check.base.text import visible
from gate_check.ledger import layout
from gate_check.system import fs


def append(root: Path, scope: str | None, text: str) -> Path:
    """Add `text` as one line, and return the log's path."""
    folders = [layout.SCOPES_FOLDER]
    if scope:
        folders.append(scope)
    log = fs.real_folder(root, *folders, create=True) / layout.STATUS_LOG
    line = visible(re.sub(r"[\r\n]+", " ", text))
    fs.append_line(log, line.encode(), mode=0o600)
    return log
