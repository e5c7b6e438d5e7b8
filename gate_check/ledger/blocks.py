"""The block structure of a Markdown text, by row, as markdown-it sees it."""

from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token


class Span(NamedTuple):
    stop: int
    closed: bool


class Item(NamedTuple):
    stop: int
    nested: bool


class Blocks(NamedTuple):
    items: dict[int, Item]
    fences: dict[int, Span]
    comments: dict[int, Span]
    dividers: set[int]  # headings and rules outside any list

    def hidden_rows(self) -> set[int]:
        """The rows of fences and comments."""
        return {
            row
            for start, span in (self.fences | self.comments).items()
            for row in range(start, span.stop)
        }


@cache
def _markdown() -> MarkdownIt:
    # Indented code, underlined headings and link definitions would each swallow a form that people write.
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
            blocks.items[start] = Item(stop, token.level > 1)
        elif token.type == "fence":
            last = lines[stop - 1].strip(" \t>")
            closed = (
                stop - start > 1
                and last.startswith(token.markup)
                and not last.strip(token.markup[0])
            )
            blocks.fences[start] = Span(stop, closed)
        elif token.type == "html_block" and token.content.lstrip().startswith("<!--"):
            blocks.comments[start] = Span(stop, "-->" in token.content)
        elif token.type in ("heading_open", "hr") and token.level == 0:
            blocks.dividers.add(start)
    return blocks
