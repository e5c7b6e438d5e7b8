"""Turning whatever goes wrong in a command into a message and exit code 2."""

import io
import os
import sys
from collections.abc import Callable
from typing import TextIO

from gate_check.base.errors import GateCheckError, Problem, cause
from gate_check.cli import output
from gate_check.storage import store
from gate_check.system import interrupts


def guarded(command: Callable[[], int], *, as_json: bool) -> int:
    sys.stdout = _taking_any_text(sys.stdout)
    sys.stderr = _taking_any_text(sys.stderr)
    try:
        with interrupts.calling(interrupts.raise_keyboard_interrupt):
            return command()
    except GateCheckError as error:
        problems = error.problems
    except OSError as error:
        problems = [_system_problem(error)]
    except MemoryError:
        problems = [Problem("memory ran out; free some, or split any very large ledger")]
    except Exception as error:
        if os.environ.get("GATE_CHECK_DEBUG") or isinstance(error, ImportError):
            raise
        remedy = "run again with GATE_CHECK_DEBUG=1 and report what it prints"
        problems = [Problem(f"internal error ({error!r}); {remedy}")]
    finally:
        for warning in store.take_warnings():
            output.complain(f"warning: {warning}")
    output.failure(problems, as_json=as_json)
    return 2


def _taking_any_text(stream: TextIO | None) -> TextIO:
    if stream is None:  # the caller has closed it
        return io.StringIO()
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return stream


def _system_problem(error: OSError) -> Problem:
    if error.filename:
        return Problem(f"{cause(error)}; check permissions and free space", str(error.filename))
    if isinstance(error, FileNotFoundError):
        return Problem(f"{cause(error)}; cd to a folder that exists")
    return Problem(f"{cause(error)}; check permissions and free space")
