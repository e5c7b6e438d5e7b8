"""New source that git ignores: the gates saw it, and a clone will not."""

import os
import posixpath
from collections.abc import Callable, Iterator
from itertools import islice

from gate_check.base.review_item import ReviewItem
from gate_check.contract.work import Work
from gate_check.inputs import disk
from gate_check.storage import store
from gate_check.system import git

_SOURCE_SUFFIXES = (
    *(".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx", ".vue", ".svelte"),
    *(".go", ".rs", ".java", ".kt", ".rb", ".cs", ".c", ".cc", ".cpp", ".h", ".php", ".swift"),
)
# Where tools put what they build, install or measure.
_OUTPUT_FOLDERS = {
    *("build", "_build", "dist", "out", "target", "obj", "site", "generated", "vendor"),
    *("coverage", "htmlcov", "tmp", "temp", "site-packages", "bower_components"),
}
_MOST_FILES_IN_A_FOLDER = 2000


def of_work(work: Work, since: float) -> list[ReviewItem]:
    """`since` is when the task began."""
    names = [name for name in _ignored_files(work, _is_output) if _is_new_source(name, work, since)]
    if names:
        # A compiler's output has the name of its source.
        known = {_stem(name) for name in work.after if name.endswith(_SOURCE_SUFFIXES)}
        is_compiled = (".js", ".mjs", ".cjs", ".d.ts", ".c")
        names = [x for x in names if not (x.endswith(is_compiled) and _stem(x) in known)]
    if not names:
        return []
    shown = work.project_files.format_paths(names)
    detail = f"git ignores new source, so a clone will not have it: {shown}"
    return [ReviewItem("ignored-source", work.project_files.from_root(names[0]), None, detail, [])]


def written_since(work: Work, since: float) -> list[str]:
    """Every such file that git ignores, but for caches and what is installed."""

    def is_left_out(name: str) -> bool:
        return disk.is_in_a_cache(name) or store.FOLDER in name.split("/")

    names = _ignored_files(work, is_left_out)
    return [name for name in names if name not in work.after and _is_newer(name, work, since)]


def _ignored_files(work: Work, is_left_out: Callable[[str], bool]) -> Iterator[str]:
    options = ("--others", "--ignored", "--exclude-standard", "--directory")
    for listed in git.split_paths(git.run(work.top, "ls-files", "-z", *options)):
        name = listed.removesuffix("/")
        if is_left_out(name) or os.path.exists(git.on_disk(work.top, name) / "pyvenv.cfg"):
            continue
        yield from islice(disk.walk(work.top, name), _MOST_FILES_IN_A_FOLDER)


def _is_output(name: str) -> bool:
    for part in name.split("/"):
        if part in _OUTPUT_FOLDERS or part.startswith("."):
            return True
    return disk.is_in_a_cache(name)


def _is_new_source(name: str, work: Work, since: float) -> bool:
    if not name.endswith(_SOURCE_SUFFIXES) or name in work.after or _is_output(name):
        return False
    if not _is_newer(name, work, since):
        return False
    content = work.content_now(name) or b""
    return b"generated" not in content[:500].lower() and b"sourceMappingURL=" not in content[-500:]


def _is_newer(name: str, work: Work, since: float) -> bool:
    try:
        return os.lstat(git.on_disk(work.top, name)).st_mtime >= since
    except OSError:
        return False


def _stem(name: str) -> str:
    return posixpath.basename(name).partition(".")[0]
