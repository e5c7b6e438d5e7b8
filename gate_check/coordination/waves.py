"""Waves: the record that some leaves were launched together and came back. The file is unlazy's `dispatch.json`."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from gate_check.base import clock
from gate_check.base.errors import GateCheckError
from gate_check.base.text import visible
from gate_check.ledger import layout
from gate_check.system import fs, locks

Json = dict[str, Any]  # kept as it was read, so that keys we do not know survive


class Wave(NamedTuple):
    id: str
    data: Json

    @property
    def state(self) -> str:
        return str(self.data["state"])

    @property
    def is_unfinished(self) -> bool:
        return self.state in ("open", "sealed")

    def progress(self, key: str) -> str:
        """`2/3 started`, or the same for `returned`."""
        return f"{len(self.data[key])}/{len(self.data['leaves'])} {key}"

    @property
    def summary(self) -> str:
        return f"{self.state} ({self.progress('started' if self.state == 'open' else 'returned')})"


def load(root: Path, scope: str) -> list[Wave]:
    return [
        Wave(*item)
        for item in sorted(_read(root, scope)["waves"].items(), key=lambda item: item[0].lower())
    ]


def get(root: Path, scope: str, wave_id: str) -> Wave:
    return Wave(wave_id, _known(_read(root, scope)["waves"], wave_id))


def open_wave(root: Path, scope: str, wave_id: str, leaves: list[str]) -> Wave:
    def change(waves: Json) -> None:
        _require(wave_id not in waves, f"wave {wave_id} already exists; give this one a new id")
        for index, leaf in enumerate(leaves):
            _require(
                layout.valid_id("leaf", leaf) not in leaves[:index],
                f"duplicate leaf {leaf}; name each once",
            )
        waves[wave_id] = {
            "leaves": leaves,
            "state": "open",
            "openedAt": clock.now(),
            "started": {},
            "returned": {},
        }

    return _change(root, scope, wave_id, change)


def start(root: Path, scope: str, wave_id: str, leaf: str, handle: str) -> Wave:
    def change(waves: Json) -> None:
        wave = _in_state(waves, wave_id, "start requires an open wave", "open", leaf=leaf)
        _require(leaf not in wave["started"], f"leaf {leaf} already started; go on to the next")
        for other, record in wave["started"].items():
            _require(
                record["handle"] != handle.strip(),
                f"handle is already assigned to {other}; give this agent's own",
            )
        wave["started"][leaf] = {
            "handle": _printable("handle", handle, 256),
            "at": _next_time(wave),
        }

    return _change(root, scope, wave_id, change)


def seal(root: Path, scope: str, wave_id: str) -> Wave:
    def change(waves: Json) -> None:
        wave = _in_state(waves, wave_id, "seal requires an open wave", "open")
        missing = ", ".join(leaf for leaf in wave["leaves"] if leaf not in wave["started"])
        _require(
            not missing,
            f"cannot seal {wave_id}: missing starts for {missing}; start them, or abandon the wave",
        )
        wave |= {"state": "sealed", "sealedAt": _next_time(wave)}

    return _change(root, scope, wave_id, change)


def return_leaf(root: Path, scope: str, wave_id: str, leaf: str) -> Wave:
    def change(waves: Json) -> None:
        wave = _in_state(waves, wave_id, "return requires a sealed wave", "sealed", leaf=leaf)
        _require(leaf not in wave["returned"], f"leaf {leaf} already returned; go on to the next")
        wave["returned"][leaf] = {"at": _next_time(wave)}
        if len(wave["returned"]) == len(wave["leaves"]):
            wave |= {"state": "complete", "completedAt": _next_time(wave)}

    return _change(root, scope, wave_id, change)


def abandon(root: Path, scope: str, wave_id: str, reason: str) -> Wave:
    def change(waves: Json) -> None:
        wave = _in_state(
            waves, wave_id, "abandon requires an open or sealed wave", "open", "sealed"
        )
        wave |= {
            "state": "abandoned",
            "reason": _printable("reason", reason, 500),
            "abandonedAt": _next_time(wave),
        }

    return _change(root, scope, wave_id, change)


def _change(root: Path, scope: str, wave_id: str, change: Callable[[Json], None]) -> Wave:
    layout.valid_id("wave", wave_id)
    folder = layout.scope_folder(root, scope, create=True)
    with locks.locked(folder):
        state = _read(root, scope)
        change(state["waves"])
        _validate(state)
        text = json.dumps(state, indent=2, ensure_ascii=False) + "\n"
        fs.replace(folder / layout.WAVES_FILE, text.encode("utf-8", "backslashreplace"), mode=0o600)
    return Wave(wave_id, state["waves"][wave_id])


def _known(waves: Json, wave_id: str) -> Json:
    _require(wave_id in waves, f"unknown wave {wave_id}; open it first")
    wave: Json = waves[wave_id]
    return wave


def _in_state(
    waves: Json, wave_id: str, refusal: str, *states: str, leaf: str | None = None
) -> Json:
    wave = _known(waves, wave_id)
    _require(wave["state"] in states, f"{refusal}, but {wave_id} is {wave['state']}")
    listed = ", ".join(wave["leaves"])
    _require(
        leaf is None or leaf in wave["leaves"],
        f"unknown leaf {leaf} in wave {wave_id}; it has {listed}",
    )
    return wave


def _next_time(wave: Json) -> str:
    """Now, unless the clock has been set back."""
    stamps = [
        wave["openedAt"],
        *(one["at"] for key in ("started", "returned") for one in wave[key].values()),
    ]
    return str(
        max(
            [clock.now(), *stamps, wave.get("sealedAt", stamps[0])],
            key=lambda stamp: _time("at", stamp),
        )
    )


def _read(root: Path, scope: str) -> Json:
    file = layout.scope_folder(root, scope) / layout.WAVES_FILE
    if not os.path.lexists(file):
        return {"schema": 1, "waves": {}}
    try:
        state = json.loads(fs.read(file, 8 << 20))
        _validate(state)
    except (GateCheckError, ValueError, RecursionError) as error:
        fault = error.problems[0].message if isinstance(error, GateCheckError) else error
        message = f"invalid dispatch state: {fault}; mend the file, or delete it to forget the waves of scope {scope}"
        raise GateCheckError(
            message, fs.label(file, root), getattr(error, "lineno", None)
        ) from error
    return dict(state)


def _require(condition: object, message: str) -> None:
    if not condition:
        raise GateCheckError(message)


def _printable(name: str, value: object, limit: int) -> str:
    _require(isinstance(value, str), f"{name} must be a string")
    text = str(value).strip()
    _require(
        0 < len(text) <= limit and visible(text) == text,
        f"{name} must be printable, and 1 to {limit} characters",
    )
    return text


def _time(name: str, value: object) -> float:
    from datetime import datetime

    is_iso = isinstance(value, str) and re.fullmatch(
        r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)", value
    )
    _require(is_iso, f"{name} must be an ISO timestamp")
    return datetime.fromisoformat(str(value)).timestamp()


def _validate(state: object) -> None:
    _require(
        isinstance(state, dict) and state.get("schema") == 1, "it must be an object with schema 1"
    )
    waves = state.get("waves") if isinstance(state, dict) else None
    _require(isinstance(waves, dict), "waves must be an object")
    for wave_id, wave in dict(waves or {}).items():
        layout.valid_id("wave", wave_id)
        _validate_shape(wave_id, wave)
        _validate_state(wave_id, wave)


def _validate_shape(wave_id: str, wave: Any) -> None:
    _require(isinstance(wave, dict), f"wave {wave_id} must be an object")
    leaves = wave.get("leaves")
    are_names = (
        isinstance(leaves, list) and leaves and all(isinstance(leaf, str) for leaf in leaves)
    )
    _require(
        are_names and len(set(leaves)) == len(leaves), f"wave {wave_id} must list distinct leaves"
    )
    allowed = {layout.valid_id("leaf", leaf) for leaf in leaves}
    for key in ("started", "returned"):
        records = wave.get(key)
        are_records = isinstance(records, dict) and all(
            isinstance(one, dict) for one in records.values()
        )
        _require(
            are_records and records.keys() <= allowed,
            f"wave {wave_id} has {key} entries that cannot be",
        )
        allowed = set(records)
    handles = [
        _printable("handle", record.get("handle"), 256) for record in wave["started"].values()
    ]
    _require(len(set(handles)) == len(handles), f"wave {wave_id} repeats a handle")


def _validate_state(wave_id: str, wave: Json) -> None:
    state, size = wave.get("state"), len(wave["leaves"])
    _require(
        state in ("open", "sealed", "complete", "abandoned"), f"wave {wave_id} has an unknown state"
    )
    is_sealed = state in ("sealed", "complete") or "sealedAt" in wave
    _require(
        not wave["returned"] or (is_sealed and state != "open"),
        f"{wave_id} contains returns without being sealed",
    )
    _require(
        not is_sealed or (state != "open" and len(wave["started"]) == size),
        f"{wave_id} is sealed too early",
    )
    _require(
        (len(wave["returned"]) == size) == (state == "complete"),
        f"the returns of {wave_id} belie its state",
    )
    ending = {"complete": {"completedAt"}, "abandoned": {"reason", "abandonedAt"}}.get(
        str(state), set()
    )
    foreign = ({"completedAt", "reason", "abandonedAt"} - ending) & wave.keys()
    _require(
        not foreign, f"wave {wave_id} is {state}, and cannot have {', '.join(sorted(foreign))}"
    )
    if state == "abandoned":
        _printable("reason", wave.get("reason"), 500)
    phases = [
        [_time("openedAt", wave.get("openedAt"))],
        [_time("at", record.get("at")) for record in wave["started"].values()],
        [_time("sealedAt", wave.get("sealedAt"))] if is_sealed else [],
        [_time("at", record.get("at")) for record in wave["returned"].values()],
        [_time(key, wave.get(key)) for key in ending - {"reason"}],
    ]
    moments = [moment for phase in phases for moment in sorted(phase)]
    _require(moments == sorted(moments), f"the times of wave {wave_id} go backwards")
