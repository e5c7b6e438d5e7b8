"""Editing a JSON document in place, so that every other character stays as it was.

`remove` undoes `append` exactly. Each edit is checked by parsing its result.
The text must be valid JSON with no key given twice. It may start with a byte order mark, and may
hold comments, which no edit loses.
"""

import json
import re
from typing import Any, NamedTuple

from gate_check.base import json_input

# The keys and indexes that lead from the top of a document to one value.
KeyPath = tuple[str | int, ...]

_BOM = "\ufeff"
_SPACE = " \t\r\n"
_STRING_OR_COMMENT = r'(?s)"(?:[^"\\]|\\.)*+"|(?P<comment>//[^\r\n]*|/\*.*?\*/)'


class _Item(NamedTuple):
    """Where an array's element or an object's member is in the text."""

    key: str | int
    start: int  # of the key, for a member
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """The text with spaces in place of each comment, so that every position stays the same."""
    return re.sub(_STRING_OR_COMMENT, _blanked, text)


def _blanked(match: re.Match[str]) -> str:
    if match["comment"]:
        return re.sub(r"[^\r\n]", " ", match[0])
    return match[0]


def _comments(text: str) -> list[str]:
    return [comment for comment in re.findall(_STRING_OR_COMMENT, text) if comment]


def has_comment(text: str, path: KeyPath) -> bool:
    if not path:
        return bool(_comments(text))
    items, index = _siblings(text, path)
    return bool(_comments(text[items[index].start : items[index].end]))


def value_at(text: str, path: KeyPath) -> Any:
    return _follow(_parse(text), path)


def append(text: str, path: KeyPath, value: object, *, key: str | None = None) -> str:
    """Add `value` to the end of the array at `path` or, with `key`, of the object."""
    opening = _value_start(text, path)
    items = _items(text, opening)
    if items:
        at = items[-1].end
        separator = "," + (_space_before(text, items[-1].start) or " ")
    else:
        at = opening + 1
        separator = ""
    before = text[:at] + separator

    expected = _parse(text)
    if key is None:
        _follow(expected, path).append(value)
    else:
        _follow(expected, path)[key] = value
        before += f"{json.dumps(key)}: "
    return _checked(text, before + _written(value, text, before) + text[at:], expected)


def replace(text: str, path: KeyPath, value: object) -> str:
    items, index = _siblings(text, path)
    before = text[: items[index].value_start]
    after = text[items[index].end :]

    expected = _parse(text)
    _follow(expected, path[:-1])[path[-1]] = value
    return _checked(text, before + _written(value, text, before) + after, expected)


def remove(text: str, path: KeyPath) -> str:
    """Take out the element or member at `path`, with one comma."""
    items, index = _siblings(text, path)
    item = items[index]
    if index > 0:
        start, end = items[index - 1].end, item.end
    elif len(items) > 1:
        start, end = item.start, items[1].start
    else:
        start, end = _value_start(text, path[:-1]) + 1, item.end
    gap = text[start : item.start] + text[item.end : end]

    expected = _parse(text)
    del _follow(expected, path[:-1])[path[-1]]
    return _checked(text, text[:start] + _kept_of(gap) + text[end:], expected)


def _kept_of(gap: str) -> str:
    """Nothing, unless there is a comment between the items. Then all but the comma."""
    if not _comments(gap):
        return ""
    comma = without_comments(gap).find(",")
    if comma < 0:
        return gap
    return gap[:comma] + gap[comma + 1 :]


def was_empty(text: str, path: KeyPath) -> bool:
    """Whether the array or object at `path` was there, empty, before `append` filled it.

    The layout is the only record of this. `append` puts a first item right against the bracket,
    while each array and object that it writes itself has white space there.
    """
    return text[_value_start(text, path) + 1] not in _SPACE


def _parse(text: str) -> Any:
    return json_input.parse(without_comments(text).removeprefix(_BOM))


def _follow(value: Any, path: KeyPath) -> Any:
    for key in path:
        value = value[key]
    return value


def _checked(original: str, edited: str, expected: object) -> str:
    if _parse(edited) != expected:
        raise ValueError("editing it would have changed something else")
    if _comments(edited) != _comments(original):
        raise ValueError("a comment inside gate-check's entry would be lost")
    return edited


def _value_start(text: str, path: KeyPath) -> int:
    if not path:
        return len(text) - len(without_comments(text).lstrip(_BOM + _SPACE))
    items, index = _siblings(text, path)
    return items[index].value_start


def _siblings(text: str, path: KeyPath) -> tuple[list[_Item], int]:
    """The items of the array or object that holds `path`, and which of them it is."""
    items = _items(text, _value_start(text, path[:-1]))
    keys = [item.key for item in items]
    return items, keys.index(path[-1])


def _items(text: str, opening: int) -> list[_Item]:
    """The items of the array or object whose bracket is at `opening`."""
    text = without_comments(text)
    decoder = json.JSONDecoder()
    items: list[_Item] = []
    at = _skip(text, opening + 1, _SPACE)
    while text[at] not in "]}":
        start = at
        key: str | int = len(items)
        if text[opening] == "{":
            key, key_end = decoder.raw_decode(text, start)
            at = _skip(text, key_end, _SPACE + ":")
        _, end = decoder.raw_decode(text, at)
        items.append(_Item(key, start, at, end))
        at = _skip(text, end, _SPACE + ",")
    return items


def _skip(text: str, at: int, characters: str) -> int:
    while text[at] in characters:
        at += 1
    return at


def _space_before(text: str, at: int) -> str:
    return text[len(text[:at].rstrip(_SPACE)) : at]


def _written(value: object, document: str, before: str) -> str:
    """`value` in the document's indent and line ends, to follow the text `before`."""
    is_multiline = "\n" in document.strip(_SPACE)
    is_empty = not _parse(document)
    if is_multiline or is_empty:
        first_indent = re.search(r'\n([ \t]+)"', document)
        indent = first_indent[1] if first_indent else "  "
        line = before.rpartition("\n")[2]
        margin = line.removesuffix(line.lstrip(" \t"))
        line_end = "\r\n" if "\r\n" in document else "\n"
        line_break = line_end + margin
    else:
        # All on one line, but with the space inside each bracket that `was_empty` looks for.
        indent = ""
        line_break = " "
    written = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", line_break)
    # A path that is not UTF-8 holds lone surrogates, which JSON can only spell as escapes.
    return written.encode("utf-8", "backslashreplace").decode()
