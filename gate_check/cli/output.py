"""Everything that is printed goes through here, so that nobody's text can act on a terminal."""

import errno
import io
import json
import os
import re
import stat
import sys
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, redirect_stdout
from typing import NamedTuple, TextIO

from gate_check import JSON_MARK, REPORT_MARK
from gate_check.base.errors import Problem
from gate_check.base.text import visible
from gate_check.system import environment

_COLOURS = {"red": 31, "green": 32, "yellow": 33, "cyan": 36, "dim": 2, "bold": 1}
_MOST_PROBLEMS = 30
_JSON_START = json.dumps(JSON_MARK).removesuffix("}")
_ERASE_THIS_LINE = "\r\x1b[K"
_ERASE_LINE_ABOVE = "\x1b[A\x1b[K"
_WRAP_OFF = "\x1b[?7l"
_WRAP_ON = "\x1b[?7h"

_mark_written = ""  # the start of a report that is still to be finished


class Styled(NamedTuple):
    text: str
    style: str


def is_live(stream: TextIO) -> bool:
    """Whether a person is watching on a terminal that understands escape sequences."""
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32":  # the old console sets none of these
        return any(name in os.environ for name in ("WT_SESSION", "TERM", "TERM_PROGRAM"))
    return True


def _print_line(parts: Iterable[str | Styled], stream: TextIO) -> None:
    is_coloured = not os.environ.get("NO_COLOR") and is_live(stream)
    line = ""
    for part in parts:
        if isinstance(part, str):
            line += visible(part)
        elif is_coloured:
            line += f"\x1b[{_COLOURS[part.style]}m{visible(part.text)}\x1b[0m"
        else:
            line += visible(part.text)
    write(_without_runner_commands(line) + "\n", stream)


def _without_runner_commands(text: str) -> str:
    """GitHub's runner obeys a line of the log that starts with `::`, or that holds `##[`."""
    if not environment.is_in_github_actions():
        return text
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", text).replace("##[", "## [")


def saying_on_stderr() -> AbstractContextManager[object]:
    return redirect_stdout(sys.stderr)


def say(*parts: str | Styled) -> None:
    _print_line(parts, sys.stdout)


def complain(*parts: str | Styled) -> None:
    _print_line(("gate-check: ", *parts), sys.stderr)


def key_lines(**values: object) -> None:
    """An indented `KEY: value` for each value that is not None."""
    for key, value in values.items():
        if value is not None:
            first, *rest = str(value).split("\n")
            say(f"    {key}: {first}")
            for line in rest:
                say(f"    {' ' * len(key)}| {line}")


def problems(to_print: Iterable[Problem], *, warnings: bool = False) -> None:
    listed = list(to_print)
    for problem in listed[:_MOST_PROBLEMS]:
        if warnings:
            problem = problem._replace(message=f"warning: {problem.message}")
        complain(str(problem))
    if len(listed) > _MOST_PROBLEMS:
        complain(f"and {len(listed) - _MOST_PROBLEMS} more; --json lists them all")


def failure(errors: list[Problem], *, as_json: bool) -> None:
    if as_json:
        print_json(failure_as_json(errors))
    else:
        problems(errors)


def failure_as_json(errors: list[Problem]) -> dict[str, object]:
    listed = [error.as_json() for error in errors]
    return {"verdict": "error", "gates": [], "disclosures": [], "errors": listed}


def begin_json() -> None:
    _begin_report(_JSON_START)


def begin_markdown() -> None:
    _begin_report(f"{REPORT_MARK}\n")  # standard error may go to the same file


def _begin_report(mark: str) -> None:
    """Write a report's mark before anything is measured.

    In `gate-check report >report.md`, the shell has already made that file. With no mark in it yet,
    it would be a new input, and the report would call every pass stale.
    """
    global _mark_written
    try:
        is_file = stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except (OSError, ValueError):
        return
    if is_file:
        write(mark, sys.stdout)
        _mark_written = mark


def _write_report(text: str) -> None:
    global _mark_written
    write(text.removeprefix(_mark_written), sys.stdout)
    _mark_written = ""


def print_json(value: Mapping[str, object], indent: int | None = None) -> None:
    text = json.dumps({**JSON_MARK, **value}, indent=indent)
    _write_report(text.replace("##[", "#\\u0023[") + "\n")  # the same JSON, and no runner's command


def print_document(text: str) -> None:
    """For text that is already escaped. It is UTF-8 whatever the locale, since it will be saved."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    _write_report(_without_runner_commands(text))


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
    """Lines at the foot of a terminal that are redrawn in place. Elsewhere they are not drawn."""

    def __init__(self) -> None:
        self._is_enabled = is_live(sys.stderr)
        self._shown: list[str] = []

    def show(self, lines: list[str]) -> None:
        if not self._is_enabled or lines == self._shown:
            return
        size = os.get_terminal_size(sys.stderr.fileno())
        height = max((size.lines or 24) - 2, 1)
        width = (size.columns or 80) - 1
        lines = lines[-height:]
        text = ""
        if self._shown:
            text += _ERASE_THIS_LINE + _ERASE_LINE_ABOVE * (len(self._shown) - 1)
        if lines:
            drawn = "\n".join(visible(line)[:width] for line in lines)
            text += _WRAP_OFF + drawn + _WRAP_ON  # wide characters must not wrap
        write(text, sys.stderr)
        self._shown = lines

    def clear(self) -> None:
        self.show([])
