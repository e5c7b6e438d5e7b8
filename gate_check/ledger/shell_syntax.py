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
