"""What a scan finds."""

from typing import NamedTuple


class Span(NamedTuple):
    """A fence or a comment."""

    stop: int
    closed: bool


class ListItem(NamedTuple):
    stop: int
    nested: bool


class Blocks(NamedTuple):
    """Each block, by the row on which it starts."""

    items: dict[int, ListItem]
    fences: dict[int, Span]
    comments: dict[int, Span]
    dividers: set[int]  # headings and rules outside any list

    def hidden_rows(self) -> set[int]:
        """The rows of fences and comments."""
        rows: set[int] = set()
        for start, span in (self.fences | self.comments).items():
            rows.update(range(start, span.stop))
        return rows
