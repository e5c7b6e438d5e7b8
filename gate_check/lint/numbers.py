"""Telling a number that a title claims from one that only names something."""

import re

_NUMBER = r"(?<![\w.#])(?<![A-Za-z]-)\d++(?:[.,-]\d++)*+(?:\.x\b)?"
_DATE = r"\d{4}-\d\d-\d\d"
_SURELY_A_VERSION = r"\d+\.\d+\.\d.*|.*\.x"
_NAMES_WHAT_FOLLOWS = (
    r"(?i)\b(?:version|release|python|node(?:\.?js)?|java|jdk|php|ruby|react|vue|angular|django"
    r"|rails|postgres(?:ql)?|mysql|ios|android|macos|windows|ubuntu|debian|rfc|iso|http)[ /]$"
)
# A capitalised word that is not `All`, a verb such as `Handles`, or an adverb such as `Only`.
_PROPER_NAME = r"\b(?!All )[A-Z][A-Za-z]*+(?<!s)(?<!ly) $"
_PLURAL = r" [a-z]+s\b"
_COMPARES = (
    r"(?i)(?:\b(?:under|over|below|above|least|most|than|within|is|are|of|reaches|exceeds|averages)"
    r"|[<>=≤≥$€£~]) ?$"
)
_UNIT = (
    r"(?i) ?(?:[%×]|(?:x|[mµun]?s|secs?|seconds?|min|minutes?|h|hours?|days?|[kmgt]i?b|bytes|px"
    r"|r?em|fps|[rq]ps|k|m|times|percent|points|stars)\b)"
)


def states_a_quantity(title: str) -> bool:
    """Whether a title holds a number that is no version, date or part of a name."""
    for match in re.finditer(_NUMBER, title):
        before = title[max(match.start() - 20, 0) : match.start()]
        after = title[match.end() : match.end() + 20]
        if _is_quantity(before, match[0], after):
            return True
    return False


def _is_quantity(before: str, number: str, after: str) -> bool:
    if re.fullmatch(f"{_DATE}|{_SURELY_A_VERSION}", number):
        return False
    if re.match(_UNIT, after):
        return True
    if re.search(_NAMES_WHAT_FOLLOWS, before):
        return False
    if re.search(_COMPARES, before):
        return True
    if len(number) <= 2 and re.search(_PROPER_NAME, before) and not re.match(_PLURAL, after):
        return False  # a version, as in `Vite 5 migration`
    return "." not in number
