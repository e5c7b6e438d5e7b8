"""A document as Markdown. Whatever comes from a ledger or a check is escaped, or is code."""

import re

from gate_check import REPORT_MARK
from gate_check.base.text import backticks_around
from gate_check.render import drawing
from gate_check.render.document import Code, Document, Item, Label, Line, Link, Section, Span, Words

# A forge would link an address or a mention even when it is escaped, so those are set as code.
_CODE_OR_ADDRESS = r"(`[^`]+`|(?:\w{1,32}://|www\.|[\w.+-]{0,64}@)[^\s`]+)"
# At the start of a line, the next character would begin a list, a rule or a heading's underline.
_BEFORE_BLOCK_MARK = r"^(?=[-+=])|^\d+(?=[.)])"


def render(document: Document) -> str:
    blocks = [f"{REPORT_MARK}\n## {document.verdict.text}: {_line(document.summary)}"]
    blocks += [_block_line(paragraph) for paragraph in document.paragraphs]
    for section in document.sections:
        heading = _line(section.heading)
        if section.is_folded:
            blocks += [f"<details><summary>{heading}</summary>", *_body(section), "</details>"]
        else:
            blocks += [f"### {heading}", *_body(section)]
    return "\n\n".join(blocks) + "\n"


def _body(section: Section) -> list[str]:
    blocks = []
    if section.items:
        blocks.append("\n".join(_item(item) for item in section.items))
    blocks += [_block_line(paragraph) for paragraph in section.paragraphs]
    if section.quotation:
        blocks.append("\n>\n".join(f"> {_block_line([words])}" for words in section.quotation))
    if section.tree:
        blocks.append("\n".join(["```mermaid", *drawing.mermaid(section.tree), "```"]))
    return blocks


def _item(item: Item) -> str:
    lines = [f"- {_block_line(item.line)}"]
    if item.source:
        fence = backticks_around("\n".join(item.source), 3)
        lines += [f"  {line}" for line in (f"{fence}diff", *item.source, fence)]
    lines += [f"  - {_block_line(detail)}" for detail in item.details]
    return "\n".join(lines)


def _block_line(line: Line) -> str:
    return re.sub(_BEFORE_BLOCK_MARK, r"\g<0>\\", _line(line))


def _line(line: Line) -> str:
    return "".join(_span(span) for span in line)


def _span(span: Span) -> str:
    if isinstance(span, Label):
        return f"**{span.text}**"
    if isinstance(span, Words):
        return _escaped(span.shown)
    if isinstance(span, Link):
        return f"[{_code(span.shown)}]({span.raw})"
    if isinstance(span, Code):
        return _code(span.shown)
    return span


def _escaped(words: str) -> str:
    pieces = re.split(_CODE_OR_ADDRESS, words)
    escaped = []
    for index, piece in enumerate(pieces):
        if index % 2 == 1:
            escaped.append(_code(piece.strip("`")))
        elif not piece and 0 < index < len(pieces) - 1:
            escaped.append(" ")  # two spans that touched would be read as one
        else:
            escaped.append(re.sub(r"[\\`*_\[\]<>|~&#!$]", r"\\\g<0>", piece))
    return "".join(escaped)


def _code(shown: str) -> str:
    ticks = backticks_around(shown, 1)
    if "`" in shown:
        shown = f" {shown} "
    return f"{ticks}{shown or ' '}{ticks}"
