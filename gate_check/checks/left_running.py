"""Keeping track of what checks leave running, such as a server.

A process is known to be a check's in one of two ways. It has the check's mark in its environment.
Or it was in the check's session when the check exited, and was noted with its time of starting.
That note is kept in the user's state folder, where a clone cannot put one.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, NamedTuple

from gate_check.base import json_input, records
from gate_check.base.errors import GateCheckError, cause
from gate_check.base.records import Stored
from gate_check.base.structs import Struct
from gate_check.system import environment, fs, locks, process_table, survivors
from gate_check.system.process_table import Process
from gate_check.system.processes import ProcessTree

_MARKS = "GATE_CHECK_STARTED_BY"  # one mark for each gate-check that a process descends from
_LARGEST_NOTE = 1 << 16


class Origin(NamedTuple):
    """What a process was started for."""

    ledger: Path
    gate: str  # its id
    command: str  # a key


class LeftProcess(NamedTuple):
    process: Process
    origin: Origin
    call: str  # the path, in hexadecimal, of a file that is locked until that call ends


class ProcessNote(Struct):
    mark: Annotated[str, Stored("mark")]
    pid: Annotated[int, Stored("process")]
    started: Annotated[str, Stored("started")]


class Tracker:
    """For one call of gate-check."""

    def __init__(self, lock_file: str) -> None:
        self._call = _to_hex(lock_file)
        self._inherited_marks = os.environ.get(_MARKS, "").split()
        self._notes_folder = environment.user_state_folder() / "left-running"
        self._own_notes: list[ProcessNote] = []  # in case that folder cannot be written
        self._windows_trees: list[tuple[Origin, ProcessTree]] = []
        self.ended: list[LeftProcess] = []
        self.spared: list[LeftProcess] = []  # due to end, but a person may be working in them

    def _mark(self, origin: Origin) -> str:
        ledger = _to_hex(str(origin.ledger))
        return ":".join([ledger, _to_hex(origin.gate), origin.command, self._call])

    def marked(self, origin: Origin, variables: dict[str, str]) -> dict[str, str]:
        """The environment for a check."""
        return variables | {_MARKS: " ".join([*self._inherited_marks, self._mark(origin)])}

    def note_exit(self, origin: Origin, tree: ProcessTree) -> None:
        """Remember what a check has left, since some servers overwrite their environment."""
        if sys.platform == "win32":
            self._windows_trees.append((origin, tree))
        for process in survivors.of_session(tree.process.pid):
            note = ProcessNote(self._mark(origin), process.pid, process.started)
            self._own_notes.append(note)
            file = self._notes_folder / f"{os.urandom(8).hex()}.json"
            try:
                self._notes_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                data = records.to_json(note, version=1).encode()
                fs.replace(file, data, mode=0o600, durable=False)
            except (OSError, GateCheckError):
                pass  # later calls still have the mark to go by

    def end(self, should_end: Callable[[Origin], bool]) -> list[LeftProcess]:
        """End what the chosen checks left, and return it.

        A process stays if its call still runs, or if it is tied to a terminal.
        """
        for origin, tree in self._windows_trees:
            if should_end(origin):
                tree.end()
        chosen = []
        for left in self.find():
            if (left.call == self._call or _has_ended(left.call)) and should_end(left.origin):
                chosen.append(left)
        spared_pids = survivors.tied_to_a_terminal([left.process for left in chosen])
        ended = [left for left in chosen if left.process.pid not in spared_pids]
        survivors.end([left.process for left in ended])
        self.ended += ended
        self.spared += [left for left in chosen if left.process.pid in spared_pids]
        return ended

    def left_by_this_call(self) -> list[LeftProcess]:
        return [left for left in self.find() if left.call == self._call]

    def find(self) -> list[LeftProcess]:
        """What the checks of any call and any project have left running."""
        if sys.platform == "win32":
            return []
        process_by_mark_and_pid = {}
        for process, marks in process_table.with_variable(_MARKS):
            for mark in marks.split():
                process_by_mark_and_pid[mark, process.pid] = process
        for note in [*self._own_notes, *self._stored_notes()]:
            noted_process = _process_of(note)
            if noted_process:
                process_by_mark_and_pid[note.mark, note.pid] = noted_process

        left = []
        for (mark, _), process in process_by_mark_and_pid.items():
            # An inherited mark is also on the terminal or the check that started this call.
            if mark in self._inherited_marks:
                continue
            try:
                ledger, gate, command, call = mark.split(":")
                origin = Origin(Path(_from_hex(ledger)), _from_hex(gate), command)
            except ValueError:
                continue
            left.append(LeftProcess(process, origin, call))
        return left

    def _stored_notes(self) -> list[ProcessNote]:
        """The notes of live processes. The others are removed."""
        notes = []
        for file in self._notes_folder.glob("*.json"):
            try:
                note = records.decode(ProcessNote, json_input.parse(fs.read(file, _LARGEST_NOTE)))
            except (GateCheckError, ValueError):
                continue
            if _process_of(note):
                notes.append(note)
            else:
                with suppress(OSError):
                    file.unlink()
        return notes


def left_by_any_call() -> list[LeftProcess]:
    return Tracker(lock_file="").find()


def _to_hex(text: str) -> str:
    return os.fsencode(text).hex()


def _from_hex(digits: str) -> str:
    return os.fsdecode(bytes.fromhex(digits))


def _process_of(note: ProcessNote) -> Process | None:
    process = process_table.read(note.pid)
    if process and process.started == note.started:
        return process
    return None


def _has_ended(call: str) -> bool:
    try:
        descriptor = os.open(_from_hex(call), os.O_RDWR | fs.OPEN_FLAGS)
    except FileNotFoundError:
        return True
    except (OSError, ValueError):
        return False
    try:
        return locks.try_lock(descriptor)
    except OSError:
        return False
    finally:
        os.close(descriptor)


@contextmanager
def tracking() -> Iterator[Tracker]:
    try:
        descriptor, lock_file = tempfile.mkstemp(prefix="gate-check-call-")
    except OSError as error:
        message = f"cannot write a temporary file ({cause(error)}); free space or set TMPDIR"
        raise GateCheckError(message) from error
    try:
        with suppress(OSError):
            locks.try_lock(descriptor)
        yield Tracker(lock_file)
    finally:
        os.close(descriptor)
        with suppress(OSError):
            os.unlink(lock_file)
