"""From bytes to a Ledger. A form with one reading is read, one with two is an error, and none is dropped in silence.

Markdown decides which rows are list items, fences and comments. Every value comes from the raw lines.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError, Problem
from gate_check.base.text import join_limited, shorten
from gate_check.ledger import blocks, interpret, keys, layout, source, syntax
from gate_check.ledger.keys import Form, Place
from gate_check.ledger.model import Field, Gate, Ledger, stem
from gate_check.system import fs
from gate_check.system.installation import command

_GATE_FORM = "write `- [ ] G1: outcome`, with CHECK: and EXPECT: on indented lines below it"
_RUNS_ON = (
    "CHECK seems to run on to the next line; "
    "put all of it in one fenced block under an empty `CHECK:`, or put a blank line before the prose"
)
_EMPTY_KEY = re.compile(r"[ \t*]{4,}+(?i:CHECK|EXPECT):[ \t*]*")


def load(path: Path, file: str | None = None) -> Ledger:
    """Read and parse a ledger. What is wrong with it, unreadable included, is in its `errors`."""
    try:
        return parse(fs.read(path, source.LARGEST), path, file)
    except GateCheckError as error:
        return _unreadable(path, file or path.name, error)


def parse(data: bytes, path: Path, file: str | None = None) -> Ledger:
    file = file or path.name
    try:
        ledger = Ledger(path, layout.root_of(path), file, stem(path), source.decode(data, file))
    except GateCheckError as error:
        return _unreadable(path, file, error)
    _Reader(ledger).read()
    ledger.errors.sort(key=lambda problem: problem.line or 0)
    return ledger


def _unreadable(path: Path, file: str, error: GateCheckError) -> Ledger:
    ledger = Ledger(
        path,
        layout.base_of(path),
        file,
        stem(path),
        source.decode(b"", file),
        looks_like_ledger=True,
    )
    ledger.errors = [problem._replace(file=file) for problem in error.problems]
    return ledger


class _Open(NamedTuple):
    """A list item that following keys may belong to. It has no gate if it is only a note."""

    gate: Gate | None
    indent: int
    stop: int


class _Reader:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.raw = ledger.source.lines
        self.lines = [syntax.plain(line) for line in self.raw]
        # Shown a blank line in place of an empty `CHECK:`, Markdown sees the fence below it at any indent.
        self.blocks = blocks.scan(
            ["" if _EMPTY_KEY.fullmatch(line) else line for line in self.lines]
        )
        self.next_row = 0
        self.open: list[_Open] = []
        self.left_the_list = False
        self.statements: list[Field] = []
        self.slips: list[tuple[Gate | None, int, str, str]] = []
        self.boxless: list[tuple[int, str]] = []

    def error(self, row: int, message: str) -> None:
        self.ledger.looks_like_ledger = True
        self.ledger.errors.append(Problem(message, self.ledger.file, row + 1))

    def warn(self, row: int, message: str) -> None:
        self.ledger.warnings.append(Problem(message, self.ledger.file, row + 1))

    def read(self) -> None:
        while (row := self.next_row) < len(self.lines):
            self.next_row += 1
            line = self.lines[row]
            if row in self.blocks.fences:
                self._fence(row)
            elif row in self.blocks.comments:
                self._comment(row)
            elif syntax.CONFLICT_MARKER.match(line):
                self.ledger.errors.clear()  # with both sides present, any other complaint is noise
                heals = (
                    f"`{command('lint', '--fix')}` heals one that touches only boxes and evidence"
                )
                self.error(row, f"merge conflict marker; resolve the conflict ({heals})")
                return
            elif box := syntax.box(line):
                self._box(row, box)
            elif (key := syntax.key(line)) and key.key:
                self._key(row, key.key, key)
            elif line.strip():
                self._prose(row, key)
        self._report_slips()
        interpret.interpret(self.ledger, self.statements)
        if not self.ledger.gates and not self.ledger.errors:
            self.ledger.errors.append(
                Problem(f"ledger contains zero live gates; {_GATE_FORM}", self.ledger.file)
            )

    def _fence(self, row: int) -> list[str]:
        """Skip a fenced block, and return its lines."""
        self.next_row, closed = self.blocks.fences[row]
        if not closed or self._has_borrowed_its_end(row):
            self.error(
                row,
                "unclosed fenced block; close it, and indent each of its lines as far as its opener",
            )
        margin = re.compile(
            rf"[{syntax.WHITE_SPACE}]{{0,{len(self.lines[row]) - len(self.lines[row].lstrip())}}}"
        )
        return [margin.sub("", line, count=1) for line in self.raw[row + 1 : self.next_row - 1]]

    def _has_borrowed_its_end(self, row: int) -> bool:
        """Whether it holds a gate, and then the opener of the fence that its closing line was meant for."""
        closer = self.lines[self.next_row - 1].strip(" \t>")
        inside = self.lines[row + 1 : self.next_row - 1]
        first_gate = next((at for at, line in enumerate(inside) if syntax.box(line)), len(inside))
        return any(
            re.fullmatch(rf"\s*{re.escape(closer)}\w+\s*", line) for line in inside[first_gate:]
        )

    def _comment(self, row: int) -> None:
        self.next_row, closed = self.blocks.comments[row]
        if not closed:
            self.error(row, "unclosed HTML comment, which hides what follows; close it with -->")
            return
        inside = (line.replace("<!--", "", 1) for line in self.lines[row : self.next_row])
        titled = (
            syntax.id_and_title(line[box.stop :].strip())
            for line in inside
            if (box := syntax.box(line))
        )
        if hidden := [found[0] for found in titled if found]:
            self.ledger.looks_like_ledger = True
            self.warn(row, f"commented out, so not counted: {join_limited(hidden)}")
        after = self.lines[self.next_row - 1].partition("-->")[2]
        if syntax.box(after) or ((key := syntax.key(after)) and key.key):
            self.error(
                self.next_row - 1,
                "Markdown takes what follows --> as HTML; move it to a line of its own",
            )

    def _box(self, row: int, box: syntax.Box) -> None:
        line = self.lines[row]
        indent = syntax.indent(line)
        self._close_items(indent)
        self.left_the_list = False
        item = self.blocks.items.get(row)
        text = line[box.stop :].strip()
        named = syntax.id_and_title(text)
        is_inside_a_gate = any(parent.gate for parent in self.open) and (not item or item.nested)
        if not named and is_inside_a_gate and not syntax.inline_key(text):
            self.ledger.note_lines.append(row + 1)
            self.open.append(_Open(None, indent, row + 1))
            return
        self._take_while(self._is_wrapped)
        gate_id, title = named or ("", text)
        title = source.readable(
            " ".join([title, *map(str.strip, self.lines[row + 1 : self.next_row])]).strip()
        )
        gate = Gate(gate_id, title, box.mark in ("x", "X"), row, self.next_row, box.column)
        self.open.append(_Open(gate, indent, item.stop if item else self.next_row))
        if fault := self._box_fault(row, box, gate):
            self.error(row, fault)
        elif not named:
            self.ledger.idless_lines.append(row + 1)
            remedy = f"write `- [ ] G1: {shorten(title, 40)}`, or let `{command('lint', '--fix')}` number them"
            self.error(row, f"gate needs an explicit ID followed by a colon; {remedy}")
        else:
            self.ledger.looks_like_ledger = True
            self.ledger.gates.append(gate)

    def _box_fault(self, row: int, box: syntax.Box, gate: Gate) -> str | None:
        item = self.blocks.items.get(row)
        if not box.listed:
            return f"this looks like a gate but is not a plain list item; {_GATE_FORM}, or fence it as an example"
        if box.mark not in (" ", "x", "X"):
            return f"unknown box [{box.mark}]; write [ ] or [x], and for a gate that waits, `BLOCKED: <id> <reason>`"
        if not item:
            return "Markdown swallows this gate; put a blank line above it, close any open HTML, or nest it less deeply"
        if not item.nested and syntax.indent(self.lines[row]) >= 4:
            return "indented this far, Markdown shows the gate as code; unindent it, or fence it as an example"
        if gate.id.upper() in keys.IN_UNLAZY and (gate.id.isupper() or len(self.open) > 1):
            return f"{gate.id}: is a key, not a gate id; {_GATE_FORM}"
        return None

    def _close_items(self, indent: int) -> None:
        while self.open and self.open[-1].indent >= indent:
            self.open.pop()

    def _key(self, row: int, name: str, key: syntax.Key) -> None:
        value = self.raw[row][key.value_column :].strip(syntax.WHITE_SPACE + "\udca0")
        form = keys.BY_NAME[name].form
        places = keys.BY_NAME[name].places
        if form is Form.LIST:
            value = self._wrapped_list(row, value)
        elif form is Form.EXACT:
            value = self._exact_value(row, name, value)
        elif form is Form.PROSE:
            value = self._wrapped_prose(row, value)
        found = Field(name, value, row, self.next_row, key.column, key.value_column)
        in_header = not self.ledger.gates and not self.open
        if Place.STATEMENT in places:
            self.statements.append(found)
        elif Place.HEADER in places and in_header:
            self.ledger.header.append(found)
        elif Place.GATE not in places:
            self.error(row, f"{name} must appear before the first gate; move the line up")
        elif gate := self._owner(row, name):
            if name in gate.fields:
                self.error(
                    row,
                    f"duplicate {name} for gate {gate.id}; keep one, or give the other a gate of its own",
                )
            gate.fields.setdefault(name, found)
        elif name == "INPUTS":
            self.error(
                row,
                "INPUTS could be a gate's or the ledger's; indent it under its gate, or move it to the top",
            )
        elif key.word.isupper() or name in keys.DECIDE_PASS:
            is_under_an_id = bool(self.boxless) and row - self.boxless[-1][0] < 4
            is_a_reminder = (
                key.word.istitle() and syntax.bullet_width(self.lines[row]) and not is_under_an_id
            )
            (self.warn if is_a_reminder else self.error)(
                row, f"{key.word} is not attached to a gate; {_GATE_FORM}"
            )

    def _owner(self, row: int, name: str) -> Gate | None:
        """The gate that a key on this row belongs to, if there is only one that it could."""
        indent = syntax.indent(self.lines[row])
        if self.left_the_list and name in keys.DECIDE_PASS:
            return None
        if parents := [item for item in self.open if item.indent < indent]:
            return parents[-1].gate
        if len(self.open) != 1 or self.left_the_list:
            return None
        gate = self.open[0].gate
        return None if name == "INPUTS" and not self.lines[row - 1].strip() else gate

    def _exact_value(self, row: int, name: str, value: str) -> str:
        """A value that is used to the letter, and so cannot wrap."""
        written, value = value, syntax.without_code_span(value)
        if not value and (fence := self._next_filled(row)) in self.blocks.fences:
            value = "\n".join(self._fence(fence)).strip(syntax.WHITE_SPACE)
            if name != "CHECK" and "\n" in value:
                self.error(
                    row, f"{name} takes one line; to match several, write a regex with \\n in it"
                )
        elif not value and self._has_text_below(row):
            self.error(
                row,
                f"{name} is blank but text follows it; put the value on the same line, or in a fence",
            )
        elif name == "CHECK" and re.match(r"`[^`]+`\s*[.,;:&|(]", written):
            self.error(
                row,
                "the shell would run what this code span prints; write the command without backticks",
            )
        elif name != "CHECK" and self._is_wrapped(row + 1):
            self.warn(
                row,
                f"only the first line of {name} counts; join them, or put a blank line before the prose",
            )
        elif name == "CHECK" and (
            self._is_wrapped(row + 1)
            or (value.endswith(("\\", "&&", "|")) and self._has_text_below(row))
        ):
            self.error(row, _RUNS_ON)
            self._take_while(self._is_wrapped)
        if name == "CHECK" and self.next_row in self.blocks.fences:
            self.error(row, _RUNS_ON)
        return value

    def _next_filled(self, row: int) -> int:
        return next(
            (below for below in range(row + 1, len(self.lines)) if self.lines[below].strip()), row
        )

    def _has_text_below(self, row: int) -> bool:
        """Something that could be this key's value: right below it, or indented under it."""
        below = self._next_filled(row)
        line = self.lines[below]
        is_ours = (
            syntax.box(line)
            or ((key := syntax.key(line)) and key.key)
            or below in self.blocks.comments
        )
        depth = syntax.indent(line) - syntax.indent(self.lines[row])
        is_sibling = depth == 0 and syntax.bullet_width(self.lines[row])
        is_adjacent = (
            below == row + 1 and depth >= 0 and not is_sibling and below not in self.blocks.dividers
        )
        return not is_ours and (depth > 0 or is_adjacent)

    def _wrapped_prose(self, row: int, value: str) -> str:
        first = self._next_filled(row)
        if not value and first in self.blocks.fences:
            return source.readable(" ".join(" ".join(self._fence(first)).split()))
        is_indented_under = syntax.indent(self.lines[first]) > syntax.indent(self.lines[row])
        if (
            not value
            and first > row
            and (
                self._is_sub_bullet(first, row) or (is_indented_under and self._has_text_below(row))
            )
        ):
            self.next_row = first + 1
        self._take_while(
            lambda below: self._is_wrapped(below) or (not value and self._is_sub_bullet(below, row))
        )
        rest = (
            line[syntax.bullet_width(line) :].strip()
            for line in self.lines[row + 1 : self.next_row]
        )
        return source.readable(" ".join(filter(None, [value, *rest])))

    def _wrapped_list(self, row: int, value: str) -> str:
        def continues(below: int) -> bool:
            expected = self.lines[below - 1].rstrip().endswith((",", ":"))
            deeper = syntax.indent(self.lines[below]) > syntax.indent(self.lines[row])
            only_paths = re.fullmatch(
                r",? ?(?:[^\s,]++, ?)*+[^\s,]*[/*.][^\s,]*(?<!\.),?", self.lines[below].strip()
            )
            wrapped = self._is_wrapped(below) and bool(expected or deeper or only_paths)
            return wrapped or (not value and self._is_sub_bullet(below, row))

        self._take_while(continues)
        rest = (
            self.raw[r][syntax.bullet_width(self.lines[r]) :] for r in range(row + 1, self.next_row)
        )
        return ", ".join(
            filter(None, (part.strip(syntax.WHITE_SPACE + ",") for part in (value, *rest)))
        )

    def _take_while(self, continues: Callable[[int], bool]) -> None:
        while self.next_row < len(self.lines) and continues(self.next_row):
            self.next_row += 1

    def _is_text(self, row: int) -> bool:
        """Neither blank, nor a block, nor anything that we read or complain about."""
        line = self.lines[row] if row < len(self.lines) else ""
        is_block = (
            row in self.blocks.fences or row in self.blocks.comments or row in self.blocks.dividers
        )
        if is_block or not line.strip() or syntax.CONFLICT_MARKER.match(line) or syntax.box(line):
            return False
        key = syntax.key(line)
        if key and (key.key or key.word.isupper() or syntax.intended_key(key.word)):
            return False
        return not (
            syntax.malformed_key(line)
            or syntax.key_without_colon(line)
            or syntax.is_check_table(line)
        )

    def _is_wrapped(self, row: int) -> bool:
        if not self._is_text(row) or row in self.blocks.items:
            return False
        key = syntax.key(self.lines[row])
        return not (
            key and key.word.istitle() and self.lines[row][key.value_column :][:1] in ("", " ")
        )

    def _is_sub_bullet(self, row: int, key_row: int) -> bool:
        is_under = syntax.indent(self.lines[row]) >= syntax.indent(self.lines[key_row])
        return row in self.blocks.items and is_under and self._is_text(row)

    def _prose(self, row: int, key: syntax.Key | None) -> None:
        line = self.lines[row]
        named = syntax.named_gate(line)
        meant = syntax.intended_key(key.word) if key else None
        if key and meant:
            self.slips.append((self._owner(row, meant), row, key.word, meant))
        elif name := syntax.malformed_key(line):
            self.error(
                row,
                f"this looks like {name} but is not read as one; write `{name}: value` under its gate",
            )
        elif name := syntax.key_without_colon(line):
            self.slips.append((self._owner(row, name), row, name, name))
        elif syntax.is_check_table(line):
            self.error(row, f"checks in a table are not read; {_GATE_FORM}")
        elif syntax.inline_key(line, "CHECK"):
            report = self.error if named or "|" in line else self.warn
            report(row, f"a CHECK: in the middle of a line is not read; {_GATE_FORM}")
        elif "<!--" in line and "-->" not in line:
            self.warn(
                row,
                "a comment that starts in the middle of a line hides nothing; start it on a line of its own",
            )

        if row in self.blocks.dividers:
            self.open.clear()
            if line.lstrip().startswith("#") and not self.ledger.title and not self.ledger.gates:
                self.ledger.title = source.readable(line.strip("# \t"))
        elif row in self.blocks.items or (named and syntax.indent(line) == 0):
            self._close_items(syntax.indent(line))
            if named:
                self.boxless.append((row, named))
                self.open += [_Open(None, syntax.indent(line), row + 1)] if self.open else []
        elif self.open and row >= self.open[0].stop and not key:
            self.left_the_list = True

    def _report_slips(self) -> None:
        for gate, row, word, meant in self.slips:
            message = f"{word} is not read as a key; write `{meant}: value` if that is meant, or reword the line"
            if _is_fatal_slip(gate, row, word, meant):
                self.error(row, message)
            elif word.isupper() and meant not in keys.DECIDE_PASS:
                self.warn(row, message)
        ids = {gate.id for gate in self.ledger.gates}
        series = {gate_id.rstrip("0123456789") for gate_id in ids}
        for row, named in self.boxless:
            if named not in ids and named.rstrip("0123456789") in series:
                self.warn(
                    row,
                    f"{named} has no box, so it is not a gate; write `- [ ] {named}: outcome` if it is one",
                )


def _is_fatal_slip(gate: Gate | None, row: int, word: str, meant: str) -> bool:
    """Whether ignoring the line could lose a check, an expectation or a handoff."""
    is_missing = gate is not None and meant not in gate.fields
    if meant not in keys.DECIDE_PASS:
        return word.isupper() and (meant == "ABANDON" or (is_missing and meant in keys.IN_UNLAZY))
    if word != meant and not syntax.synonym_of(word):
        return is_missing or word.isupper()
    if not gate or not is_missing:
        return False
    if meant == "EXPECT":
        return "CHECK" in gate.fields  # a manual gate may well say what is expected
    evidence = gate.fields.get("EVIDENCE")
    return not evidence or row < evidence.row  # and its evidence, which command was run
