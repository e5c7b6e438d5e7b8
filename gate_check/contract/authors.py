"""Whose words each requirement is. A ledger cannot say, since anyone can write in it."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.base.text import words_of
from gate_check.storage import store

_RECORD = "request-authors.json"
_MOST_TEXTS = 5_000
_MOST_PROMPTS = 200


class Author(StrEnum):
    USER = "user"  # the prompt hook captured it
    PLAN = "plan"  # the hook captured it in a plan that the user approved
    SPEC = "spec"  # `init --spec` read it from a file
    STATED = "stated"  # it was given to `init` or `request`
    UNKNOWN = "unknown"  # it was written by hand, or in another checkout

    @property
    def is_captured(self) -> bool:
        return self in (Author.USER, Author.PLAN)


class Authors(Struct):
    # By the digest of each text, oldest first.
    by_text: Annotated[dict[str, str], Stored("texts")] = field(default_factory=dict)
    # When each prompt arrived that has been added to a request.
    prompts_taken: Annotated[list[float], Stored("prompts")] = field(default_factory=list)

    def of(self, text: str) -> Author:
        try:
            return Author(self.by_text.get(_digest(text), ""))
        except ValueError:
            return Author.UNKNOWN


def load(root: Path) -> Authors:
    return store.load(root, _RECORD, Authors) or Authors()


def note(root: Path, texts: Iterable[str], author: Author) -> None:
    """Give each text as the ledger holds it. What the user has said stays theirs."""
    with store.locked(root):
        authors = load(root)
        for text in texts:
            known = authors.of(text)
            authors.by_text.pop(_digest(text), None)
            authors.by_text[_digest(text)] = (known if known is Author.USER else author).value
        authors.by_text = dict(list(authors.by_text.items())[-_MOST_TEXTS:])
        store.save(root, _RECORD, authors)


def note_prompts(root: Path, times: Iterable[float]) -> None:
    with store.locked(root):
        authors = load(root)
        authors.prompts_taken = sorted({*authors.prompts_taken, *times})[-_MOST_PROMPTS:]
        store.save(root, _RECORD, authors)


def _digest(text: str) -> str:
    return store.key("requirement", words_of(text))
