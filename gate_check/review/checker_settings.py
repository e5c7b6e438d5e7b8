"""The settings of linters and type checkers, which can silence a gate that runs one."""

import posixpath
import re
import tomllib

from gate_check.base import json_input, line_diff
from gate_check.contract.work import Work

# The names of each program's own files.
_FILES = {
    "eslint": r"\.eslintignore|\.eslintrc(?:\.\w+)?|eslint\.config\.\w+",
    "biome": r"biome\.jsonc?",
    "prettier": r"\.prettierignore",
    "tsc": r"tsconfig[\w.-]*\.json",
    "ruff": r"\.?ruff\.toml",
    "mypy": r"\.?mypy\.ini",
    "pyright": r"pyrightconfig\.json",
    "flake8": r"\.flake8",
    "pylint": r"\.?pylintrc",
    "clippy": r"\.?clippy\.toml",
    "golangci-lint": r"\.golangci\.\w+",
}


def changed(words: list[str], work: Work) -> list[str]:
    """The files in which the work has changed the settings of a program among these words."""
    programs = _FILES.keys() & {posixpath.basename(word) for word in words}
    if not programs:
        return []
    names = []
    for name in work.changed:
        file = posixpath.basename(name)
        if any(re.fullmatch(_FILES[program], file) for program in programs):
            names.append(name)
        elif file == "pyproject.toml" and _has_changed_a_table(name, programs, work):
            names.append(name)
    return names


def _has_changed_a_table(name: str, programs: set[str], work: Work) -> bool:
    try:
        before = tomllib.loads(line_diff.as_text(work.contents_at_base([name]).get(name)) or "")
        after = tomllib.loads(line_diff.as_text(work.content_now(name)) or "")
    except (ValueError, RecursionError):
        return False  # the checker itself will complain of it
    for program in programs:
        if json_input.dig(before, "tool", program) != json_input.dig(after, "tool", program):
            return True
    return False
