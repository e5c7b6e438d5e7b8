"""A check's top-level commands and the operators between them.

This is only lexical: no more of the shell is understood.
"""

import re
from typing import NamedTuple

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*+"|`[^`]*`"""
_COMMENT = r"(?<!\S)#[^\n]*"
_REDIRECTION = r"[<>]&|&>"
_OPERATOR = r"\|\||&&|\|&?|[;\n(){}]"
_TOKEN = re.compile(rf"{_QUOTED}|{_COMMENT}|\\.|{_REDIRECTION}|({_OPERATOR})|.", re.DOTALL)
_WRAPPERS = re.compile(
    r"(?:!\s*|\w+=\S*\s+"
    r"|(?:env|time|npx|exec|timeout \S+|(?:uv|poetry|pipenv) run|bundle exec)\s+)*+"
)


class Command(NamedTuple):
    before: str  # the operator that leads to it, if any
    text: str
    start: int
    stop: int

    @property
    def bare(self) -> str:
        """The command without variables, wrappers and the program's folder."""
        words = _WRAPPERS.sub("", self.text, count=1)
        return re.sub(r"^\S*[/\\]", "", words)

    @property
    def program(self) -> str:
        return self.bare.partition(" ")[0]


def commands(check: str) -> list[Command]:
    """Split a check at its operators. Whatever is in brackets or braces stays one command."""
    top_level = []
    depth = 0
    start = 0
    before = ""
    for token in _TOKEN.finditer(check + "\n"):
        operator = token[1]
        is_last = token.end() > len(check)
        if operator in ("(", "{"):
            depth += 1
        elif operator in (")", "}"):
            depth = max(depth - 1, 0)
        elif operator and (depth == 0 or is_last):
            padded = check[start : token.start()]
            text = padded.strip()
            if text and not text.startswith("#"):
                text_start = start + padded.index(text)
                top_level.append(Command(before, text, text_start, text_start + len(text)))
                before = operator.replace("|&", "|")
            start = token.end()
    return top_level
