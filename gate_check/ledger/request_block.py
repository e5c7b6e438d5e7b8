"""Writing requirements into a ledger's `REQUEST:` block."""

from collections.abc import Sequence

from gate_check.base.text import backticks_around
from gate_check.ledger import edit, keys
from gate_check.ledger.model import Ledger
from gate_check.ledger.request_keys import MARGIN
from gate_check.ledger.source import Splice


def add(ledger: Ledger, texts: Sequence[tuple[str, str]]) -> list[Splice]:
    """Each pair is an id and its text, which must hold no control character but tabs and `\\n`."""
    if not texts:
        return []
    lines = [edit.in_its_encoding(ledger, line) for line in _lines(texts)]
    if not ledger.request_fences:
        fence = backticks_around("\n".join(lines), 3)
        return edit.add_to_header(ledger, [f"{keys.REQUEST}:", "", f"{fence}text", *lines, fence])

    opener, stop = ledger.request_fences[-1]
    old = ledger.source.lines
    margin = old[opener][: len(old[opener]) - len(old[opener].lstrip())]
    # The new text may hold a run of backticks that would close the old fence.
    fence = margin + backticks_around("\n".join([*old[opener + 1 : stop - 1], *lines]), 3)
    indented = [margin + line if line else "" for line in lines]
    return [Splice.of_row(opener, f"{fence}text"), Splice(stop - 1, stop, [*indented, fence])]


def _lines(texts: Sequence[tuple[str, str]]) -> list[str]:
    """Later lines are indented, so that none of them can begin a requirement."""
    lines = []
    for requirement_id, text in texts:
        first, *later = text.strip().split("\n")
        lines.append(f"{requirement_id}: {first}".rstrip())
        lines += [f"{MARGIN}{line}".rstrip() for line in later]
    return lines
