"""The block structure of a Markdown text, by row."""

from gate_check.ledger.blocks import plain
from gate_check.ledger.blocks.model import Blocks


def scan(lines: list[str], file: str) -> Blocks:
    """Raises if there are too many blocks."""
    blocks = plain.scan(lines)
    if blocks is not None:
        return blocks
    from gate_check.ledger.blocks import markdown  # importing it takes a fifth of a status

    return markdown.scan(lines, file)
