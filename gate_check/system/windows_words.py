"""One command line that Git Bash, cmd.exe and PowerShell all read as the same words.

We cannot know which of them a remedy will be pasted into. Where they cannot agree, Git Bash wins,
and the others get a wrong word rather than a second command.
"""

import re
import sys

_LONGEST_PATH = 32768
_ABSOLUTE_PATH = r"[A-Za-z]:\\|\\\\"
_PLAIN = r"[\w./:+-][\w./:+~-]*"
# Git Bash or PowerShell acts on these even between double quotes. cmd.exe knows no single quotes.
_NEEDS_SINGLE_QUOTES = "[$`!\u201c\u201d\u201e]+"


def line(words: list[str]) -> str:
    program, *arguments = words
    return " ".join(_quoted(word) for word in [_without_need_of_quotes(program), *arguments])


def _without_need_of_quotes(program: str) -> str:
    """To PowerShell, a quoted word is no program. Most folders also have a name like `PROGRA~1`.

    Quotes inside the word would not do: through cmd.exe, a venv's `python.exe` misreads them.
    """
    if _is_plain(program) or not re.match(_ABSOLUTE_PATH, program):
        return program
    folder, _, name = program.rpartition("\\")
    short = f"{_short_path(folder)}\\{name}"
    if _is_plain(short):
        return short
    return program


def _short_path(path: str) -> str:
    if sys.platform == "win32":
        import ctypes

        buffer = ctypes.create_unicode_buffer(_LONGEST_PATH)
        if ctypes.windll.kernel32.GetShortPathNameW(path, buffer, len(buffer)):
            return buffer.value
    return path


def _is_plain(word: str) -> bool:
    return bool(re.fullmatch(_PLAIN, _with_slashes(word)))


def _with_slashes(word: str) -> str:
    """Git Bash removes a bare backslash, and halves a pair even between quotes."""
    if re.match(_ABSOLUTE_PATH, word):
        return word.replace("\\", "/")
    return word


def _quoted(word: str) -> str:
    word = _with_slashes(word)
    if _is_plain(word):
        return word
    if re.search(_NEEDS_SINGLE_QUOTES, word):
        return _quoted_after_its_start(word)
    return _in_double_quotes(word)


def _quoted_after_its_start(word: str) -> str:
    """To PowerShell, a word that starts with a quote ends at the next one."""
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
