"""The commands, patterns and globs that a Markdown formatter would change, and their safe forms.

The rule: print the value's paragraph as the formatters would, and see whether the value is still
there. It takes the whole paragraph, since a `*` or a backtick pairs up with one on another line.
"""

import re
from typing import NamedTuple

from gate_check.ledger import keys, markup, syntax
from gate_check.ledger.keys import Form
from gate_check.ledger.model import Field, Gate, Ledger
from gate_check.ledger.source import Splice

# Parsing can take the square of the length. In a longer paragraph, all markup counts as changed.
_LONGEST_PARAGRAPH = 10_000
_ENDS_A_PARAGRAPH = re.compile(r"\s*+(?:$|`{3,}+[^`]*$|~~~|#{1,6} |<!--|.*-->\s*$)")


class Exposed(NamedTuple):
    gate: Gate | None  # None in the header
    field: Field
    remedy: Splice | None  # None if no form of the value alone is safe


class _Value(NamedTuple):
    gate: Gate | None
    field: Field


def find(ledger: Ledger) -> list[Exposed]:
    """The exposed values, with those that wrapping them would expose, in the order of the file."""
    values = [_Value(None, field) for field in ledger.header]
    for gate in ledger.gates:
        values += [_Value(gate, field) for field in gate.fields.values()]

    lines = ledger.source.lines
    found = []
    inline: dict[int, _Value] = {}  # by row
    for value in values:
        field = value.field
        form = keys.BY_NAME[field.key].form
        if form is Form.EXACT and field.stop > field.row + 1:
            # Prettier drops the spaces that end a line, even in a fence.
            if re.search(r"[ \t]\n", field.value):
                found.append(Exposed(value.gate, field, None))
        elif form in (Form.EXACT, Form.LIST) and field.value:
            inline |= dict.fromkeys(range(field.row, field.stop), value)

    by_field: dict[Field, Exposed] = {}
    done = 0
    for row in sorted(inline):
        if row >= done:
            rows = _paragraph_around(lines, row)
            done = rows.stop
            for exposed in _in_paragraph(lines, rows, inline):
                by_field[exposed.field] = exposed
    return sorted([*found, *by_field.values()], key=lambda exposed: exposed.field.row)


def _paragraph_around(lines: list[str], row: int) -> range:
    start = row
    while start > 0 and not syntax.bullet_width(lines[start]):
        if _ends_a_paragraph(lines[start - 1]):
            break
        start -= 1
    stop = row + 1
    while stop < len(lines) and not syntax.bullet_width(lines[stop]):
        if _ends_a_paragraph(lines[stop]):
            break
        stop += 1
    return range(start, stop)


def _ends_a_paragraph(line: str) -> bool:
    if syntax.find_key(line) or syntax.find_box(line):
        return False
    return bool(_ENDS_A_PARAGRAPH.match(line))


def _in_paragraph(lines: list[str], rows: range, inline: dict[int, _Value]) -> list[Exposed]:
    """Wrap what would change and look again, since a mark may have lost its partner."""
    shown = {row: syntax.without_bullet(lines[row]).lstrip(" \t") for row in rows}
    found: dict[Field, Exposed] = {}
    while True:
        changed = {inline[row] for row in _changed_rows(shown) if row in inline}
        to_wrap = [value for value in changed if value.field not in found]
        if not to_wrap:
            break
        # A code span is changed only by a lone backtick, which may be in a value that is bare.
        bare = [value for value in to_wrap if not _is_code_span(lines, value.field)]
        for gate, field in bare or to_wrap:
            new_lines = markup.key_lines(keys.BY_NAME[field.key], field.value)
            found[field] = Exposed(gate, field, _splice(lines, field, new_lines))
            for row in range(field.row, field.stop):
                shown.pop(row, None)
            if field.row in rows and len(new_lines) == 1:
                shown[field.row] = new_lines[0]

    for gate, field in changed:
        key = keys.BY_NAME[field.key]
        remedy = None
        if key.form is Form.EXACT:
            remedy = _splice(lines, field, markup.fenced(key, field.value))
        found[field] = Exposed(gate, field, remedy)
    return list(found.values())


def _is_code_span(lines: list[str], field: Field) -> bool:
    written = lines[field.row][field.value_column :].strip()
    return syntax.without_code_span(written) != written


def _splice(lines: list[str], field: Field, new_lines: list[str]) -> Splice:
    lead = lines[field.row][: field.key_column]
    margin = re.sub(r"[^\t]", " ", lead)
    below = [margin + line for line in new_lines[1:]]
    return Splice(field.row, field.stop, [lead + new_lines[0], *below])


def _changed_rows(shown: dict[int, str]) -> list[int]:
    rows = sorted(shown)
    paragraph = "\n".join(shown[row] for row in rows).rstrip()
    if not any(map(_may_change, shown.values())):
        return []
    if len(paragraph) > _LONGEST_PARAGRAPH:
        return [row for row in rows if _may_change(shown[row])]
    from gate_check.ledger import reprint  # it loads markdown-it

    versions = [set(map(_reading, text.split("\n"))) for text in reprint.versions(paragraph)]
    return [row for row in rows if any(_reading(shown[row]) not in kept for kept in versions)]


def _may_change(line: str) -> bool:
    """A quick test, which spares most paragraphs the parse."""
    text = re.sub(r"^\[[ xX]\] ", "", line)
    return markup.has_markup(re.sub(r"(?<= )`[^`]+`$", "code", text))


def _reading(line: str) -> tuple[str, str]:
    """The key of a line, if it has one, and its value."""
    label = syntax.find_label(line)
    if not label:
        return "", syntax.without_code_span(line.strip())
    return label.word, syntax.without_code_span(line[label.value_column :].strip())
