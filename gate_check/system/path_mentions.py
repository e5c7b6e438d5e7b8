"""Finding the absolute paths in a text that lead into a folder, directly or through links."""

import os
import re
from pathlib import Path
from typing import NamedTuple

_START = r"(?<![\w.~-])/(?!/)|\b[A-Za-z]:[\\/]"
_END_OF_NAME = r"[^\w.-]|\Z"
_LONGEST_NAME = 255


class Mention(NamedTuple):
    start: int
    end: int  # where the path first enters the folder. The text may go on with more names.
    real_path: Path


def find(text: str, folder: Path) -> list[Mention]:
    """Each path in `text` that leads into `folder`, which must be a real path."""
    starts = {match.start() for match in re.finditer(_START, text)}
    # The folder's own path counts wherever it stands, as in `-I/src/project`.
    starts.update(match.start() for match in re.finditer(re.escape(str(folder)), text))
    mentions: list[Mention] = []
    for start in sorted(starts):
        if mentions and start < mentions[-1].end:
            continue
        mention = _mention_at(text, start, folder)
        if mention:
            mentions.append(mention)
    return mentions


def _mention_at(text: str, start: int, folder: Path) -> Mention | None:
    """Try each place at which the path could end, since a name may hold spaces or punctuation."""
    name_start = start
    for boundary in re.compile(_END_OF_NAME).finditer(text, start + 1):
        end = boundary.start()
        path = text[start:end]
        exists = os.path.exists(path)
        if exists and os.path.isabs(path):
            real_path = Path(os.path.realpath(path))
            if real_path.is_relative_to(folder):
                return Mention(start, end, real_path)
        if boundary[0] in ("/", os.sep):
            if not exists:
                return None
            name_start = end
        if boundary[0] == "\n" or end - name_start > _LONGEST_NAME:
            return None
    return None


def redirected(text: str, folder: Path, replacement: Path) -> str:
    """`text`, with each path that leads into `folder` leading into `replacement` instead."""
    for mention in reversed(find(text, folder)):
        new_path = replacement / mention.real_path.relative_to(folder)
        text = text[: mention.start] + str(new_path) + text[mention.end :]
    return text
