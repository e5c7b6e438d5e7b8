"""The parser's place in a ledger's text, and what it can tell about the rows around it.

Markdown decides which rows are list items, fences and comments. Values come from the raw lines.
"""

import re

from gate_check.base.errors import Problem
from gate_check.ledger import blocks, keys, limits, syntax
from gate_check.ledger.blocks.model import Blocks
from gate_check.ledger.model import Ledger

_EMPTY_INDENTED_KEY = re.compile(rf"[ \t*]{{4,}}+(?i:{'|'.join(keys.DECIDE_PASS)}):[ \t*]*")


class Cursor:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.raw = ledger.source.lines
        self.lines = [syntax.plain(line) for line in self.raw]
        self.blocks = _scan_blocks(self.lines, ledger.file)
        self.next_row = 0  # the first row that has not been read

    def error(self, row: int, message: str) -> None:
        self._ledger.looks_like_ledger = True
        if len(self._ledger.errors) < limits.PROBLEMS:
            self._ledger.errors.append(Problem(message, self._ledger.file, row + 1))

    def warn(self, row: int, message: str) -> None:
        if len(self._ledger.warnings) < limits.PROBLEMS:
            self._ledger.warnings.append(Problem(message, self._ledger.file, row + 1))

    def refuse_long_value(self, row: int, value: str) -> None:
        if len(value) > limits.VALUE_CHARACTERS:
            what = "characters in one title or value"
            raise limits.exceeded(limits.VALUE_CHARACTERS, what, self._ledger.file, row + 1)

    def indent(self, row: int) -> int:
        return syntax.indent(self.lines[row])

    def take_wrapped(self) -> None:
        """Move past the rows that continue the last one."""
        while self.is_wrapped(self.next_row):
            self.next_row += 1

    def take_fence(self, row: int) -> list[str]:
        """Move past the fenced block that opens on this row, and return the lines inside it."""
        span = self.blocks.fences[row]
        self.next_row = span.stop
        if not span.closed or self._lacks_own_closer(row, span.stop):
            self.error(
                row,
                "unclosed fenced block; "
                "close it, and indent each of its lines as far as its opener",
            )
        opener = self.lines[row]
        width = len(opener) - len(opener.lstrip())
        margin = re.compile(rf"[{syntax.WHITE_SPACE}]{{0,{width}}}")
        return [margin.sub("", line, count=1) for line in self.raw[row + 1 : span.stop - 1]]

    def _lacks_own_closer(self, row: int, stop: int) -> bool:
        """Whether a fence holds a gate and then another fence's opener, whose closer it took."""
        closer = self.lines[stop - 1].strip(" \t>")
        is_past_a_gate = False
        for line in self.lines[row + 1 : stop - 1]:
            is_past_a_gate = is_past_a_gate or syntax.find_box(line) is not None
            if is_past_a_gate and re.fullmatch(rf"\s*{re.escape(closer)}\w+\s*", line):
                return True
        return False

    def next_filled(self, row: int) -> int:
        """The first row below this one that is not blank, or else this one."""
        for below in range(row + 1, len(self.lines)):
            if self.lines[below].strip():
                return below
        return row

    def has_text_below(self, key_row: int) -> bool:
        """Whether text that could be a key's value is right below it, or indented under it."""
        below = self.next_filled(key_row)
        line = self.lines[below]
        if syntax.find_box(line) or syntax.find_key(line) or below in self.blocks.comments:
            return False
        depth = self.indent(below) - self.indent(key_row)
        if depth != 0:
            return depth > 0
        if syntax.bullet_width(self.lines[key_row]):
            return False  # beside a bulleted key, it is a sibling
        return below == key_row + 1 and below not in self.blocks.dividers

    def is_wrapped(self, row: int) -> bool:
        """Whether a row continues the one above it."""
        if row in self.blocks.items or not self._is_text(row):
            return False
        line = self.lines[row]
        label = syntax.find_label(line)
        if label and label.word.istitle():
            # `Note: ...` starts a new thought, but `Foo::bar` does not.
            return line[label.value_column : label.value_column + 1] not in ("", " ")
        return True

    def is_sub_bullet(self, row: int, key_row: int) -> bool:
        """Whether a row is a list item of plain text, indented at least as far as a key."""
        if row not in self.blocks.items:
            return False
        return self.indent(row) >= self.indent(key_row) and self._is_text(row)

    def _is_text(self, row: int) -> bool:
        """Whether a row is plain prose: not blank, a block, a box, a key, or a near miss of one."""
        if row >= len(self.lines):
            return False
        if row in self.blocks.fences or row in self.blocks.comments or row in self.blocks.dividers:
            return False
        line = self.lines[row]
        if not line.strip() or syntax.CONFLICT_MARKER.match(line) or syntax.find_box(line):
            return False
        label = syntax.find_label(line)
        if label and (label.key or label.word.isupper() or syntax.intended_key(label.word)):
            return False
        if syntax.malformed_key(line) or syntax.key_without_colon(line):
            return False
        return not syntax.is_check_table(line)


def _scan_blocks(lines: list[str], file: str) -> Blocks:
    # With an empty `CHECK:` blanked out, Markdown sees the fence below it at any indent.
    shown = list(lines)
    for row, line in enumerate(lines):
        if _EMPTY_INDENTED_KEY.fullmatch(line):
            shown[row] = ""
    return blocks.scan(shown, file)
