"""What a parsed ledger holds. A `line` counts from 1, as people do; a `row` from 0, as lists do."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import Problem
from gate_check.ledger import layout
from gate_check.ledger.source import Source

HUMAN = "human"
NO_INPUTS = ("none",)
_WHOLE_PLACEHOLDER = re.compile(r"<[A-Za-z][^<>=/]*>")
_QUOTED_OR_PLACEHOLDER = r"""'[^']*'|"[^"]*"|((?<!<)<[a-z]+(?:[ -][a-z]+)+>)"""


class Field(NamedTuple):
    """One `KEY: value`, which may wrap or be fenced: it takes the rows from `row` up to `stop`."""

    key: str
    value: str
    row: int
    stop: int
    key_column: int
    value_column: int

    @property
    def line(self) -> int:
        return self.row + 1


class Statement(NamedTuple):
    """ABANDON, BLOCKED or AMENDED, for one id."""

    key: str
    id: str
    reason: str
    line: int


@dataclass(eq=False, repr=False)
class Gate:
    id: str
    title: str
    ticked: bool
    row: int
    title_stop: int
    box_column: int
    fields: dict[str, Field] = field(default_factory=dict)
    inputs: tuple[str, ...] | None = None
    timeout: int | None = None
    handoff: Statement | None = None

    def value(self, key: str) -> str | None:
        found = self.fields.get(key)
        return found.value if found else None

    @property
    def line(self) -> int:
        return self.row + 1

    @property
    def check(self) -> str | None:
        return self.value("CHECK") or None

    @property
    def expect(self) -> str | None:
        return self.value("EXPECT") or None

    @property
    def cwd(self) -> str | None:
        return self.value("CWD")

    @property
    def evidence(self) -> str:
        return self.value("EVIDENCE") or ""

    @property
    def by(self) -> str | None:
        named = self.value("BY")
        return HUMAN if named and named.lower() == HUMAN else named or None

    @property
    def regression(self) -> str | None:
        return self.value("REGRESSION")

    @property
    def placeholder(self) -> str | None:
        """Template text that nobody has filled in. An EXPECT such as `<html>` or `<class 'int'>` is not that."""
        check, expect = self.check or "", self.expect or ""
        whole = (
            self.title,
            check,
            expect if re.fullmatch(r"<[A-Za-z,-]+(?: [A-Za-z,-]+)+>", expect) else "",
        )
        inside = (
            re.findall(_QUOTED_OR_PLACEHOLDER, check) if "<" in check and "\n" not in check else []
        )
        return next(filter(is_placeholder, whole), None) or next(filter(None, inside), None)


def is_placeholder(text: str) -> bool:
    return bool(_WHOLE_PLACEHOLDER.fullmatch(text))


@dataclass(eq=False, repr=False)
class Ledger:
    """A ledger with `errors` is only partly read, and none of its gates may be trusted."""

    path: Path  # absolute, in a folder reached through no link
    root: Path
    file: str  # how messages name it
    name: str  # what qualifies its gates' ids
    source: Source
    title: str = ""
    gates: list[Gate] = field(default_factory=list)
    header: list[Field] = field(default_factory=list)
    header_lists: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by key
    header_texts: dict[str, str] = field(default_factory=dict)  # by key, for all but lists
    statements: list[Statement] = field(default_factory=list)
    note_lines: list[int] = field(default_factory=list)  # nested boxes that have no id
    idless_lines: list[int] = field(default_factory=list)  # boxes that need one
    looks_like_ledger: bool = False
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    @property
    def owns(self) -> tuple[str, ...]:
        return self.header_lists.get("OWNS", ())

    @property
    def needs(self) -> tuple[str, ...]:
        return self.header_lists.get("NEEDS", ())

    @property
    def protect(self) -> tuple[str, ...]:
        return self.header_lists.get("PROTECT", ())

    @property
    def inputs(self) -> tuple[str, ...] | None:
        return self.header_lists.get("INPUTS")

    @property
    def closed(self) -> str | None:
        return self.header_texts.get("CLOSED")

    @property
    def base(self) -> Path:
        return layout.base_of(self.path)

    @property
    def scope(self) -> str | None:
        return layout.scope_of(self.path)

    @property
    def key(self) -> str:
        """Its name in stored records: the same however it was found."""
        return self.path.relative_to(self.root).as_posix()

    def qualified(self, gate: Gate) -> str:
        return f"{self.name}:{gate.id}"

    def inputs_of(self, gate: Gate) -> tuple[str, ...]:
        """The globs in force for a gate; empty for the default."""
        return gate.inputs or self.inputs or ()

    def header_line(self, key: str) -> int | None:
        return next((found.line for found in self.header if found.key == key), None)


def stem(path: Path) -> str:
    return path.name[:-3] if path.name.lower().endswith(".md") else path.name
