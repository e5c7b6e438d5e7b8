"""Regular expressions by JavaScript's rules, under a time limit."""

import json
import re
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from gate_check.base.errors import GateCheckError

LONGEST = 1000
SECONDS = 2
_FEW_GROUPS = 6


class TooSlowError(Exception):
    """Compiling or matching did not finish in time."""


class Regex(NamedTuple):
    pattern: str
    flags: str

    @property
    def engine_pattern(self) -> str:
        from gate_check.base import regex_case

        return regex_case.corrected(self.pattern, self.flags)

    @property
    def engine_flags(self) -> str:
        return "".join(flag for flag in self.flags if flag in "imsuv")


def parse(expect: str) -> Regex | None:
    """`/pattern/flags`, or None for an expectation that is plain text."""
    match = re.fullmatch(r"/(.*)/([a-z]*)", expect, re.DOTALL)
    if not match:
        return None
    return Regex(pattern=match[1], flags=match[2])


@cache
def fault(regex: Regex) -> str | None:
    """Why JavaScript would refuse the regex, if it would."""
    if len(regex.pattern) > LONGEST:
        return f"it is longer than {LONGEST} characters"
    if not _are_valid_flags(regex.flags):
        return f"`{regex.flags}` after the last slash are not valid flags"
    # Only deep nesting can make compiling slow or crash it, so a simple regex needs no child.
    if regex.pattern.count("(") > _FEW_GROUPS:
        try:
            return str(_child.ask(regex, b"").get("error", "")) or None
        except TooSlowError:
            return "it is too complex to compile"

    import regress

    try:
        regress.Regex(regex.pattern, regex.engine_flags)
    except regress.RegressError as error:
        return str(error)
    return None


def _are_valid_flags(flags: str) -> bool:
    is_repeated = len(set(flags)) < len(flags)
    if is_repeated or ("u" in flags and "v" in flags):
        return False
    return set(flags) <= set("dgimsuvy")


def search(regex: Regex, text: bytes) -> int | None:
    """The byte offset of the first match in UTF-8 text."""
    start: int | None = _child.ask(regex, text).get("start")
    is_sticky = "y" in regex.flags
    if is_sticky and start != 0:
        return None
    return start


class _RegexProcess:
    """The running `regex_child`, started on first use. It ends when this process does."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def ask(self, regex: Regex, text: bytes) -> dict[str, Any]:
        """Search `text`. The answer holds either `start` or `error`. Raises TooSlowError."""
        header = json.dumps([regex.engine_pattern, regex.engine_flags, len(text), SECONDS])
        with self._lock:
            if self._process is None:
                self._process = _start_child()
            process = self._process
            assert process.stdin and process.stdout
            try:
                process.stdin.write(header.encode() + b"\n")
                process.stdin.write(text)
                process.stdin.flush()
            except OSError:
                pass  # the child has died, which the missing answer shows below

            timer = threading.Timer(SECONDS, process.kill)
            if sys.platform == "win32":  # elsewhere the child sets its own alarm
                timer.start()
            answer = process.stdout.readline()
            timer.cancel()

            if not answer.endswith(b"\n"):
                self._process = None
                with suppress(OSError), process:
                    process.kill()
                raise TooSlowError
            return dict(json.loads(answer))


def _start_child() -> "subprocess.Popen[bytes]":
    import regress

    script = Path(__file__).with_name("regex_child.py")
    library_folder = Path(regress.__file__).parent.parent
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", str(script), str(library_folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdout
    if not process.stdout.readline():
        raise GateCheckError("the regex engine (regress) does not start; install gate-check again")
    return process


_child = _RegexProcess()
