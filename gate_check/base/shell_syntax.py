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


def simple_commands(check: str) -> list[list[str]]:
    """The unquoted words of each command, those in brackets too. Comments are left out."""
    found: list[list[str]] = [[]]
    pieces: list[str] = []
    for token in _TOKEN.finditer(check + "\n"):
        text = token[0]
        is_operator = bool(token[1]) and text not in "{}"
        if is_operator or text.isspace():
            word = "".join(pieces)
            if pieces and word not in ("{", "}"):
                found[-1].append(word)
            pieces = []
            if is_operator:
                found.append([])
        elif pieces or not text.startswith("#"):
            pieces.append(_unquoted(text))
    return [words for words in found if words]


def _unquoted(token: str) -> str:
    if len(token) < 2:
        return token
    if token[0] == "'":
        return token[1:-1]
    if token[0] == '"':
        return re.sub(r'\\([\\"$`])', r"\1", token[1:-1])
    if token == "\\\n":
        return ""
    if token[0] == "\\" and not token[1].isalnum():  # before a letter, it is in a Windows path
        return token[1]
    return token
