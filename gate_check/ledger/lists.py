"""The items of a list key, which may be written as a sentence: `a.c` (new), and `b.c`.

Punctuation is read only around a name in backticks or quotes. Any other item is taken to the
letter, since `Node.js and npm.md` and `Acme Inc.` are names too.
"""

import re

from gate_check.base import globs
from gate_check.ledger import syntax

# The terms of these keys keep `{a,b}` in one piece.
TERMS_WITH_BRACES = ("PROTECT", "INPUTS")
_QUOTED = r'`[^`]++`|"[^"]++"|“[^“”]++”'
# A remark holds only words, so that leaving it out loses no path.
_REMARK = r" ++\((?!(?:and|plus|also)\b)[A-Za-z ,'-]++\)(?=[,;]|\.?$| and )"
_CONJUNCTION = r"(?:;| ++and| ++&) "
_NAME_AND_SEQUEL = rf"(?P<name>{_QUOTED})(?:{_REMARK})?(?P<after>{_CONJUNCTION})?"
_BEFORE_A_NAME = rf"(?<! )(?P<before>{_CONJUNCTION})(?=!?(?:{_QUOTED}))"
_SENTENCE_PART = f"{_NAME_AND_SEQUEL}|{_BEFORE_A_NAME}"
_QUOTED_ITEM = rf"(?<![^\s*_(])(?P<negation>!?)(?P<quoted>{_QUOTED})(?![^\s*_).;:])"
_FINAL_STOP = r'([`"”][*_)]*+)[.;]$'


def pieces(value: str, *, has_braces: bool) -> list[str]:
    """What stands between the commas, less the backticks of a piece that is one code span."""
    text = syntax.without_code_span(value)
    return [syntax.without_code_span(piece) for piece in split(text, has_braces=has_braces)]


def items(value: str, *, has_braces: bool) -> list[str]:
    """The names in a list, without the quotes, remarks and punctuation around them."""
    if not _has_quotes(value):
        return split(value, has_braces=has_braces)
    text = _without_final_stop(value)
    if syntax.without_code_span(text) != text:
        return pieces(text, has_braces=has_braces)
    names = []
    for piece in split(re.sub(_SENTENCE_PART, _with_comma, text), has_braces=has_braces):
        names += _names_in(piece)
    return names


def _has_quotes(text: str) -> bool:
    return any(mark in text for mark in '`"“')


def split(text: str, *, has_braces: bool) -> list[str]:
    """What stands between the commas, as it is written."""
    if has_braces:
        padded = globs.split_list(text)
    else:
        padded = text.split(",")
    stripped = [piece.strip(syntax.WHITE_SPACE) for piece in padded]
    return [piece for piece in stripped if piece]


def _with_comma(match: re.Match[str]) -> str:
    if match["before"]:
        return ", "
    if match["after"]:
        return f"{match['name']}, "
    return match["name"]


def _without_final_stop(text: str) -> str:
    return re.sub(_FINAL_STOP, r"\1", text)


def _names_in(piece: str) -> list[str]:
    if not _has_quotes(piece):
        return [piece]
    text = _without_final_stop(piece.removeprefix("and "))
    bare = syntax.without_code_span(text)
    if bare != text:
        return [bare]
    names = []
    for match in re.finditer(_QUOTED_ITEM, text):
        names.append(match["negation"] + match["quoted"][1:-1].strip())
    if not names:
        # A code span that holds a comma leaves one backtick on each of its ends.
        if text.count("`") == 1 and text != "`":
            return [text.strip("`")]
        return [text]
    has_other_words = re.search(r"[^\W_]", re.sub(_QUOTED_ITEM, "", text))
    if has_other_words:
        # They may be a name too. As an item that matches no file, they are reported.
        names.append(text)
    return names
