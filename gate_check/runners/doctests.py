"""Examples that are run as tests: Python's doctests, and the code in Rust's doc comments."""

import re
from collections import Counter

from gate_check.base.shell_syntax import simple_commands

DOCUMENT_SUFFIXES = (".rst", ".txt", ".md")
SETTINGS_FILES = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")
_PYTHON_EXAMPLE = r"(?m)^[ \t]*>>> .*(?:\n[ \t]*(?!>>>|\"\"\"|''')\S.*)*"
_RUST_ASSERTION = r"(?m)^[ \t]*//[/!][ \t#]*assert.*"


def document_patterns(text: str) -> list[str]:
    """The file names that a command, or pytest's settings, give to `--doctest-glob`."""
    return re.findall(r"""--doctest-glob(?:=|["', ]+)\\?["']?([\w*?.-]+)""", text)


def files_named_in(command: str) -> list[str]:
    """The words that follow pytest or doctest, in each command of a check."""
    words = []
    for call in simple_commands(command):
        for index, word in enumerate(call):
            if word.rpartition("/")[2] in ("pytest", "doctest"):
                words += call[index + 1 :]
    return words


def runs_docstrings(text: str) -> bool:
    return bool(re.search(r"--doctest-modules|-m doctest\b", text))


def removed_lines(name: str, before: str, after: str) -> list[str]:
    """The examples that a Python or Rust source has lost or changed, as `-` lines."""
    pattern = _RUST_ASSERTION if name.endswith(".rs") else _PYTHON_EXAMPLE
    left = Counter("".join(example.split()) for example in re.findall(pattern, after))
    lines = []
    for example in re.findall(pattern, before):
        key = "".join(example.split())
        left[key] -= 1
        if left[key] < 0:
            lines += [f"-{line}" for line in example.split("\n")]
    return lines
