"""Which names a hook may pass to an agent.

An agent takes a hook's words as orders, and a stranger can name a file, a folder, a scope or a
gate. So a name is passed on only if it is too short to be a sentence.
"""

import os
import re
from pathlib import Path

WITHHELD = "<long name>"
_LONGEST = 48
_MOST_WORDS = 3
_MOST_LETTERS = 24
_OUR_WORDS = r"(?i)^(?:leaf|node)-(?=\d)|\.md$"
_SEPARATORS = r"([/\\:])"
# In Chinese and Japanese, which have no spaces, two characters are counted as a word.
_WORD = r"[\u2e80-\U0010ffff]{1,2}|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z\u2e80-\U0010ffff]+"


def is_plain(text: str) -> bool:
    """For a name, a path or a qualified id."""
    return redacted(text) == text


def redacted(text: str) -> str:
    """A path or a qualified id, without the names in it that could be sentences."""
    pieces = re.split(_SEPARATORS, text)
    for index in range(0, len(pieces), 2):
        if not _is_plain_name(pieces[index]):
            pieces[index] = WITHHELD
    return "".join(pieces)


def _is_plain_name(name: str) -> bool:
    if len(name) > _LONGEST or not re.fullmatch(r"[\w .+@~-]*", name):
        return False
    words = re.findall(_WORD, re.sub(_OUR_WORDS, "", name))
    return len(words) <= _MOST_WORDS and sum(map(len, words)) <= _MOST_LETTERS


def path_for(path: Path, agents_folder: Path) -> str | None:
    """A plain way to name a path in a command that runs in `agents_folder`, if there is one."""
    if is_plain(str(path)):
        return str(path)
    try:
        relative = os.path.relpath(path, agents_folder)
    except ValueError:  # it is on another drive
        return None
    if is_plain(relative) and not relative.startswith("-"):
        return relative
    return None
