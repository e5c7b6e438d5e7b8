"""The one glob dialect, for `INPUTS:`, `PROTECT:` and `OWNS:`: git's, with braces and `!`."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import takewhile

_MOST_ALTERNATIVES = 256
_WILDCARD = re.compile(r"[*?\[]")


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside braces."""
    return re.split(r",(?![^{},]*+(?:,[^{},]*+){0,64}\})", text)


def inclusions(globs: Iterable[str]) -> list[str]:
    return [glob for glob in globs if not glob.startswith("!")]


def exclusions(globs: Iterable[str]) -> list[str]:
    """Without their `!`."""
    return [glob[1:] for glob in globs if glob.startswith("!")]


def normalised(glob: str) -> str:
    """Without `./`, and with no doubled or trailing slash."""
    return "/".join(segment for segment in glob.split("/") if segment not in ("", "."))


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
    return tuple(takewhile(set("*?[{").isdisjoint, glob.split("/")))


def may_overlap(first: str, second: str) -> bool:
    """unlazy's cautious rule: globs are disjoint only if two segments differ before any wildcard."""
    segments = zip(plain_start(first), plain_start(second), strict=False)
    return all(ours == theirs for ours, theirs in segments)


def expand_braces(glob: str) -> list[str]:
    """`*.{js,ts}` is `*.js` and `*.ts`."""
    done: list[str] = []
    waiting = [glob]
    while waiting:
        current = waiting.pop()
        if found := re.search(r"\{([^{},]*,[^{}]*)\}", current):
            waiting += [
                current[: found.start()] + part + current[found.end() :]
                for part in found[1].split(",")[::-1]
            ]
        else:
            done.append(current)
        if len(done) + len(waiting) > _MOST_ALTERNATIVES:
            raise ValueError(f"has over {_MOST_ALTERNATIVES} alternatives")
    return done


def split(glob: str) -> tuple[str, str]:
    """The leading segments that hold no wildcard, and the rest. A lone wildcard name matches at any depth."""
    segments = [segment for segment in glob.split("/") if segment not in ("", ".")]
    wild = next(
        (index for index, segment in enumerate(segments) if _WILDCARD.search(segment)),
        len(segments),
    )
    if "/" not in glob.rstrip("/") and wild < len(segments):
        segments.insert(0, "**")
    return "/".join(segments[:wild]), "/".join(segments[wild:])


def under(paths: list[str], prefix: str) -> list[str]:
    """The path `prefix` itself and everything inside it."""
    if not prefix:
        return paths
    at = bisect_left(paths, prefix)
    itself = paths[at : at + 1] if paths[at : at + 1] == [prefix] else []
    return (
        itself + paths[bisect_left(paths, prefix + "/") : bisect_left(paths, prefix + "0")]
    )  # "0" follows "/"


def matching(paths: list[str], prefix: str, rest: str) -> list[str]:
    """The paths that a split glob names. Naming a folder names all that is in it."""
    candidates = under(paths, prefix)
    if rest in ("", "**"):
        return candidates
    start, matches = len(prefix) + bool(prefix), _matcher(rest)
    return [path for path in candidates if matches(path, start)]


@cache
def _matcher(glob: str) -> Callable[[str, int], object]:
    runs = [
        "".join(_segment(segment) for segment in run.split("/") if segment)
        for run in _between_double_stars(glob)
    ]
    return re.compile(_joined(runs, r"(?:[^/]+/)*"), re.DOTALL).match


def _between_double_stars(glob: str) -> list[str]:
    return re.split(r"(?<![^/])\*\*(?![^/])", glob)


def _segment(segment: str) -> str:
    runs = [""]
    for token in re.findall(r"\[[!^]?\]?[^\]]*\]|.", segment, re.DOTALL):
        if token == "*":
            runs.append("")
        else:
            runs[-1] += (
                "[^/]"
                if token == "?"
                else _character_class(token)
                if len(token) > 2
                else re.escape(token)
            )
    return _joined(runs, "[^/]*") + r"(?:/|\Z)"


def _joined(runs: list[str], gap: str) -> str:
    """Atomic groups keep a glob with many stars from backtracking without end."""
    first, *rest = runs
    return (
        first
        + "".join(f"(?>{gap}?{run})" for run in rest[:-1])
        + "".join(gap + run for run in rest[-1:])
    )


def _character_class(token: str) -> str:
    """A class also matches its own spelling, as in `app/[id]/page.tsx`."""
    negated = token[1] in "!^"
    ranges = re.findall(r"(.)(?:-(.))?", token[1 + negated : -1], re.DOTALL)
    members = "".join(f"{re.escape(low)}-{re.escape(max(high, low))}" for low, high in ranges)
    return (
        f"(?:{re.escape(token)}|(?!/)[{'^' * negated}{members}])" if members else re.escape(token)
    )
