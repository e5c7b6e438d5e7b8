"""The one glob dialect, for `INPUTS:`, `PROTECT:` and `OWNS:`: git's, with braces and `!`."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile

_MOST_ALTERNATIVES = 256
_WILDCARDS = frozenset("*?[")
_SPECIAL_CHARACTERS = _WILDCARDS | {"{"}


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside braces. A brace that is never closed is only text."""
    commas: list[int] = []
    opened: list[int] = []  # for each open brace, how many commas came before it
    for mark in re.finditer("[{},]", text):
        if mark[0] == ",":
            commas.append(mark.start())
        elif mark[0] == "{":
            opened.append(len(commas))
        elif opened:
            del commas[opened.pop() :]
    starts = [0, *(comma + 1 for comma in commas)]
    return [text[start:stop] for start, stop in zip(starts, [*commas, len(text)], strict=True)]


def inclusions(globs: Iterable[str]) -> list[str]:
    return [glob for glob in globs if not glob.startswith("!")]


def exclusions(globs: Iterable[str]) -> list[str]:
    """The globs that start with `!`, without it."""
    return [glob[1:] for glob in globs if glob.startswith("!")]


def normalised(glob: str) -> str:
    """The glob without `./`, and with no doubled or trailing slash."""
    return "/".join(_segments(glob))


def _segments(glob: str) -> list[str]:
    return [segment for segment in glob.split("/") if segment not in ("", ".")]


def select(paths: Iterable[str], globs: Sequence[str]) -> set[str]:
    """The paths that a list of globs names. With no inclusion, it starts from all of them."""
    ordered = sorted(paths)
    included = _matching_any(ordered, inclusions(globs) or ["**"])
    return included - _matching_any(ordered, exclusions(globs))


def _matching_any(paths: list[str], globs: list[str]) -> set[str]:
    matched: set[str] = set()
    for glob in globs:
        for alternative in expand_braces(glob):
            matched.update(matching(paths, *split(alternative)))
    return matched


def plain_start(glob: str) -> tuple[str, ...]:
    """The segments before the first that holds a wildcard or a brace."""
    return tuple(takewhile(_SPECIAL_CHARACTERS.isdisjoint, glob.split("/")))


def may_overlap(first: str, second: str) -> bool:
    """Whether two globs could name the same path.

    By unlazy's cautious rule, they cannot only if two segments differ before any wildcard.
    """
    segments = zip(plain_start(first), plain_start(second), strict=False)
    return all(ours == theirs for ours, theirs in segments)


def expand_braces(glob: str) -> list[str]:
    """`*.{js,ts}` is `*.js` and `*.ts`. Raises ValueError for too many alternatives."""
    expanded: list[str] = []
    waiting = [glob]
    while waiting:
        current = waiting.pop()
        braces = re.search(r"\{([^{},]*,[^{}]*)\}", current)
        if braces:
            before = current[: braces.start()]
            after = current[braces.end() :]
            # Reversed, so that the first choice is the next to be taken.
            for choice in reversed(braces[1].split(",")):
                waiting.append(before + choice.strip() + after)
        else:
            expanded.append(current)
        if len(expanded) + len(waiting) > _MOST_ALTERNATIVES:
            raise ValueError(f"has over {_MOST_ALTERNATIVES} alternatives")
    return expanded


def split(glob: str) -> tuple[str, str]:
    """The leading segments that hold no wildcard, and the rest.

    A glob with a wildcard and no folder, such as `*.py`, matches at any depth.
    """
    segments = _segments(glob)
    prefix = list(takewhile(_WILDCARDS.isdisjoint, segments))
    rest = segments[len(prefix) :]
    if rest and "/" not in glob.rstrip("/"):
        rest.insert(0, "**")
    return "/".join(prefix), "/".join(rest)


def under(paths: list[str], prefix: str) -> list[str]:
    """Of some sorted paths, `prefix` itself and everything inside it."""
    if not prefix:
        return paths
    start = bisect_left(paths, prefix + "/")
    end = bisect_left(paths, prefix + "0")  # "0" is the character after "/"
    inside = paths[start:end]
    position = bisect_left(paths, prefix)
    if position < len(paths) and paths[position] == prefix:
        inside.insert(0, prefix)
    return inside


def matching(paths: list[str], prefix: str, rest: str) -> list[str]:
    """Of some sorted paths, those that a split glob names. A folder names all that is in it."""
    candidates = under(paths, prefix)
    if rest in ("", "**"):
        return candidates
    # Most paths lack the glob's longest plain text, which is far quicker to see.
    plain_text = max(re.split("[*?/]", rest.partition("[")[0]), key=len)
    candidates = [path for path in candidates if plain_text in path]
    if not candidates:
        return []
    start = len(prefix) + 1 if prefix else 0
    matches = _matcher(rest)
    return [path for path in candidates if matches(path, start)]


@lru_cache(maxsize=4096)
def _matcher(glob: str) -> Callable[[str, int], object]:
    """A function that matches a glob against a path, from an offset."""
    patterns = []
    for between_double_stars in re.split(r"(?<![^/])\*\*(?![^/])", glob):
        segments = [segment for segment in between_double_stars.split("/") if segment]
        patterns.append("".join(map(_segment_pattern, segments)))
    return re.compile(_join_with_gaps(patterns, gap=r"(?:[^/]+/)*"), re.DOTALL).match


def _segment_pattern(segment: str) -> str:
    between_stars = [""]
    # A token is a character class or one character.
    for token in re.findall(r"\[[!^]?\]?[^\]]*\]|.", segment, re.DOTALL):
        if token == "*":
            between_stars.append("")
        elif token == "?":
            between_stars[-1] += "[^/]"
        elif len(token) > 2:
            between_stars[-1] += _class_pattern(token)
        else:
            between_stars[-1] += re.escape(token)
    return _join_with_gaps(between_stars, gap="[^/]*") + r"(?:/|\Z)"


def _join_with_gaps(patterns: list[str], gap: str) -> str:
    """Join regexes with `gap`, a regex that ends in `*`.

    Each gap but the last is lazy and atomic, so that a glob with many stars does not backtrack
    without end.
    """
    if len(patterns) == 1:
        return patterns[0]
    first, *middle, last = patterns
    return first + "".join(f"(?>{gap}?{pattern})" for pattern in middle) + gap + last


def _class_pattern(token: str) -> str:
    """The regex for a character class. It also matches the class's own text, as in `app/[id]/`."""
    inside = token[1:-1]
    negation = ""
    if inside[0] in "!^":
        negation = "^"
        inside = inside[1:]
    ranges = re.findall(r"(.)(?:-(.))?", inside, re.DOTALL)
    members = "".join(f"{re.escape(low)}-{re.escape(max(high, low))}" for low, high in ranges)
    if not members:
        return re.escape(token)
    return f"(?:{re.escape(token)}|(?!/)[{negation}{members}])"
