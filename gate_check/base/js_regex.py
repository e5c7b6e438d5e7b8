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
    pass


class Regex(NamedTuple):
    pattern: str
    flags: str

    @property
    def engine_flags(self) -> str:
        return "".join(flag for flag in self.flags if flag in "imsuv")


def parse(expect: str) -> Regex | None:
    """`/pattern/flags`, or None for an expectation that is plain text."""
    found = re.fullmatch(r"/(.*)/([a-z]*)", expect, re.DOTALL)
    return Regex(found[1], found[2]) if found else None


@cache
def fault(regex: Regex) -> str | None:
    """Why JavaScript would refuse the regex, if it would."""
    flags = set(regex.flags)
    if len(regex.pattern) > LONGEST:
        return f"it is longer than {LONGEST} characters"
    if len(flags) < len(regex.flags) or not flags <= set("dgimsuvy") or flags >= {"u", "v"}:
        return f"`{regex.flags}` after the last slash are not valid flags"
    if (
        regex.pattern.count("(") > _FEW_GROUPS
    ):  # only deep nesting can make compiling slow or crash it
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


def search(regex: Regex, text: bytes) -> int | None:
    """The byte offset of the first match in UTF-8 text."""
    start: int | None = _child.ask(regex, text).get("start")
    return None if "y" in regex.flags and start != 0 else start


class _Child:
    """It ends when this process does, since its input is then closed."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def ask(self, regex: Regex, text: bytes) -> dict[str, Any]:
        with self._lock:
            process = self._process = self._process or self._start()
            assert process.stdin and process.stdout
            with suppress(OSError):
                process.stdin.write(
                    json.dumps([regex.pattern, regex.engine_flags, len(text), SECONDS]).encode()
                    + b"\n"
                )
                process.stdin.write(text)
                process.stdin.flush()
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

    @staticmethod
    def _start() -> "subprocess.Popen[bytes]":
        import regress

        script, libraries = (
            Path(__file__).with_name("regex_child.py"),
            Path(regress.__file__).parent.parent,
        )
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", str(script), str(libraries)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        if not (process.stdout and process.stdout.readline()):
            raise GateCheckError(
                "the regex engine (regress) does not start; install gate-check again"
            )
        return process


_child = _Child()
