"""What a parsed ledger holds. A `line` counts from 1, and a `row` from 0."""

import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import Problem
from gate_check.base.structs import Struct, field
from gate_check.base.text import words_of
from gate_check.ledger import layout, retired
from gate_check.ledger.source import Source

HUMAN = "human"
NO_INPUTS = ("none",)
_WHOLE_PLACEHOLDER = re.compile(r"<[A-Za-z][^<>=/]*>")
_PLACEHOLDER_OF_WORDS = r"<[A-Za-z,-]+(?: [A-Za-z,-]+)+>"
_QUOTED_OR_PLACEHOLDER = r"""'[^']*'|"[^"]*"|((?<!<)<[a-z]+(?:[ -][a-z]+)+>)"""


class Field(NamedTuple):
    """One `KEY: value`. It may wrap or be fenced, and takes the rows from `row` up to `stop`."""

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
    """What a line such as `BLOCKED: G1, G2 <reason>` says of one of its ids."""

    key: str
    id: str
    reason: str
    line: int


class Requirement(NamedTuple):
    """One numbered piece of the request."""

    id: str
    text: str
    row: int

    @property
    def line(self) -> int:
        return self.row + 1

    @property
    def words(self) -> str:
        return words_of(self.text)


class RequestFence(NamedTuple):
    opener: int
    stop: int


class Gate(Struct):
    """One box in a ledger, with its keys."""

    id: str
    title: str
    ticked: bool
    row: int
    title_stop: int  # the row after the title, which may wrap
    box_column: int
    fields: dict[str, Field] = field(default_factory=dict)
    inputs: tuple[str, ...] | None = None
    timeout: int | None = None
    handoff: Statement | None = None
    # The text of each open box under it that has no id, by line.
    open_notes: dict[int, str] = field(default_factory=dict)
    prose_rows: list[int] = field(default_factory=list)  # under it, and read as nothing
    covers: list[Field] = field(default_factory=list)
    kept_evidence: str | None = None  # from local history, in place of the file's
    implied_regression: str | None = None  # what it guards, if its ledger only guards

    def value(self, key: str) -> str | None:
        """The text of one of the gate's keys, or None if it does not have that key."""
        if key not in self.fields:
            return None
        return self.fields[key].value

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
        if self.kept_evidence is not None:
            return self.kept_evidence
        return self.value("EVIDENCE") or ""

    @property
    def by(self) -> str | None:
        name = self.value("BY")
        if not name:
            return None
        if name.lower() == HUMAN:
            return HUMAN
        return name

    @property
    def regression(self) -> str | None:
        return self.value("REGRESSION") or self.implied_regression

    @property
    def placeholder(self) -> str | None:
        """The first piece of template text that nobody has filled in."""
        check = self.check or ""
        expect = self.expect or ""
        if is_placeholder(self.title):
            return self.title
        if is_placeholder(check):
            return check
        # An EXPECT such as `<html>` or `<class 'int'>` is real output.
        if re.fullmatch(_PLACEHOLDER_OF_WORDS, expect) and is_placeholder(expect):
            return expect
        if "<" in check and "\n" not in check:
            for match in re.finditer(_QUOTED_OR_PLACEHOLDER, check):
                if match[1]:
                    return match[1]
        return None


def is_placeholder(text: str) -> bool:
    return bool(_WHOLE_PLACEHOLDER.fullmatch(text))


class Ledger(Struct):
    """A parsed ledger. One with `errors` is only partly read, and no gate of it may be trusted.

    It is known in four ways:

    path: to read and write it, and to tell ledgers apart in memory. It is absolute, and its folder
        is reached through no link.
    file: for messages and JSON, such as `gates/leaf-1.md`. It depends on how the ledger was found:
        a ledger named on the command line is labelled from the current folder.
    name: to qualify its gates' ids, as in `leaf-1:G1`. It is the file's stem, with folders in front
        if another ledger of the same command has that stem.
    key: for stored records. It is the path from `root`, the same however the ledger was found.

    A retired ledger has a new path, file and key. Its name, root, base and scope are as they were.
    """

    path: Path
    root: Path
    file: str
    name: str
    source: Source
    title: str = ""
    gates: list[Gate] = field(default_factory=list)
    header: list[Field] = field(default_factory=list)
    header_lists: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by key
    header_texts: dict[str, str] = field(default_factory=dict)  # by key, for all but lists
    statements: list[Statement] = field(default_factory=list)
    requirements: list[Requirement] = field(default_factory=list)
    request_fences: list[RequestFence] = field(default_factory=list)
    requirement_handoffs: dict[str, Statement] = field(default_factory=dict)  # by id
    context: list[Field] = field(default_factory=list)
    note_lines: list[int] = field(default_factory=list)  # nested boxes that have no id
    idless_lines: list[int] = field(default_factory=list)  # boxes that need one
    looks_like_ledger: bool = False
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    # These are for `ci`. A pinned ledger's file is not read again, and never written.
    is_pinned: bool = False
    revision: str | None = None  # the one that it was read from, if not from the disk
    began_earlier: bool = False  # so the base may hold some of its work

    @property
    def subject(self) -> str:
        """Its title, less the `Gates:` of the templates. Empty if that is still a placeholder."""
        prefix, _, rest = self.title.partition(":")
        if prefix.strip().lower() != "gates":
            return self.title
        if is_placeholder(rest.strip()):
            return ""
        return rest.strip()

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

    @cached_property
    def origin(self) -> Path:
        """Its path while its task was open."""
        return retired.origin_of(self.path)

    @cached_property
    def retired_folder(self) -> Path | None:
        return retired.folder_of(self.path)

    @property
    def is_retired(self) -> bool:
        return self.retired_folder is not None

    @cached_property
    def is_standing(self) -> bool:
        return self.path == self.root / layout.STANDING_LEDGER

    @property
    def only_guards(self) -> bool:
        """Whether it is no part of the task, and only guards what already works."""
        return self.is_standing or self.revision is not None

    @property
    def keeps_evidence_apart(self) -> bool:
        return self.is_standing or self.is_pinned

    @property
    def is_open(self) -> bool:
        return self.closed is None and not self.is_retired

    @cached_property
    def base(self) -> Path:
        return layout.base_of(self.path)

    @property
    def scope(self) -> str | None:
        return layout.scope_of(self.path)

    @property
    def key(self) -> str:
        key = self.path.relative_to(self.root).as_posix()
        if self.revision:
            return f"{key}@{self.revision}"
        return key

    def qualified(self, gate: Gate) -> str:
        return f"{self.name}:{gate.id}"

    def inputs_of(self, gate: Gate) -> tuple[str, ...]:
        """The globs in force for a gate; empty for the default."""
        return gate.inputs or self.inputs or ()

    def header_line(self, key: str) -> int | None:
        """The line on which the header first has this key."""
        for header_field in self.header:
            if header_field.key == key:
                return header_field.line
        return None


def stem(path: Path) -> str:
    """The file's name without `.md`. Any other suffix stays."""
    if path.name.lower().endswith(".md"):
        return path.name[:-3]
    return path.name
