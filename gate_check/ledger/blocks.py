"""The block structure of a Markdown text, by row, as markdown-it sees it."""

from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token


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


@cache
def _markdown() -> MarkdownIt:
    # Indented code, underlined headings and link definitions would each swallow some gates or keys.
    return MarkdownIt("commonmark", {"maxNesting": 40}).disable(["code", "lheading", "reference"])


def scan(lines: list[str]) -> Blocks:
    tokens: list[Token] = []
    _markdown().block.parse("\n".join(lines) + "\n", _markdown(), {}, tokens)
    blocks = Blocks({}, {}, {}, set())
    for token in tokens:
        if not token.map:
            continue
        start, stop = token.map
        if token.type == "list_item_open":
            blocks.items[start] = ListItem(stop, token.level > 1)
        elif token.type == "fence":
            closed = stop - start > 1 and _closes_fence(lines[stop - 1], token.markup)
            blocks.fences[start] = Span(stop, closed)
        elif token.type == "html_block" and token.content.lstrip().startswith("<!--"):
            blocks.comments[start] = Span(stop, "-->" in token.content)
        elif token.type in ("heading_open", "hr") and token.level == 0:
            blocks.dividers.add(start)
    return blocks


def _closes_fence(line: str, opener: str) -> bool:
    text = line.strip(" \t>")
    return text.startswith(opener) and not text.strip(opener[0])
