"""Reading the text of a key's value in each form, from its own line and those below it."""

import re
from typing import assert_never

from gate_check.base.text import words_of
from gate_check.ledger import source, syntax
from gate_check.ledger.cursor import Cursor
from gate_check.ledger.keys import Form, Key

_RUNS_ON = (
    "CHECK seems to run on to the next line; put all of it in one fenced block "
    "under an empty `CHECK:`, or put a blank line before the prose"
)
_CODE_SPAN_THEN_MORE = r"`[^`]+`\s*[.,;:&|(]"
_ONLY_PATHS = r",? ?(?:[^\s,]++, ?)*+[^\s,]*[/*.][^\s,]*(?<!\.),?"
_PADDING = syntax.WHITE_SPACE + syntax.LEGACY_SPACE


def take_value(cursor: Cursor, row: int, key: Key, value_column: int) -> str:
    """Return the value of the key on this row, and move the cursor past it."""
    written = cursor.raw[row][value_column:].strip(_PADDING)
    if key.form is Form.EXACT:
        if key.name == "CHECK":
            return _take_command(cursor, row, written)
        return _take_exact_line(cursor, row, key, written)
    if key.form is Form.PROSE:
        return _take_prose(cursor, row, written)
    if key.form is Form.LIST:
        return _take_list(cursor, row, written)
    if key.form is Form.WORD:
        return written
    assert_never(key.form)


def _take_command(cursor: Cursor, row: int, written: str) -> str:
    """A command may have several lines if it is fenced. One that wraps is an error."""
    command = syntax.without_code_span(written)
    if not command and _has_fence_below(cursor, row):
        command = _take_fenced(cursor, row)
    elif not command and cursor.has_text_below(row):
        _refuse_text_below(cursor, row, "CHECK")
    elif written.startswith("`") and re.match(_CODE_SPAN_THEN_MORE, written):
        cursor.error(
            row,
            "the shell would run what this code span prints; write the command without backticks",
        )
    elif _runs_on(cursor, row, command):
        cursor.error(row, _RUNS_ON)
        cursor.take_wrapped()
    if cursor.next_row in cursor.blocks.fences:
        cursor.error(row, _RUNS_ON)
    return command


def _runs_on(cursor: Cursor, row: int, command: str) -> bool:
    if cursor.is_wrapped(row + 1):
        return True
    return command.endswith(("\\", "&&", "|")) and cursor.has_text_below(row)


def _take_exact_line(cursor: Cursor, row: int, key: Key, written: str) -> str:
    value = syntax.without_code_span(written)
    if not value and _has_fence_below(cursor, row):
        value = _take_fenced(cursor, row)
        if "\n" in value:
            cursor.error(
                row, f"{key.name} takes one line; to match several, write a regex with \\n in it"
            )
    elif not value and cursor.has_text_below(row):
        _refuse_text_below(cursor, row, key.name)
    elif cursor.is_wrapped(row + 1):
        cursor.warn(
            row,
            f"only the first line of {key.name} counts; "
            "join them, or put a blank line before the prose",
        )
    return value


def _has_fence_below(cursor: Cursor, row: int) -> bool:
    return cursor.next_filled(row) in cursor.blocks.fences


def _take_fenced(cursor: Cursor, row: int) -> str:
    lines = cursor.take_fence(cursor.next_filled(row))
    return "\n".join(lines).strip(syntax.WHITE_SPACE)


def _refuse_text_below(cursor: Cursor, row: int, name: str) -> None:
    cursor.error(
        row, f"{name} is blank but text follows it; put the value on the same line, or in a fence"
    )


def _take_prose(cursor: Cursor, row: int, written: str) -> str:
    if written:
        cursor.take_wrapped()
    elif _has_fence_below(cursor, row):
        lines = [words_of(line) for line in cursor.take_fence(cursor.next_filled(row))]
        return source.readable(" ".join(line for line in lines if line))
    else:
        _take_prose_below(cursor, row)
    parts = [written]
    for line in cursor.lines[row + 1 : cursor.next_row]:
        parts.append(syntax.without_bullet(line).strip())
    return source.readable(" ".join(part for part in parts if part))


def _take_prose_below(cursor: Cursor, row: int) -> None:
    """Move past the paragraph or the bullets under a key that has nothing after its colon."""
    first = cursor.next_filled(row)
    if first > row:
        is_indented_text = cursor.indent(first) > cursor.indent(row) and cursor.has_text_below(row)
        if is_indented_text or cursor.is_sub_bullet(first, row):
            cursor.next_row = first + 1
    while cursor.is_wrapped(cursor.next_row) or cursor.is_sub_bullet(cursor.next_row, row):
        cursor.next_row += 1


def _take_list(cursor: Cursor, row: int, written: str) -> str:
    parts = [written]
    while True:
        below = cursor.next_row
        is_bulleted_item = not written and cursor.is_sub_bullet(below, row)
        if not is_bulleted_item and not _continues_list(cursor, below, row):
            break
        parts.append(cursor.raw[below][syntax.bullet_width(cursor.lines[below]) :])
        cursor.next_row += 1
    trimmed = [part.strip(syntax.WHITE_SPACE + ",") for part in parts]
    return ", ".join(part for part in trimmed if part)


def _continues_list(cursor: Cursor, row: int, key_row: int) -> bool:
    """Whether a row holds more items, and is not prose that happens to follow the list."""
    if not cursor.is_wrapped(row):
        return False
    if cursor.lines[row - 1].rstrip().endswith((",", ":")):
        return True
    if cursor.indent(row) > cursor.indent(key_row):
        return True
    return bool(re.fullmatch(_ONLY_PATHS, cursor.lines[row].strip()))
