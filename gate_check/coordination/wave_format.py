"""The rules of unlazy's `dispatch.json`, which are checked on every read and before every write."""

import re
from enum import StrEnum
from typing import Any

from gate_check.base.errors import GateCheckError
from gate_check.base.text import visible
from gate_check.ledger import layout

Json = dict[str, Any]  # kept as it was read, so that keys we do not know survive

_TIMESTAMP = r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)"


class WaveState(StrEnum):
    OPEN = "open"
    SEALED = "sealed"
    COMPLETE = "complete"
    ABANDONED = "abandoned"


# The keys that a wave may have only in one state.
_STATE_OF_KEY = {
    "abandonedAt": WaveState.ABANDONED,
    "completedAt": WaveState.COMPLETE,
    "reason": WaveState.ABANDONED,
}


def valid_handle(value: object) -> str:
    return _printable("handle", value, longest=256)


def valid_reason(value: object) -> str:
    return _printable("reason", value, longest=500)


def _printable(name: str, value: object, longest: int) -> str:
    """The value without the white space around it. Raises unless it is short, printable text."""
    if not isinstance(value, str):
        raise GateCheckError(f"{name} must be a string")
    text = value.strip()
    if not 0 < len(text) <= longest or visible(text) != text:
        raise GateCheckError(f"{name} must be printable, and 1 to {longest} characters")
    return text


def parse_time(name: str, value: object) -> float:
    """Seconds since the epoch. A date that does not exist raises ValueError."""
    from datetime import datetime  # slow to import, and most projects have no waves

    if not isinstance(value, str) or not re.fullmatch(_TIMESTAMP, value):
        raise GateCheckError(f"{name} must be an ISO timestamp")
    return datetime.fromisoformat(value).timestamp()


def validate(document: object) -> None:
    """Raise for the first rule that a whole file's content breaks."""
    if not isinstance(document, dict) or document.get("schema") != 1:
        raise GateCheckError("it must be an object with schema 1")
    waves = document.get("waves")
    if not isinstance(waves, dict):
        raise GateCheckError("waves must be an object")
    for wave_id, wave in waves.items():
        layout.valid_id("wave", wave_id)
        if not isinstance(wave, dict):
            raise GateCheckError(f"wave {wave_id} must be an object")
        _validate_leaves(wave_id, wave)
        _validate_state(wave_id, wave)
        _validate_times(wave_id, wave)


def _validate_leaves(wave_id: str, wave: Json) -> None:
    leaves: Any = wave.get("leaves")
    if not _is_list_of_distinct_names(leaves):
        raise GateCheckError(f"wave {wave_id} must list distinct leaves")
    for leaf in leaves:
        layout.valid_id("leaf", leaf)

    if not _holds_records_for(wave.get("started"), set(leaves)):
        raise GateCheckError(f"`started` in wave {wave_id} must map its own leaves to objects")
    if not _holds_records_for(wave.get("returned"), set(wave["started"])):
        raise GateCheckError(f"`returned` in wave {wave_id} must map started leaves to objects")

    handles = [valid_handle(record.get("handle")) for record in wave["started"].values()]
    if len(set(handles)) != len(handles):
        raise GateCheckError(f"wave {wave_id} repeats a handle")


def _is_list_of_distinct_names(value: object) -> bool:
    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(name, str) for name in value) and len(set(value)) == len(value)


def _holds_records_for(value: object, leaves: set[str]) -> bool:
    """Whether `value` is an object that maps some of these leaves to objects."""
    if not isinstance(value, dict):
        return False
    return value.keys() <= leaves and all(isinstance(record, dict) for record in value.values())


def _validate_state(wave_id: str, wave: Json) -> None:
    try:
        state = WaveState(wave.get("state", ""))
    except ValueError:
        raise GateCheckError(f"wave {wave_id} has an unknown state") from None
    was_sealed = _was_sealed(wave)
    all_started = len(wave["started"]) == len(wave["leaves"])
    all_returned = len(wave["returned"]) == len(wave["leaves"])

    if wave["returned"] and (state is WaveState.OPEN or not was_sealed):
        raise GateCheckError(f"{wave_id} contains returns without being sealed")
    if was_sealed and (state is WaveState.OPEN or not all_started):
        raise GateCheckError(f"{wave_id} is sealed too early")
    if state is WaveState.COMPLETE and not all_returned:
        raise GateCheckError(f"wave {wave_id} is complete, but not all of its leaves have returned")
    if state is not WaveState.COMPLETE and all_returned:
        raise GateCheckError(f"wave {wave_id} is {state}, but all of its leaves have returned")

    wrong_keys = [key for key in _STATE_OF_KEY if key in wave and _STATE_OF_KEY[key] is not state]
    if wrong_keys:
        raise GateCheckError(f"wave {wave_id} is {state}, and cannot have {', '.join(wrong_keys)}")
    if state is WaveState.ABANDONED:
        valid_reason(wave.get("reason"))


def _was_sealed(wave: Json) -> bool:
    return wave["state"] in (WaveState.SEALED, WaveState.COMPLETE) or "sealedAt" in wave


def _validate_times(wave_id: str, wave: Json) -> None:
    """A wave is opened, started, sealed, returned and ended, in that order."""
    times = [parse_time("openedAt", wave.get("openedAt"))]
    times.extend(_sorted_times(wave["started"]))
    if _was_sealed(wave):
        times.append(parse_time("sealedAt", wave.get("sealedAt")))
    times.extend(_sorted_times(wave["returned"]))
    if wave["state"] == WaveState.COMPLETE:
        times.append(parse_time("completedAt", wave.get("completedAt")))
    elif wave["state"] == WaveState.ABANDONED:
        times.append(parse_time("abandonedAt", wave.get("abandonedAt")))
    if times != sorted(times):
        raise GateCheckError(f"the times of wave {wave_id} go backwards")


def _sorted_times(records: Json) -> list[float]:
    return sorted(parse_time("at", record.get("at")) for record in records.values())
