"""Commands for a refused commit, spelled for the folder in which the user called git."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gate_check.ledger import layout
from gate_check.ledger.model import Ledger
from gate_check.system import fs, git, installation, precomposed


def users_folder() -> Path:
    return precomposed.real_path(Path.cwd() / os.environ.get("GIT_PREFIX", ""))


def labels(paths: Sequence[Path]) -> list[str]:
    return [fs.label(path, users_folder()) for path in paths]


def arguments_for_project(root: Path) -> list[str]:
    if layout.find_root(users_folder()) == root:
        return []
    return ["--root", str(root)]


def arguments_for_run(ledgers: Sequence[Ledger]) -> list[str]:
    """The fewest words with which a run takes these ledgers in."""
    roots = {ledger.root for ledger in ledgers}
    if len(roots) == 1 and len(layout.scopes(ledgers[0].root)) <= 1:
        return arguments_for_project(ledgers[0].root)
    return labels([ledger.path for ledger in ledgers])


def stage(paths: Sequence[Path], *, is_sparse: bool) -> str:
    words = ["git", "add", "-A"]
    if is_sparse:
        words.append("--sparse")  # or git refuses a path outside the cone, such as gates/closed
    return installation.shell_line([*words, "--", *labels(paths)])


def check_out(top: Path, names: Sequence[str]) -> str:
    """Widen a sparse checkout to these files."""
    is_cone = git.line(top, "config", "--bool", "core.sparseCheckoutCone", allow=(1,)) == "true"
    if is_cone:
        patterns = sorted({name.rpartition("/")[0] for name in names})
    elif sys.platform == "win32":
        patterns = list(names)  # Git Bash would turn `/name` into a path in its own folder
    else:
        patterns = [f"/{name}" for name in names]
    words = ["git"]
    if users_folder() != top:
        words += ["-C", str(top)]
    return installation.shell_line([*words, "sparse-checkout", "add", *patterns])
