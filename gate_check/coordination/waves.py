"""Waves: the record that some leaves were launched together and came back.

A scope's waves are kept in unlazy's `dispatch.json`.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gate_check.base import clock, json_input
from gate_check.base.errors import GateCheckError
from gate_check.coordination import wave_format
from gate_check.coordination.wave_format import Json, WaveState
from gate_check.ledger import layout
from gate_check.system import fs, locks

_LARGEST_FILE = 8 << 20


class Wave(NamedTuple):
    id: str
    data: Json

    @property
    def state(self) -> WaveState:
        return WaveState(self.data["state"])

    @property
    def is_unfinished(self) -> bool:
        return self.state in (WaveState.OPEN, WaveState.SEALED)

    def progress(self, key: str) -> str:
        """`2/3 started`, or the same for `returned`."""
        return f"{len(self.data[key])}/{len(self.data['leaves'])} {key}"

    @property
    def summary(self) -> str:
        if self.state is WaveState.OPEN:
            return f"{self.state} ({self.progress('started')})"
        return f"{self.state} ({self.progress('returned')})"


def load(root: Path, scope: str) -> list[Wave]:
    """A scope's waves, in the order of their ids."""
    waves = [Wave(wave_id, data) for wave_id, data in _read(root, scope)["waves"].items()]
    return sorted(waves, key=lambda wave: wave.id.lower())


def get(root: Path, scope: str, wave_id: str) -> Wave:
    return _find(_read(root, scope)["waves"], wave_id)


def open_wave(root: Path, scope: str, wave_id: str, leaves: list[str]) -> Wave:
    with _editing(root, scope, wave_id) as waves:
        if wave_id in waves:
            raise GateCheckError(f"wave {wave_id} already exists; give this one a new id")
        for index, leaf in enumerate(leaves):
            layout.valid_id("leaf", leaf)
            if leaf in leaves[:index]:
                raise GateCheckError(f"duplicate leaf {leaf}; name each once")
        waves[wave_id] = {
            "leaves": leaves,
            "state": WaveState.OPEN,
            "openedAt": clock.now(),
            "started": {},
            "returned": {},
        }
    return _find(waves, wave_id)


def start(root: Path, scope: str, wave_id: str, leaf: str, handle: str) -> Wave:
    with _editing(root, scope, wave_id) as waves:
        wave = _find(waves, wave_id)
        if wave.state is not WaveState.OPEN:
            raise GateCheckError(f"start requires an open wave, but {wave_id} is {wave.state}")
        _require_leaf(wave, leaf)
        started = wave.data["started"]
        if leaf in started:
            raise GateCheckError(f"leaf {leaf} already started; go on to the next")
        for other_leaf, record in started.items():
            if record["handle"] == handle.strip():
                message = f"handle is already assigned to {other_leaf}; give this agent's own"
                raise GateCheckError(message)
        started[leaf] = {"handle": wave_format.valid_handle(handle), "at": _next_time(wave)}
    return wave


def seal(root: Path, scope: str, wave_id: str) -> Wave:
    with _editing(root, scope, wave_id) as waves:
        wave = _find(waves, wave_id)
        if wave.state is not WaveState.OPEN:
            raise GateCheckError(f"seal requires an open wave, but {wave_id} is {wave.state}")
        unstarted = [leaf for leaf in wave.data["leaves"] if leaf not in wave.data["started"]]
        if unstarted:
            raise GateCheckError(
                f"cannot seal {wave_id}: missing starts for {', '.join(unstarted)}; "
                "start them, or abandon the wave"
            )
        wave.data["state"] = WaveState.SEALED
        wave.data["sealedAt"] = _next_time(wave)
    return wave


def return_leaf(root: Path, scope: str, wave_id: str, leaf: str) -> Wave:
    with _editing(root, scope, wave_id) as waves:
        wave = _find(waves, wave_id)
        if wave.state is not WaveState.SEALED:
            raise GateCheckError(f"return requires a sealed wave, but {wave_id} is {wave.state}")
        _require_leaf(wave, leaf)
        returned = wave.data["returned"]
        if leaf in returned:
            raise GateCheckError(f"leaf {leaf} already returned; go on to the next")
        returned[leaf] = {"at": _next_time(wave)}
        if len(returned) == len(wave.data["leaves"]):
            wave.data["state"] = WaveState.COMPLETE
            wave.data["completedAt"] = _next_time(wave)
    return wave


def abandon(root: Path, scope: str, wave_id: str, reason: str) -> Wave:
    with _editing(root, scope, wave_id) as waves:
        wave = _find(waves, wave_id)
        if not wave.is_unfinished:
            message = f"abandon requires an open or sealed wave, but {wave_id} is {wave.state}"
            raise GateCheckError(message)
        wave.data["state"] = WaveState.ABANDONED
        wave.data["reason"] = wave_format.valid_reason(reason)
        wave.data["abandonedAt"] = _next_time(wave)
    return wave


@contextmanager
def _editing(root: Path, scope: str, wave_id: str) -> Iterator[Json]:
    """Yield the scope's waves by id, under its lock, and write them unless the block raises."""
    layout.valid_id("wave", wave_id)
    folder = layout.scope_folder(root, scope, create=True)
    with locks.locked(folder):
        document = _read(root, scope)
        yield document["waves"]
        wave_format.validate(document)
        text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        fs.replace(folder / layout.WAVES_FILE, text.encode("utf-8", "backslashreplace"), mode=0o600)


def _find(waves: Json, wave_id: str) -> Wave:
    if wave_id not in waves:
        raise GateCheckError(f"unknown wave {wave_id}; open it first")
    return Wave(wave_id, waves[wave_id])


def _require_leaf(wave: Wave, leaf: str) -> None:
    leaves = wave.data["leaves"]
    if leaf not in leaves:
        raise GateCheckError(f"unknown leaf {leaf} in wave {wave.id}; it has {', '.join(leaves)}")


def _next_time(wave: Wave) -> str:
    """The time now or, if the clock has been set back, the latest time in the wave."""
    times = [clock.now(), wave.data["openedAt"]]
    for key in ("started", "returned"):
        times.extend(record["at"] for record in wave.data[key].values())
    if "sealedAt" in wave.data:
        times.append(wave.data["sealedAt"])
    latest: str = max(times, key=lambda time: wave_format.parse_time("at", time))
    return latest


def _read(root: Path, scope: str) -> Json:
    """The validated content of a scope's file. A missing file means no waves."""
    file = layout.scope_folder(root, scope) / layout.WAVES_FILE
    if not os.path.lexists(file):
        return {"schema": 1, "waves": {}}
    try:
        document: Json = json_input.parse(fs.read(file, _LARGEST_FILE))
        wave_format.validate(document)
    except (GateCheckError, ValueError) as error:
        if isinstance(error, GateCheckError):
            fault = error.problems[0].message
        else:
            fault = str(error)
        remedy = f"mend the file, or delete it to forget the waves of scope {scope}"
        message = f"invalid dispatch state: {fault}; {remedy}"
        raise GateCheckError(message, fs.label(file, root), json_input.line_of(error)) from error
    return document
