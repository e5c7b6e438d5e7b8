"""Classes that are a list of fields, as dataclasses are.

Importing `dataclasses` and having it compile each class would take a seventh of a status. So what a
status, a hook or a run loads is a `Struct`, and so is every stored record.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Self, dataclass_transform


class _Factory:
    def __init__(self, make: Callable[[], object]) -> None:
        self.make = make


def field(*, default_factory: Callable[[], object]) -> Any:
    """A default that is made anew for each instance."""
    return _Factory(default_factory)


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class Struct:
    """It is mutable, and equal only to itself. Fields are not inherited."""

    _fields: ClassVar[tuple[str, ...]]
    _field_defaults: ClassVar[dict[str, object]]

    def __init_subclass__(cls) -> None:
        cls._fields = tuple(cls.__annotations__)
        cls._field_defaults = {name: vars(cls)[name] for name in cls._fields if name in vars(cls)}

    def __init__(self, *values: object, **named: object) -> None:
        for name, value in zip(self._fields, values, strict=False):
            setattr(self, name, value)
        for name in self._fields[len(values) :]:
            if name in named:
                setattr(self, name, named.pop(name))
            else:
                setattr(self, name, self._default(name))
        if named or len(values) > len(self._fields):
            raise TypeError(f"{type(self).__name__} takes only {', '.join(self._fields)}")

    def _default(self, name: str) -> object:
        if name not in self._field_defaults:
            raise TypeError(f"{type(self).__name__} needs {name}")
        default = self._field_defaults[name]
        if isinstance(default, _Factory):
            return default.make()
        return default

    def _replace(self, **changes: object) -> Self:
        """A shallow copy with these changes, as a NamedTuple gives."""
        values = {name: getattr(self, name) for name in self._fields}
        return type(self)(**(values | changes))
