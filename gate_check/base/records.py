"""Dataclasses from JSON that nobody vouches for."""

import json
import math
from dataclasses import MISSING, fields, is_dataclass
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

T = TypeVar("T")


def decode(shape: type[T], value: object) -> T:
    """Build `shape` from parsed JSON, or raise ValueError. Unknown keys are dropped; missing ones take defaults."""
    try:
        return cast(T, _decode(shape, value))
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from error


def _decode(shape: Any, value: Any) -> Any:
    if shape is float and type(value) in (int, float):
        if not math.isfinite(value):
            raise TypeError("not a finite number")
        return value
    if type(value) is shape:
        return value
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is UnionType:  # only `X | None` is used
        return None if value is None else _decode(arguments[0], value)
    if origin is list and type(value) is list:
        return [_decode(arguments[0], item) for item in value]
    if origin is dict and type(value) is dict:
        return {key: _decode(arguments[1], item) for key, item in value.items()}
    if isinstance(shape, type) and is_dataclass(shape) and type(value) is dict:
        for missing in (
            f
            for f in fields(shape)
            if f.name not in value and f.default is f.default_factory is MISSING
        ):
            raise TypeError(f"{missing.name} is missing")
        return shape(
            **{f.name: _decode(f.type, value[f.name]) for f in fields(shape) if f.name in value}
        )
    raise TypeError(f"{json.dumps(value)[:40]} is of the wrong type")


def dig(value: object, *keys: str) -> Any:
    """What nested objects hold under these keys, or None if anything on the way is not there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
