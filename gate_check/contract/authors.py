"""Whose words each requirement is. A ledger cannot say, since anyone can write in it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.storage import store

_RECORD = "request-authors.json"
_MOST_TEXTS = 5_000


class Author(StrEnum):
    USER = "user"  # the prompt hook captured it
    PLAN = "plan"  # the hook captured it in a plan that the user approved
    SPEC = "spec"  # `init --spec` read it from a file
    STATED = "stated"  # it was given to `init` or `request`
    UNKNOWN = "unknown"  # it was written by hand, or in another checkout

    @property
    def is_captured(self) -> bool:
        return self in (Author.USER, Author.PLAN)


@dataclass(eq=False, repr=False)
class Authors:
    # By the digest of each text, oldest first.
    by_text: Annotated[dict[str, str], Stored("texts")] = field(default_factory=dict)

    def of(self, text: str) -> Author:
        try:
            return Author(self.by_text.get(_digest(text), ""))
        except ValueError:
            return Author.UNKNOWN


def load(root: Path) -> Authors:
    return store.load(root, _RECORD, Authors) or Authors()


def note(root: Path, texts: Iterable[str], author: Author) -> None:
    """Give each text as the ledger holds it."""
    with store.locked(root):
        authors = load(root)
        for text in texts:
            authors.by_text.pop(_digest(text), None)
            authors.by_text[_digest(text)] = author.value
        authors.by_text = dict(list(authors.by_text.items())[-_MOST_TEXTS:])
        store.save(root, _RECORD, authors)


def _digest(text: str) -> str:
    return store.key("requirement", " ".join(text.split()))
