"""Where the sentences of a paragraph begin, in any script."""

import re
import unicodedata

_CLOSERS = r"[\"'’”)\]*_」』）】]{0,4}"
_SPACED_STOPS = ".!?…؟۔।॥։።"
_UNSPACED_STOPS = "。！？｡；"
ENDS_A_SENTENCE = rf"[{_SPACED_STOPS}{_UNSPACED_STOPS}]{_CLOSERS}$"
_WIDE = "[\u3040-\u30ff\u3400-\u9fff]"
_BREAK = (
    rf"[{_SPACED_STOPS}]{_CLOSERS}\s+"
    rf"|(?:[{_UNSPACED_STOPS}]|(?<={_WIDE})[!?．](?={_WIDE})){_CLOSERS}\s*"
)
# A stop inside one of these ends no sentence of the request. They are bounded to stay quick.
_ENCLOSED = (
    r"`[^`]{1,400}`|\([^()]{1,400}\)|(?<!\w)\"[^\"]{1,400}\"|“[^“”]{1,400}”"
    r"|「[^「」]{1,400}」|（[^（）]{1,400}）|(?<!\w)'[^'\n]{1,200}'(?!\w)"
)
_ABBREVIATION = (
    r"(?i)(?:^|[^\w./-])(?:(?![ap]\.m$)(?:[a-z]\.){1,3}[a-z]|eg|ie|vs|cf|viz|approx|incl|excl|esp|resp"
    r"|mr|mrs|(?-i:Ms)|dr|prof|st|fig|bzw|ggf|ca)$"
)
# These may also end a sentence, which a capital then shows.
_MAYBE_AN_ABBREVIATION = r"(?i)(?:\b(?:etc|al|inc|ltd|min|max|sec|no|ver|misc|[ap]\.m)|\.\.)$"
_NUMBER_IN_A_LINE = (
    r"(?:^|(?<=\s))\(?(\d{1,2}|[a-z](?=\)))[.)]\s+(?=\D)"
    r"|(?<!\d)（?(\d{1,2})[、）](?=\D)|([①-⑳])"
)


def starts(paragraph: str) -> list[int]:
    """The offsets, from 0."""
    enclosed = _enclosed(paragraph)
    numbers = _numbered_in_line(paragraph, enclosed)
    found = {number.start() for number in numbers[1:]}
    after_numbers = {number.end() for number in numbers}
    for match in re.finditer(_BREAK, paragraph):
        start = match.end()
        if start not in enclosed and start not in after_numbers and _is_a_break(paragraph, match):
            found.add(start)
    return [0, *sorted(found)]


def starts_of_items(item: str) -> list[int]:
    """A list item is one requirement, unless the rest of its list follows on the same line."""
    return [0, *(number.start() for number in _numbered_in_line(item, _enclosed(item))[1:])]


def _enclosed(text: str) -> set[int]:
    offsets: set[int] = set()
    for match in re.finditer(_ENCLOSED, text):
        offsets.update(range(match.start() + 1, match.end()))
    return offsets


def _position(mark: str) -> int:
    if mark.isalpha():
        return ord(mark) - ord("a") + 1
    return int(unicodedata.normalize("NFKC", mark))


def _numbered_in_line(paragraph: str, enclosed: set[int]) -> list[re.Match[str]]:
    """The numbers of a list that was typed on one line, as in `do this: 1. a 2. b`."""
    numbers: list[re.Match[str]] = []
    for match in re.finditer(_NUMBER_IN_A_LINE, paragraph):
        if (
            _position(match[1] or match[2] or match[3]) == len(numbers) + 1
            and match.start() not in enclosed
        ):
            numbers.append(match)
    if len(numbers) < 2:
        return []
    return numbers


def _is_a_break(paragraph: str, stop: re.Match[str]) -> bool:
    before = paragraph[max(stop.start() - 20, 0) : stop.start()]
    after = paragraph[stop.end() : stop.end() + 8]
    if not any(map(str.isalnum, after)) or after[0] in _SPACED_STOPS + _UNSPACED_STOPS + ",;、，":
        return False
    if before.endswith(" "):
        return stop[0][0] != "."  # `pip install . and ...` names a folder
    if stop[0].rstrip()[-1] in "\"'’”)」』）】":
        return not after[0].islower() and stop[0].rstrip()[-1] not in "」』）】"
    if stop[0][0] != ".":
        return True
    if re.search(_ABBREVIATION, before):
        return False
    return after[0].isupper() or not re.search(_MAYBE_AN_ABBREVIATION, before)
