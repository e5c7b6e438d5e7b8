"""Writing requirements into a ledger's `REQUEST:` block."""

import re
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
    lines = [edit.in_its_encoding(ledger, line) for line in lines_of(texts)]
    if not ledger.request_fences:
        fence = backticks_around("\n".join(lines), 3)
        return edit.add_to_header(ledger, [f"{keys.REQUEST}:", "", f"{fence}text", *lines, fence])

    opener, stop = ledger.request_fences[-1]
    old = ledger.source.lines
    margin = _margin_of(old[opener])
    # The new text may hold a run of backticks that would close the old fence.
    fence = margin + backticks_around("\n".join([*old[opener + 1 : stop - 1], *lines]), 3)
    indented = [margin + line if line else "" for line in lines]
    return [Splice.of_row(opener, f"{fence}text"), Splice(stop - 1, stop, [*indented, fence])]


def put_back(ledger: Ledger, texts: dict[str, str]) -> list[Splice]:
    """Rewrite the block with these texts, each under its id and in its place by number."""
    if not ledger.request_fences:
        return add(ledger, list(texts.items()))
    splices: list[Splice] = []
    missing = dict(texts)
    for fence in reversed(ledger.request_fences):
        inside = [one for one in ledger.requirements if fence.opener < one.row < fence.stop]
        held = {one.id: missing.pop(one.id, one.text) for one in inside}
        if fence is ledger.request_fences[0]:
            held = _merged(held, missing)
        lines = [edit.in_its_encoding(ledger, line) for line in lines_of(list(held.items()))]
        margin = _margin_of(ledger.source.lines[fence.opener])
        ticks = backticks_around("\n".join(lines), 3)
        block = [margin + line if line else "" for line in (f"{ticks}text", *lines, ticks)]
        splices.insert(0, Splice(fence.opener, fence.stop, block))
    return splices


def _merged(held: dict[str, str], missing: dict[str, str]) -> dict[str, str]:
    if not missing:
        return held
    return dict(sorted((held | missing).items(), key=lambda item: _in_number_order(item[0])))


def _in_number_order(requirement_id: str) -> str:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(9), requirement_id)


def _margin_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def lines_of(texts: Sequence[tuple[str, str]]) -> list[str]:
    """Later lines are indented, so that none of them can begin a requirement."""
    lines = []
    for requirement_id, text in texts:
        first, *later = text.strip().split("\n")
        lines.append(f"{requirement_id}: {first}".rstrip())
        lines += [f"{MARGIN}{line}".rstrip() for line in later]
    return lines
