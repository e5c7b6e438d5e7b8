"""Editable installs outside the project, which would make a check in the copy import the original.

They are the user's, so they are left as they are, and `import_hook.py` overrides them.
"""

import os
import re
import shutil
from pathlib import Path

from gate_check.checks import editable_installs
from gate_check.proof import import_hook

_DROPS_PYTHONPATH = (
    r"\bPYTHONPATH=(?![^\s$]{0,999}\$\{?PYTHONPATH)|\bpython[\d.]* -[A-Za-z]?[IE]|\benv -[iu]"
)


class OutsideInstalls:
    def __init__(self, original: Path, copy: Path, scratch: Path) -> None:
        self._installs = editable_installs.outside(original)
        self._hook_folder = scratch / "python"
        self._hook_folder.mkdir()
        shutil.copyfile(import_hook.__file__, self._hook_folder / "sitecustomize.py")
        places = b"\0".join(map(os.fsencode, (original, copy, scratch)))
        (self._hook_folder / import_hook.PLACES_FILE).write_bytes(places)
        (self._hook_folder / import_hook.SEEN_FILE).touch()

    def with_hook(self, variables: dict[str, str]) -> dict[str, str]:
        """A check may use any Python, so the hook is there even if no install is known."""
        entries = [str(self._hook_folder)]
        if variables.get("PYTHONPATH"):
            entries.append(variables["PYTHONPATH"])
        return variables | {"PYTHONPATH": os.pathsep.join(entries)}

    def unredirected(self, command: str = "") -> list[str]:
        """Those that the hook has not been seen to override, or that `command` would escape to."""
        if re.search(_DROPS_PYTHONPATH, command):
            return list(map(str, self._installs))
        seen = os.fsdecode((self._hook_folder / import_hook.SEEN_FILE).read_bytes())
        folders = {os.path.realpath(folder) for folder in set(seen.split("\0")) if folder}
        unredirected = []
        for path in self._installs:
            has_hook = os.path.realpath(path.parent) in folders
            if not has_hook or editable_installs.is_build_loader(path.name):
                unredirected.append(str(path))
        return unredirected
