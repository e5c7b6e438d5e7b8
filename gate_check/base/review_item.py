"""Something that is worth a look."""

from typing import NamedTuple


class ReviewItem(NamedTuple):
    """A guess, for a person to judge. It never blocks, and never changes an exit code.

    It is stored as a list, so the fields must keep their order.
    """

    kind: str
    file: str  # from the project's root
    line: int | None
    detail: str  # one plain sentence
    lines: list[str]  # the text that it is about; changed lines start with `-` or `+`
