"""What Markdown makes of a line's characters: which are markup, and how to keep text from it."""

import re

from gate_check.base.text import backticks_around, words_of
from gate_check.ledger import lists, syntax
from gate_check.ledger.keys import Form, Key

_ENTITY = r"&#?\w{1,32};"
# An underscore inside a word is no markup. Formatters also shrink tabs and runs of spaces.
_MARKUP = rf"[\\`*\[\]<]|~~|{_ENTITY}|(?<![^\W_])_|_(?![^\W_])|  |[^\S ]"
_ESCAPE_OR_SPAN = r"\\.|(?<!`)(?P<ticks>`{1,9}+)(?!`)(?P<code>.{1,1000}?)(?<!`)(?P=ticks)(?!`)"
_BEFORE_PUNCTUATION = r"\\(?=[!-/:-@\[-`{-~])"
_LOOSE_UNDERSCORES = r"__++|(?<![^\W_])_|_(?![^\W_])"


def has_markup(text: str) -> bool:
    """False for text that no formatter changes, and that pairs up with nothing around it."""
    return bool(re.search(_MARKUP, text))


def code_span(text: str) -> str:
    ticks = backticks_around(text, 1)
    if "`" in text or _is_padded(text):
        return f"{ticks} {text} {ticks}"
    return f"{ticks}{text}{ticks}"


def span_content(text: str) -> str:
    """Undo `code_span`, with whichever backticks a formatter has chosen. Other text is returned."""
    match = re.fullmatch(r"(`++)(.*[^`])\1", text)
    if not match:
        return text
    if _is_padded(match[2]):
        return match[2][1:-1]
    return match[2]


def _is_padded(code: str) -> bool:
    """Markdown takes one space off each end of such a span."""
    return code.startswith(" ") and code.endswith(" ") and not code.isspace()


def fewest_backticks(text: str) -> str:
    """The shortest run that can enclose the text, which is the one that Prettier writes."""
    taken = set(re.findall("`+", text))
    ticks = "`"
    while ticks in taken:
        ticks += "`"
    return ticks


def in_code_spans(key: Key, value: str) -> str | None:
    """A value of one line, in code spans that are read back as it. None if there are none."""
    if not value or "\n" in value:
        return None
    if key.form is Form.LIST:
        return _list_in_code_spans(key, value)
    # A span that holds a longer run than its own is not read as one.
    if fewest_backticks(value) in value:
        return None
    return code_span(value)


def _list_in_code_spans(key: Key, value: str) -> str | None:
    """One span for the whole list, or else one for each item that has none."""
    if "`" not in value and _list_meaning(key, code_span(value)) == _list_meaning(key, value):
        return code_span(value)
    pieces = []
    for piece in lists.split(value, has_braces=True):
        if re.search('[`"“]', piece):
            pieces.append(piece)
        else:
            pieces.append(code_span(piece))
    written = ", ".join(pieces)
    if syntax.without_code_span(value) != value:
        return None
    if _list_meaning(key, written) != _list_meaning(key, value):
        return None
    return written


def _list_meaning(key: Key, value: str) -> list[list[str]]:
    """The items of a list, and the pieces of which its term is made."""
    pieces = lists.pieces(value, has_braces=key.name in lists.TERMS_WITH_BRACES)
    return [lists.items(value, has_braces=True), pieces]


def key_lines(key: Key, value: str) -> list[str]:
    """`KEY: value` in a form that formatters leave alone: a code span, or else a fence."""
    if key.form in (Form.EXACT, Form.LIST):
        spans = in_code_spans(key, value)
        if spans:
            return [f"{key.name}: {spans}"]
    if "\n" in value or (value and key.form is Form.EXACT):
        return fenced(key, value)
    return [f"{key.name}: {value}".rstrip()]


def fenced(key: Key, value: str) -> list[str]:
    fence = backticks_around(value, 3)
    return [f"{key.name}:", fence, *value.split("\n"), fence]


def wording(prose: str) -> str:
    """Prose in one spelling, whichever escapes and marks of emphasis a formatter has given it."""
    prose = words_of(prose)
    if not has_markup(prose):
        return prose
    parts = []
    done = 0
    for match in re.finditer(_ESCAPE_OR_SPAN, prose):
        if match["ticks"]:
            parts.append(_text_wording(prose[done : match.start()]))
            parts.append(code_span(match["code"].strip()))
            done = match.end()
    parts.append(_text_wording(prose[done:]))
    return words_of("".join(parts))


def _text_wording(text: str) -> str:
    text = re.sub(_BEFORE_PUNCTUATION, "", text)
    if "&" in text:
        import html  # slow to import, and seldom needed

        text = re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), text)
    return re.sub(_LOOSE_UNDERSCORES, lambda run: "*" * len(run[0]), text)
