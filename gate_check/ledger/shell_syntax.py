"""A check's top-level commands and the operators between them. Lexical: no more of the shell is understood."""

import re
from typing import NamedTuple

_PIECE = re.compile(
    r"""'[^']*'|"(?:[^"\\]|\\.)*+"|`[^`]*`|(?<!\S)#[^\n]*|\\.|[<>]&|&>|(\|\||&&|\|&?|[;\n(){}])|.""",
    re.DOTALL,
)
_WRAPPER = re.compile(
    r"(?:!\s*|\w+=\S*\s+|(?:env|time|npx|exec|timeout \S+|(?:uv|poetry|pipenv) run|bundle exec)\s+)*+"
)


class Command(NamedTuple):
    before: str  # the operator that leads to it, if any
    text: str
    start: int
    stop: int

    @property
    def bare(self) -> str:
        """Without variables, wrappers and the program's folder."""
        words = self.text[len((_WRAPPER.match(self.text) or [""])[0]) :]
        return re.sub(r"^\S*[/\\]", "", words)

    @property
    def program(self) -> str:
        return self.bare.partition(" ")[0]


def commands(check: str) -> list[Command]:
    found, depth, start, before = [], 0, 0, ""
    for piece in _PIECE.finditer(check + "\n"):
        operator = piece[1] or ""
        depth = max(depth + (operator in ("(", "{")) - (operator in (")", "}")), 0)
        if operator and operator not in "(){}" and (depth == 0 or piece.end() > len(check)):
            raw = check[start : piece.start()]
            if (text := raw.strip()) and not text.startswith("#"):
                begin = start + raw.index(text)
                found.append(Command(before, text, begin, begin + len(text)))
                before = "|" if operator == "|&" else operator
            start = piece.end()
    return found


def stopping_at_failure(script: str) -> str:
    """`sh -e` carries on after a failing `a && b` or `! a`, so such a line is followed by a test of its status.

    That is done only up to the first compound command or here-document, where a line could mean anything.
    """
    ends, is_exempt = [], False
    for command in commands(script):
        if (
            re.match(r"(?:if|for|while|until|case|select)\b|set \+e", command.text)
            or "<<" in command.text
        ):
            break
        if command.before == "\n" and is_exempt:
            ends.append(script.rindex("\n", 0, command.start) + 1)
        is_exempt = (
            (is_exempt and command.before != "\n")
            or command.before == "&&"
            or command.text.startswith("!")
        )
    pieces = (script[start:stop] for start, stop in zip([0, *ends], [*ends, None], strict=True))
    return "case $? in 0) ;; *) exit ;; esac\n".join(pieces)
