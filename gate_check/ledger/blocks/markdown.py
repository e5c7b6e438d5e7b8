"""The blocks of any Markdown text, as markdown-it sees them."""

from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote
from markdown_it.token import Token

from gate_check.ledger import limits
from gate_check.ledger.blocks.model import Blocks, ListItem, Span

_WANTED_TOKENS = frozenset(("list_item_open", "fence", "html_block", "heading_open", "hr"))
_DEEPEST_QUOTE = 3


class _WantedTokens(list[Token]):
    """Keeps only the tokens that `scan` reads. A bullet has five, of some 400 bytes each."""

    def __init__(self, file: str) -> None:
        self._file = file

    def append(self, token: Token) -> None:
        if token.type not in _WANTED_TOKENS:
            return
        if len(self) == limits.BLOCKS:
            raise limits.exceeded(limits.BLOCKS, "list items and other blocks", self._file)
        super().append(token)


def _shallow_quote(state: StateBlock, start: int, stop: int, silent: bool) -> bool:
    """Markdown's rule for a quote, but a deep one is a paragraph: each level copies every row."""
    depth = state.env["quote_depth"]
    if depth == _DEEPEST_QUOTE and not silent:
        return False
    state.env["quote_depth"] = depth + 1
    is_quote = blockquote(state, start, stop, silent)
    state.env["quote_depth"] = depth
    return is_quote


@cache
def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"maxNesting": 40})
    # Indented code, underlined headings and link definitions would each swallow some gates or keys.
    markdown.disable(["code", "lheading", "reference"])
    ends = ["paragraph", "reference", "blockquote", "list"]
    markdown.block.ruler.at("blockquote", _shallow_quote, {"alt": ends})
    return markdown


def scan(lines: list[str], file: str) -> Blocks:
    """Raises if there are too many blocks."""
    tokens = _WantedTokens(file)
    _markdown().block.parse("\n".join(lines) + "\n", _markdown(), {"quote_depth": 0}, tokens)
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
