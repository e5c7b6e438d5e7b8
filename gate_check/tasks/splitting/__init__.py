"""Cutting a request into requirements. They are slices of it, so no word is lost or moved."""

import math
import re
from itertools import pairwise

from gate_check.base import asking
from gate_check.base.text import mask_tokens
from gate_check.tasks.imported_text import harmless
from gate_check.tasks.splitting import blocks, sentences
from gate_check.tasks.splitting.blocks import Kind

MOST_SENTENCES = 20  # with more, a requirement is a paragraph or a top-level item
_MOST_PARAGRAPHS = 200


def cleaned(text: str) -> str:
    """As a ledger may hold it: with tokens masked, and control characters spelt out."""
    lines = re.split(r"\r\n|\r|\n", mask_tokens(text.removeprefix("\ufeff")))
    return "\n".join(harmless(line).rstrip() for line in lines).strip()


def requirements(request: str) -> list[str]:
    text = cleaned(request)
    if not text:
        return []
    fine = []
    coarse = []
    previous = None
    for block in blocks.of(text):
        starts = [0]
        body = text[block.start : block.stop]
        if block.kind is Kind.PROSE:
            starts = sentences.starts(body)
        elif block.kind is Kind.ITEM:
            starts = sentences.starts_of_items(body)
        elif block.kind is Kind.PASTED and "\n" not in body:
            starts = _starts_of_orders(body)
        if (previous and previous.leads_into(block)) or not any(map(str.isalnum, body)):
            starts = starts[1:]
        elif block.is_top_level:
            coarse.append(block.start)
        fine += [block.start + start for start in starts]
        previous = block

    if len(fine) <= MOST_SENTENCES:
        cuts = fine
    elif len(coarse) > 1:
        cuts = _thinned(coarse, _MOST_PARAGRAPHS)
    else:
        cuts = _thinned(fine, MOST_SENTENCES)  # one gate could claim a single long paragraph
    return [text[start:stop].strip() for start, stop in pairwise([0, *cuts[1:], len(text)])]


def _starts_of_orders(line: str) -> list[int]:
    """People go on typing after an error message that they have pasted."""
    spans = pairwise([*sentences.starts(line)[1:], len(line)])
    return [0, *(start for start, stop in spans if asking.for_work(line[start:stop]))]


def _thinned(cuts: list[int], most: int) -> list[int]:
    return cuts[:: math.ceil(len(cuts) / most)]
