"""Rewriting a regex's classes, so that regress ignores case as JavaScript does.

When it ignores case, regress lets a class that holds the long s or the Kelvin sign match `s` and
`k`. Few classes name those two, but `\\W` and wide ranges hold them, so they are cut out.
"""

import re

_LOOKALIKES = (0x017F, 0x212A)
# It starts and ends with a class escape, so that a hyphen beside it means what it did beside `\W`.
_NOT_WORD = r"\s\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\u017e\u0180-\u2129\u212b-" + "\U0010ffff\\s"
_ESCAPE_OR_CLASS = r"(?s)\\.|(?P<opening>\[\^?)(?P<members>(?:\\.|[^\\\]])*)\]"
_MEMBER = r"\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\c[a-zA-Z]|\\."
_MEMBER_OR_RANGE = rf"(?s)(?P<low>{_MEMBER}|.)(?:-(?P<high>{_MEMBER}|.))?"


def corrected(pattern: str, flags: str) -> str:
    """The pattern to give to regress."""
    if "i" not in flags and not re.search(r"\(\?[ms]*i", pattern):
        return pattern
    if "v" in flags:  # classes can be nested
        return re.sub(r"(?s)\\.", _not_word_as_class, pattern)

    def corrected_class(match: re.Match[str]) -> str:
        if not match["opening"]:
            return match[0]
        members = []
        for member in re.finditer(_MEMBER_OR_RANGE, match["members"]):
            members.append(_corrected_member(member["low"], member["high"], flags))
        return match["opening"] + "".join(members) + "]"

    return re.sub(_ESCAPE_OR_CLASS, corrected_class, pattern)


def _not_word_as_class(escape: re.Match[str]) -> str:
    if escape[0] == r"\W":
        return f"[{_NOT_WORD}]"
    return escape[0]


def _corrected_member(low: str, high: str | None, flags: str) -> str:
    """One member of a class, or the range from `low` to `high`."""
    if low == r"\W":
        low = _NOT_WORD
    if high is None:
        return low
    if high == r"\W":
        high = _NOT_WORD

    first = _code_point(low)
    last = _code_point(high)
    gaps = ""
    # With the u flag, JavaScript too lets such a range match `s` and `k`.
    if first is not None and last is not None and "u" not in flags:
        for lookalike in _LOOKALIKES:
            if first < lookalike < last:
                gaps += rf"\u{lookalike - 1:04x}\u{lookalike + 1:04x}-"
    return f"{low}-{gaps}{high}"


def _code_point(member: str) -> int | None:
    """None for anything but a character or its hexadecimal escape."""
    if len(member) == 1:
        return ord(member)
    if len(member) > 2 and member[1] in "ux":
        return int(member[2:], 16)
    return None
