"""Other people's text, made safe to show or store."""

import os
import re
from collections.abc import Iterable
from functools import cache

# Python calls these printable, but they draw nothing.
_BLANK_GLYPHS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0")
_ESCAPE_SEQUENCE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
_SECRET_NAME = r"(?i:token|secret|passw(?:or)?d|passphrase|credential|api[_-]?key|access[_-]?key|private[_-]?key)"
_SECRET = (
    rf"(?P<name>{_SECRET_NAME}(?:[_-]\w{{1,20}})?[\"']?\s{{0,3}}[=:]\s{{0,3}}[\"']?"
    r"|_PASS=|--(?:password|token|secret) |(?i:\bbearer )|Authorization: Basic )"
    r"[^\s\"',;&]{4,}"
    r"|(?P<user>://[^\s:/@]{0,80}:)[^\s@/]+(?=@)"
    r"|\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|npm_|hf_|AKIA|ASIA|AIza|eyJ)[\w.-]{16,}"
)
_ANYONES_HOME = r"(?<![\w.])/(?:home|Users)/[^/\s\"':;]+|(?i:[a-z]:[\\/]+Users[\\/]+[^\\/\s\"';]+)"


def visible(text: str) -> str:
    """One line in which control and invisible characters are spelt out."""
    if text.isprintable() and _BLANK_GLYPHS.isdisjoint(text):
        return text
    return "".join(
        c if c.isprintable() and c not in _BLANK_GLYPHS else ascii(c)[1:-1] for c in text
    )


def one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def without_colour(text: str) -> str:
    return re.sub(_ESCAPE_SEQUENCE, "", text) if "\x1b" in text else text


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def plural(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def join_limited(items: Iterable[str], limit: int = 5) -> str:
    listed = list(items)
    more = f", +{len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more


def backticks_around(text: str, shortest: int) -> str:
    """A run of backticks that nothing in `text` can close: 1 or more for a span, 3 for a fence."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(longest + 1, shortest)


def mask_secrets(text: str) -> str:
    for value in _secret_values():
        text = text.replace(value, "***")
    return re.sub(_SECRET, lambda found: (found["name"] or found["user"] or "") + "***", text)


def mask(text: str) -> str:
    """For text that may be committed or published: no secret and no home folder."""
    return re.sub(_homes(), "~", mask_secrets(text))


@cache
def _secret_values() -> list[str]:
    named = rf"{_SECRET_NAME}|(?:^|_)(?:KEY|PASS|PAT|AUTH|DSN)$"
    values = (
        line
        for name, value in os.environ.items()
        if re.search(named, name)
        for line in value.split("\n")
    )
    return sorted((value for value in values if len(value) >= 6), key=len, reverse=True)


@cache
def _homes() -> str:
    home = os.path.expanduser("~")
    own = {
        spelling.rstrip("/\\")
        for spelling in (home, os.path.realpath(home), home.replace("\\", "/"))
    }
    patterns = [
        rf"{re.escape(path)}(?![\w-])"
        for path in sorted(own, key=len, reverse=True)
        if len(path) > 2
    ]
    return "|".join([*patterns, _ANYONES_HOME])
