"""One command line that Git Bash, cmd.exe and PowerShell all read as the same words.

We cannot know which of them a remedy will be pasted into. Where they cannot agree, Git Bash wins,
and the others get a wrong word rather than a second command.
"""

import re

_ABSOLUTE_PATH = r"[A-Za-z]:\\|\\\\"
_PLAIN = r"[\w./:+-][\w./:+~-]*"
# Git Bash or PowerShell acts on these even between double quotes. cmd.exe knows no single quotes.
_NEEDS_SINGLE_QUOTES = "[$`!\u201c\u201d\u201e]+"


def line(words: list[str]) -> str:
    program, *arguments = map(_with_slashes, words)
    return " ".join([_quoted_after_its_start(program), *map(_argument, arguments)])


def _with_slashes(word: str) -> str:
    """Git Bash removes a bare backslash, and halves a pair even between quotes."""
    if re.match(_ABSOLUTE_PATH, word):
        return word.replace("\\", "/")
    return word


def _argument(word: str) -> str:
    if re.fullmatch(_PLAIN, word):
        return word
    if re.search(_NEEDS_SINGLE_QUOTES, word):
        return _quoted_after_its_start(word)
    return _in_double_quotes(word)


def _quoted_after_its_start(word: str) -> str:
    """To PowerShell, a word that starts with a quote is no program, and ends at the next quote."""
    if re.fullmatch(_PLAIN, word):
        return word
    start = re.match(r"[A-Za-z]:/|/?\w*", word)
    quoted = start[0] if start else ""
    for piece in re.split(f"({_NEEDS_SINGLE_QUOTES})", word[len(quoted) :]):
        if re.fullmatch(_NEEDS_SINGLE_QUOTES, piece):
            quoted += f"'{piece}'"
        elif piece:
            quoted += _in_double_quotes(piece)
    return quoted


def _in_double_quotes(text: str) -> str:
    # A backslash would escape the quote that follows it.
    text = re.sub(r'(\\+)(?="|\Z)', r"\1\1", text)
    # With `\"`, cmd.exe and PowerShell would take the rest of the text to be outside the quotes.
    text = text.replace('"', '""')
    return f'"{text}"'
