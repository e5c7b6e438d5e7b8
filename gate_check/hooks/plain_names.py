"""Which names a hook may pass to an agent.

An agent takes a hook's words as orders, and a stranger can name a file, a folder, a scope or a
gate. So a name is passed on only if it is short and holds no white space.
"""

import os
import re
from pathlib import Path

WITHHELD = "<long name>"
_LONGEST = 48
_LONGEST_WORD = 24
_MOST_WORDS = 5
_MOST_WORDS_IN_ALL = 10  # in the names of one path or qualified id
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
    words_left = _MOST_WORDS_IN_ALL
    for index in range(0, len(pieces), 2):
        count = _count_words(pieces[index])
        if count is None or count > min(_MOST_WORDS, words_left):
            pieces[index] = WITHHELD
        else:
            words_left -= count
    return "".join(pieces)


def _count_words(name: str) -> int | None:
    """How many words a name has, or None if its length or its characters rule it out."""
    if len(name) > _LONGEST or not re.fullmatch(r"[\w.+@~-]*", name):
        return None
    words = re.findall(_WORD, re.sub(_OUR_WORDS, "", name))
    if any(len(word) > _LONGEST_WORD for word in words):
        return None
    return len(words)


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
