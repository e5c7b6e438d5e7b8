"""Structs to and from JSON that nobody vouches for.

Each field says what it is stored as, so renaming a field never changes a stored format:

    attempts: Annotated[int, Stored("attempts")] = 0
"""

import json
import math
from collections.abc import Iterable
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, NamedTuple, TypeVar, cast, get_args, get_origin

from gate_check.base.structs import Struct

T = TypeVar("T")
_MISSING = object()
_PLAIN_TYPES: frozenset[type] = frozenset({str, int, bool, type(None)})


class Stored(NamedTuple):
    name: str


class ShapeError(ValueError):
    """A value is not what its field takes. The message leads to it, as in `goals.2.title`."""

    def __init__(self, fault: str) -> None:
        self.fault = fault
        self.path: list[str] = []

    def __str__(self) -> str:
        return f"{'.'.join(self.path) or 'it'} {self.fault}"


class _Field(NamedTuple):
    attribute: str
    stored_name: str
    shape: Any
    is_required: bool
    plain_types: frozenset[type]  # a value of one of these is taken as it is


@cache
def _fields_of(record_type: type[Struct]) -> list[_Field]:
    stored = []
    for name, annotation in record_type.__annotations__.items():
        arguments = get_args(annotation)
        if not arguments or not isinstance(arguments[-1], Stored):
            raise TypeError(f"{record_type.__name__}.{name} has no stored name")
        is_required = name not in record_type._field_defaults
        shape = arguments[0]
        plain_types = _PLAIN_TYPES.intersection([shape])
        if get_origin(shape) is UnionType:
            plain_types = _PLAIN_TYPES.intersection(get_args(shape))
        stored.append(_Field(name, arguments[-1].name, shape, is_required, plain_types))
    return stored


@cache
def _parts_of(shape: Any) -> tuple[Any, tuple[Any, ...]]:
    return get_origin(shape), get_args(shape)


def to_json(record: Struct, indent: int | None = None, **extra: object) -> str:
    """The record as JSON. `extra` holds keys that are not its own, such as a version."""
    return json.dumps(extra | stored_fields(record), default=stored_fields, indent=indent)


def stored_fields(record: Struct) -> dict[str, Any]:
    record_type: type = type(record)
    return {
        field.stored_name: getattr(record, field.attribute) for field in _fields_of(record_type)
    }


def decode(shape: type[T], value: object) -> T:
    """Build `shape` from parsed JSON. Unknown keys are dropped, and missing ones take defaults."""
    return cast(T, _decode(shape, value))


def _decode(shape: Any, value: Any) -> Any:
    if shape is float and type(value) in (int, float):
        return _finite(value)
    if type(value) is shape:
        return value
    origin, arguments = _parts_of(shape)
    if origin is UnionType:  # only `X | None` is used
        if value is None:
            return None
        return _decode(arguments[0], value)
    if origin is list and type(value) is list:
        if _are_all(arguments[0], value):
            return value
        return [_decode_at(index, arguments[0], item) for index, item in enumerate(value)]
    if origin is dict and type(value) is dict:
        if _are_all(arguments[1], value.values()):
            return value
        return {key: _decode_at(key, arguments[1], item) for key, item in value.items()}
    if origin is None:
        if issubclass(shape, Struct) and type(value) is dict:
            return _decode_record(shape, value)
        if issubclass(shape, Enum):
            return _decode_member(shape, value)
        if issubclass(shape, tuple) and type(value) is list:
            return _decode_row(shape, value)
    raise ShapeError("is of the wrong type")


def _are_all(shape: Any, values: Iterable[object]) -> bool:
    """Whether they need no decoding, as most do not."""
    return set(map(type, values)) <= {shape} and shape is not float


def _decode_at(key: object, shape: Any, value: object) -> Any:
    try:
        return _decode(shape, value)
    except ShapeError as error:
        error.path.insert(0, str(key))
        raise


def _finite(number: float) -> float:
    try:
        if math.isfinite(number):
            return number
    except OverflowError:
        pass
    raise ShapeError("is not a finite number")


def _decode_record(shape: Any, stored: dict[str, object]) -> Any:
    values = {}
    for attribute, name, field_shape, is_required, plain_types in _fields_of(shape):
        value = stored.get(name, _MISSING)
        if type(value) in plain_types:
            values[attribute] = value
        elif value is not _MISSING:
            values[attribute] = _decode_at(name, field_shape, value)
        elif is_required:
            raise ShapeError(f"has no {name}")
    return shape(**values)


def _decode_member(shape: type[Enum], value: object) -> Enum:
    try:
        return shape(value)
    except ValueError:
        raise ShapeError("has an unknown value") from None


def _decode_row(shape: Any, row: list[object]) -> Any:
    """Build a NamedTuple from a list. The order of its fields is therefore a stored format."""
    shapes = list(shape.__annotations__.values())
    if len(row) != len(shapes):
        raise ShapeError(f"must have {len(shapes)} items")
    return shape(*(_decode_at(index, shapes[index], item) for index, item in enumerate(row)))
