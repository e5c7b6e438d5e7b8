"""Warning that a check may import another checkout's code, through an editable install."""

import os
import re
from collections import defaultdict
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited
from gate_check.checks import editable_installs
from gate_check.checks.pool import Job
from gate_check.system import fs, path_mentions, programs, worktree

_PYTHON_PROGRAM = r"(?<![\w./\\-])(?:[\w.:~/\\-]*[/\\])?(?:python[\d.]*|pytest|coverage)(?![\w-])"
_ACTIVATION = r"[\w.:~/\\-]*[/\\]activate\b"
_MAY_START_PYTHON = r"\bmake\b|\.(?:sh|py)\b"
# These choose where imports come from, whatever is on the PATH.
_CHOOSES_ITS_IMPORTS = r"\bPYTHONPATH=|\b(?:uv|poetry|pdm|hatch|pipenv|pixi) run\b"


def warnings(jobs: list[Job]) -> list[str]:
    """One for each install that some of these checks may use, and that leads elsewhere."""
    jobs_by_root = defaultdict(list)
    for job in jobs:
        jobs_by_root[job.ledger.root].append(job)
    messages = []
    for root, its_jobs in jobs_by_root.items():
        top = worktree.find_top(root)
        if top:
            messages.extend(_warnings_in(top, its_jobs))
    return messages


def _warnings_in(top: Path, jobs: list[Job]) -> list[str]:
    checkouts = _checkouts(top)
    if len(checkouts) < 2 or _python_path_leads_into(top):
        return []
    ids_by_program = defaultdict(list)
    for job in jobs:
        for program in _python_programs(job):
            ids_by_program[program].append(job.id)

    ids_by_install: dict[tuple[Path, Path], list[str]] = defaultdict(list)
    for program, ids in ids_by_program.items():
        folders = editable_installs.library_folders_of(program)
        for install, text in editable_installs.read_all(folders).items():
            checkout = _checkout_named_in(text, checkouts)
            if checkout and checkout != top:
                ids_by_install[install, checkout].extend(ids)

    messages = []
    for (install, checkout), ids in ids_by_install.items():
        messages.append(
            f"{join_limited(dict.fromkeys(ids))} may have tested the code in {checkout}, not this "
            f"worktree's: the editable install {install} leads there. Give this worktree its own "
            "virtualenv, with its own `pip install -e`, and use that with --reverify"
        )
    return messages


def _checkouts(top: Path) -> list[Path]:
    """The tops of all the worktrees of this repository, from the disk alone."""
    git_folder = top / ".git"
    if worktree.is_linked(top):
        git_folder = _path_in(git_folder).parent.parent
    checkouts = {top}
    if git_folder.name == ".git":
        checkouts.add(git_folder.parent)
    for pointer in git_folder.glob("worktrees/*/gitdir"):
        try:
            checkouts.add(_path_in(pointer).parent)
        except GateCheckError:
            continue
    return list(checkouts)


def _path_in(pointer: Path) -> Path:
    """Where one of git's pointer files leads."""
    text = os.fsdecode(fs.read(pointer, 4096)).removeprefix("gitdir: ").strip("\r\n")
    return Path(os.path.realpath(pointer.parent / text.replace("\0", "")))


def _python_path_leads_into(top: Path) -> bool:
    entries = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    return any(Path(os.path.realpath(top / entry)).is_relative_to(top) for entry in entries)


def _python_programs(job: Job) -> list[Path]:
    """A program of each Python installation that a check seems to use."""
    check = job.resolved.check
    if re.search(_CHOOSES_ITS_IMPORTS, check):
        return []
    names = re.findall(_ACTIVATION, check) or re.findall(_PYTHON_PROGRAM, check)
    if not names and re.search(_MAY_START_PYTHON, check):
        names = ["python", "python3"]

    paths = []
    for name in names:
        if os.path.dirname(name):
            paths.append(job.resolved.cwd / os.path.expanduser(name))
            continue
        program = programs.find(name)
        if program:
            paths.append(Path(program))
    return paths


def _checkout_named_in(text: str, checkouts: list[Path]) -> Path | None:
    # The longest first, since a linked worktree may be inside the main one.
    for checkout in sorted(checkouts, key=lambda path: len(path.parts), reverse=True):
        if path_mentions.find(text, checkout):
            return checkout
    return None
