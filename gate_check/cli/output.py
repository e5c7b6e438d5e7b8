"""Everything that is printed goes through here, so that nobody's text can act on a terminal."""

import errno
import json
import os
import sys
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TextIO

from gate_check import JSON_MARK
from gate_check.base.errors import Problem
from gate_check.base.text import visible

_COLOURS = {"red": 31, "green": 32, "yellow": 33, "cyan": 36, "dim": 2, "bold": 1}
_MOST_PROBLEMS = 30


class Styled(NamedTuple):
    text: str
    style: str


def is_live(stream: TextIO) -> bool:
    """Whether a person is watching on a terminal that understands escape sequences."""
    is_old_console = (
        sys.platform == "win32" and not {"WT_SESSION", "TERM", "TERM_PROGRAM"} & os.environ.keys()
    )
    return stream.isatty() and os.environ.get("TERM") != "dumb" and not is_old_console


def render(*parts: str | Styled, stream: TextIO) -> str:
    coloured = not os.environ.get("NO_COLOR") and is_live(stream)
    return "".join(
        visible(part)
        if isinstance(part, str)
        else f"\x1b[{_COLOURS[part.style]}m{visible(part.text)}\x1b[0m"
        if coloured
        else visible(part.text)
        for part in parts
    )


def say(*parts: str | Styled) -> None:
    write(render(*parts, stream=sys.stdout) + "\n", sys.stdout)


def complain(*parts: str | Styled) -> None:
    write(render("gate-check: ", *parts, stream=sys.stderr) + "\n", sys.stderr)


def problems(found: Iterable[Problem], *, warnings: bool = False) -> None:
    listed = list(found)
    for problem in listed[:_MOST_PROBLEMS]:
        complain(
            str(problem._replace(message=f"warning: {problem.message}") if warnings else problem)
        )
    if len(listed) > _MOST_PROBLEMS:
        complain(f"and {len(listed) - _MOST_PROBLEMS} more; --json lists them all")


def failure(found: list[Problem], *, as_json: bool) -> None:
    if as_json:
        print_json(
            {
                "verdict": "error",
                "gates": [],
                "disclosures": [],
                "errors": [one.as_json() for one in found],
            }
        )
    else:
        problems(found)


def print_json(value: Mapping[str, object], indent: int | None = None) -> None:
    write(json.dumps({**JSON_MARK, **value}, indent=indent) + "\n", sys.stdout)


def write(text: str, stream: TextIO) -> None:
    """A reader that has gone away, such as `head`, must not stop results from being saved."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if error.errno not in (errno.EPIPE, errno.EIO, errno.EINVAL):
            raise


class LiveLines:
    """Lines at the foot of a terminal that are redrawn in place. Anywhere else they are not drawn."""

    def __init__(self) -> None:
        self._enabled = is_live(sys.stderr)
        self._shown: list[str] = []

    def show(self, lines: list[str]) -> None:
        if self._enabled and lines != self._shown:
            size = os.get_terminal_size(sys.stderr.fileno())
            lines = lines[-max((size.lines or 24) - 2, 1) :]
            erase = "\r\x1b[K" + "\x1b[A\x1b[K" * (len(self._shown) - 1) if self._shown else ""
            drawn = "\n".join(visible(line)[: (size.columns or 80) - 1] for line in lines)
            write(
                f"{erase}\x1b[?7l{drawn}\x1b[?7h" if lines else erase, sys.stderr
            )  # wide characters must not wrap
            self._shown = lines

    def clear(self) -> None:
        self.show([])
