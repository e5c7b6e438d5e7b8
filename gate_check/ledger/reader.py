"""The first half of parsing: go through the rows, and find the gates and the keys of each."""

from typing import NamedTuple

from gate_check.base.text import join_limited, shorten
from gate_check.ledger import (
    joined_keys,
    keys,
    limits,
    near_misses,
    request_keys,
    source,
    syntax,
    value_forms,
)
from gate_check.ledger.cursor import Cursor
from gate_check.ledger.keys import Key, Place
from gate_check.ledger.model import Field, Gate, Ledger
from gate_check.ledger.near_misses import BoxlessId, MistypedKey
from gate_check.ledger.syntax import Box, Label
from gate_check.system import installation

GATE_FORM = "write `- [ ] G1: outcome`, with CHECK: and EXPECT: on indented lines below it"


class _OpenItem(NamedTuple):
    """A list item that following keys may belong to. It has no gate if it is only a note."""

    gate: Gate | None
    indent: int
    stop: int


class Reader:
    """Fills in a ledger's title, gates and header, and reports the lines that it cannot place."""

    def __init__(self, ledger: Ledger) -> None:
        self.statement_fields: list[Field] = []
        self.has_conflict = False
        self._ledger = ledger
        self._cursor = Cursor(ledger)
        self._open_items: list[_OpenItem] = []  # outermost first
        self._has_left_list = False  # prose has come after the open items
        self._mistyped_keys: list[MistypedKey] = []
        self._boxless_ids: list[BoxlessId] = []

    def read(self) -> None:
        cursor = self._cursor
        while cursor.next_row < len(cursor.lines):
            row = cursor.next_row
            cursor.next_row += 1
            line = cursor.lines[row]
            if row in cursor.blocks.fences:
                cursor.take_fence(row)
            elif row in cursor.blocks.comments:
                self._read_comment(row)
            elif syntax.CONFLICT_MARKER.match(line):
                self._report_conflict(row)
                return
            elif line.strip():
                self._read_line(row, line)
        near_misses.report_mistyped_keys(cursor, self._mistyped_keys)
        near_misses.report_boxless_ids(cursor, self._boxless_ids, self._ledger.gates)

    def _read_line(self, row: int, line: str) -> None:
        box = syntax.find_box(line)
        if box:
            self._read_box(row, box)
            return
        label = syntax.find_label(line)
        if label and label.key:
            self._read_key(row, label.key, label)
        else:
            self._report_unread_key(row, label)
            self._follow_structure(row, label)
            if label:
                self._read_request_key(row, label)

    def _read_request_key(self, row: int, label: Label) -> None:
        if label.word == keys.REQUEST:
            request_keys.take_request(self._cursor, self._ledger, row, label)
        elif label.word == keys.CONTEXT:
            self._ledger.context.append(request_keys.take_ids(self._cursor, row, label))
        elif label.word == keys.COVERS:
            gate = self._gate_of(row, keys.BY_NAME["CHECK"])
            if gate:
                gate.covers.append(request_keys.take_ids(self._cursor, row, label))

    def _report_conflict(self, row: int) -> None:
        self.has_conflict = True
        self._ledger.errors.clear()  # with both sides present, any other complaint is noise
        fix = installation.command("lint", "--fix")
        self._cursor.error(
            row,
            "merge conflict marker; resolve the conflict "
            f"(`{fix}` heals one that touches only boxes and evidence)",
        )

    def _read_comment(self, row: int) -> None:
        cursor = self._cursor
        span = cursor.blocks.comments[row]
        cursor.next_row = span.stop
        if not span.closed:
            cursor.error(row, "unclosed HTML comment, which hides what follows; close it with -->")
            return
        hidden_ids = syntax.gate_ids_in_comment(cursor.lines[row : span.stop])
        if hidden_ids:
            self._ledger.looks_like_ledger = True
            cursor.warn(row, f"commented out, so not counted: {join_limited(hidden_ids)}")
        last_row = span.stop - 1
        after = cursor.lines[last_row].partition("-->")[2]
        if syntax.find_box(after) or syntax.find_key(after):
            cursor.error(
                last_row, "Markdown takes what follows --> as HTML; move it to a line of its own"
            )

    def _read_box(self, row: int, box: Box) -> None:
        cursor = self._cursor
        indent = cursor.indent(row)
        self._close_items(indent)
        self._has_left_list = False
        text = cursor.lines[row][box.stop :].strip()
        id_and_title = syntax.id_and_title(text)
        if not id_and_title and self._is_inside_a_gate(row) and not syntax.inline_key(text):
            self._add_note(row, box, text)
            return

        gate_id, title = id_and_title or ("", text)
        cursor.take_wrapped()
        wrapped = [line.strip() for line in cursor.lines[row + 1 : cursor.next_row]]
        title = source.readable(" ".join([title, *wrapped]).strip())
        cursor.refuse_long_value(row, title)
        gate = Gate(gate_id, title, box.mark in ("x", "X"), row, cursor.next_row, box.column)
        item = cursor.blocks.items.get(row)
        stop = item.stop if item else cursor.next_row
        self._open_items.append(_OpenItem(gate, indent, stop))

        fault = self._box_fault(row, box, gate)
        if fault:
            cursor.error(row, fault)
        elif not id_and_title:
            self._ledger.idless_lines.append(row + 1)
            fix = installation.command("lint", "--fix")
            cursor.error(
                row,
                "gate needs an explicit ID followed by a colon; "
                f"write `- [ ] G1: {shorten(title, 40)}`, or let `{fix}` number them",
            )
        else:
            self._ledger.looks_like_ledger = True
            if len(self._ledger.gates) == limits.GATES:
                raise limits.exceeded(limits.GATES, "gates", self._ledger.file, gate.line)
            self._ledger.gates.append(gate)

    def _add_note(self, row: int, box: Box, text: str) -> None:
        """Take in a box that has no id, and is nested in a gate."""
        self._ledger.note_lines.append(row + 1)
        if box.mark not in ("x", "X"):
            parents = [item.gate for item in self._open_items if item.gate]
            parents[-1].open_notes[row + 1] = source.readable(text)
        self._open_items.append(_OpenItem(None, self._cursor.indent(row), row + 1))

    def _is_inside_a_gate(self, row: int) -> bool:
        item = self._cursor.blocks.items.get(row)
        if item and not item.nested:
            return False
        return any(parent.gate for parent in self._open_items)

    def _box_fault(self, row: int, box: Box, gate: Gate) -> str | None:
        item = self._cursor.blocks.items.get(row)
        if not box.listed:
            return (
                "this looks like a gate but is not a plain list item; "
                f"{GATE_FORM}, or fence it as an example"
            )
        if box.mark not in (" ", "x", "X"):
            return (
                f"unknown box [{box.mark}]; "
                "write [ ] or [x], and for a gate that waits, `BLOCKED: <id> <reason>`"
            )
        if not item:
            return (
                "Markdown swallows this gate; "
                "put a blank line above it, close any open HTML, or nest it less deeply"
            )
        if not item.nested and self._cursor.indent(row) >= 4:
            return (
                "indented this far, Markdown shows the gate as code; "
                "unindent it, or fence it as an example"
            )
        is_nested = len(self._open_items) > 1
        if gate.id.upper() in keys.IN_UNLAZY and (gate.id.isupper() or is_nested):
            return f"{gate.id}: is a key, not a gate id; {GATE_FORM}"
        return None

    def _close_items(self, indent: int) -> None:
        while self._open_items and self._open_items[-1].indent >= indent:
            self._open_items.pop()

    def _read_key(self, row: int, key: Key, label: Label) -> None:
        cursor = self._cursor
        value = value_forms.take_value(cursor, row, key, label.value_column)
        cursor.refuse_long_value(row, value)
        field = Field(key.name, value, row, cursor.next_row, label.column, label.value_column)
        is_in_header = not self._ledger.gates and not self._open_items
        if is_in_header and Place.HEADER in key.places:
            self._ledger.header.append(field)
        elif Place.GATE in key.places:
            self._add_to_gate(field, key, label)
        elif Place.STATEMENT in key.places:
            self.statement_fields.append(field)
        else:
            cursor.error(row, f"{key.name} must appear before the first gate; move the line up")

    def _add_to_gate(self, field: Field, key: Key, label: Label) -> None:
        gate = self._gate_of(field.row, key)
        if gate is None:
            self._report_unattached(field.row, key, label.word)
        elif key.name in gate.fields:
            self._cursor.error(
                field.row,
                f"duplicate {key.name} for gate {gate.id}; "
                "keep one, or give the other a gate of its own",
            )
        else:
            gate.fields[key.name] = field

    def _gate_of(self, row: int, key: Key) -> Gate | None:
        """The gate that a key on this row belongs to, if there is only one that it could."""
        if self._has_left_list and key.decides_pass:
            return None
        indent = self._cursor.indent(row)
        for item in reversed(self._open_items):
            if item.indent < indent:
                return item.gate
        if len(self._open_items) != 1 or self._has_left_list:
            return None
        fits_both = Place.GATE in key.places and Place.HEADER in key.places
        if fits_both and not self._cursor.lines[row - 1].strip():
            return None
        return self._open_items[0].gate

    def _report_unattached(self, row: int, key: Key, word: str) -> None:
        cursor = self._cursor
        if Place.HEADER in key.places:
            cursor.error(
                row,
                f"{key.name} could be a gate's or the ledger's; "
                "indent it under its gate, or move it to the top",
            )
            return
        if not word.isupper() and not key.decides_pass:
            return
        message = f"{word} is not attached to a gate; {GATE_FORM}"
        is_under_an_id = bool(self._boxless_ids) and row - self._boxless_ids[-1].row < 4
        if word.istitle() and syntax.bullet_width(cursor.lines[row]) and not is_under_an_id:
            cursor.warn(row, message)  # a reminder, such as `- Check: the logs`
        else:
            cursor.error(row, message)

    def _report_unread_key(self, row: int, label: Label | None) -> None:
        """Report a line of prose that was perhaps meant to be read, or to hide what follows."""
        cursor = self._cursor
        line = cursor.lines[row]
        if label:
            meant = syntax.intended_key(label.word)
            if meant:
                self._note_mistyped_key(row, label.word, meant)
                return
        malformed = syntax.malformed_key(line)
        without_colon = syntax.key_without_colon(line)
        if malformed:
            cursor.error(
                row,
                f"this looks like {malformed.name} but is not read as one; "
                f"write `{malformed.name}: value` under its gate",
            )
        elif without_colon:
            self._note_mistyped_key(row, without_colon.name, without_colon)
        elif syntax.is_check_table(line):
            cursor.error(row, f"checks in a table are not read; {GATE_FORM}")
        elif syntax.inline_key(line, "CHECK"):
            message = f"a CHECK: in the middle of a line is not read; {GATE_FORM}"
            if syntax.named_gate(line) or "|" in line:
                cursor.error(row, message)
            else:
                cursor.warn(row, message)
        elif not self._ledger.gates and joined_keys.has_header_list(line):
            cursor.warn(row, joined_keys.IN_PROSE)
        elif "<!--" in line and "-->" not in line:
            cursor.warn(
                row,
                "a comment that starts in the middle of a line hides nothing; "
                "start it on a line of its own",
            )
        elif self._open_items and ":" in line:
            gate = self._gate_of(row, keys.BY_NAME["CHECK"])
            if gate:
                gate.prose_rows.append(row)

    def _note_mistyped_key(self, row: int, word: str, meant: Key) -> None:
        self._mistyped_keys.append(MistypedKey(self._gate_of(row, meant), row, word, meant))

    def _follow_structure(self, row: int, label: Label | None) -> None:
        """Close the items that a line of prose ends. The first heading is the ledger's title."""
        cursor = self._cursor
        line = cursor.lines[row]
        indent = cursor.indent(row)
        gate_id = syntax.named_gate(line)
        if row in cursor.blocks.dividers:
            self._open_items.clear()
            if line.lstrip().startswith("#") and not self._ledger.title and not self._ledger.gates:
                self._ledger.title = source.readable(line.strip("# \t"))
        elif row in cursor.blocks.items or (gate_id and indent == 0):
            self._close_items(indent)
            if gate_id:
                self._boxless_ids.append(BoxlessId(row, gate_id))
                if self._open_items:
                    self._open_items.append(_OpenItem(None, indent, row + 1))
        elif self._open_items and row >= self._open_items[0].stop and not label:
            self._has_left_list = True
