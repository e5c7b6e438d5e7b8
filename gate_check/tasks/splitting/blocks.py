"""A request's lines as paragraphs, list items, headings and pasted text.

People do not type Markdown: a line break often ends a thought, and a log is seldom fenced.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

from gate_check.tasks.splitting.sentences import ENDS_A_SENTENCE

_FENCE = r"\s*(`{3,}(?=[^`]*$)|~{3,})"
_HEADING = r"#{1,6} "
_ITEM = (
    r"\s*(?:(?:[-*+–—]|\d{1,3}(?:\.\d{1,3})*[.)]|[A-Za-z]\)|(?:[a-z]|[ivx]{2,4})[.)]"
    r"|\((?:\d{1,3}|[a-z])\)|\[[ xX]\])\s+\S"
    r"|[•◦・●①-⑳]|(?:\d{1,3}|[一二三四五六七八九十]{1,3})[、）．](?!\d)|（\w{1,3}）)"
)
# Lines that people paste, and seldom type.
_STARTS_PASTED_TEXT = (
    r"\s*(?:Traceback \(most recent|File \".+\", line \d|at \S+ \(.*\)$|at \S+:\d+"
    r"|\[?\d{4}-\d\d-\d\d[T ]\d\d:|\[?\d\d:\d\d:\d\d"
    r"|\[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL)\b(?! [a-z]+ )"
    r"|[\w.]*(?:Error|Exception|Warning)(?: \[\w+\])?: |(?:error|warning)(?:\[\w+\]| TS\d+): "
    r"|fatal: |panic: |npm (?:ERR!|error) |thread '.*' panicked|Caused by: "
    r"|FAILED \S+::|[=_-]{4,} .* [=_-]{4,}$|\S+\.\w{1,4}:\d+(?::\d+)?: |\$ \S|>>> "
    r"|\S+\.\w{1,4}(?:\(\d+,\d+\):|:\d+:\d+ -) error "
    r"|SELECT |INSERT INTO |CREATE TABLE |UPDATE \w+ SET"
    r"|diff --git |@@ -\d|(?:async )?(?:def|class) \w+.*\):$|.*\{$|[\[{]$)"
)
_GOES_ON_PASTED = (
    r"\s|.*[;{}\[\]]$|[)\]}>|^~]|E {2,}|[+-]\S|[+-] {2,}|(?:\+\+\+|---) \S|index \w+\.\."
    r"|[\w.\[\]]+ [-+]?= |[\w.]+\(.*\)$|(?:error|warning|note|help): |\d+ +\||\W+$"
    r"|During handling of|The above exception|For more information about|Found \d+ errors?\b"
    r"|\d+ (?:failed|passed|errors?)\b|\d+ {2,}\S|\d+ (?:const|let|import|return)\b"
    r"|(?:FROM|WHERE|AND|OR|ON|SET|VALUES|HAVING|LIMIT|(?:\w+ ){0,2}JOIN|GROUP BY|ORDER BY) "
)
_LOOKS_LIKE_CODE = r"[=(){};<>_$|]|\w[./:]\w"
_LOOKS_UNFINISHED = r"(?i)(?:[,，、(]|\b(?:a|an|the|and|or|but|to|of|with|that|so|as|is|be))$"
_WRAPPED_WIDTHS = range(68, 121)


class Kind(Enum):
    PROSE = auto()
    ITEM = auto()
    HEADING = auto()
    PASTED = auto()


@dataclass
class Block:
    kind: Kind
    start: int
    stop: int
    is_top_level: bool
    indent: int
    last_line: str

    @property
    def _level(self) -> int:
        return len(self.last_line) - len(self.last_line.lstrip("#"))

    def leads_into(self, following: "Block") -> bool:
        """Whether it only introduces the next block."""
        if self.kind is Kind.PASTED:
            return False
        if following.kind is Kind.HEADING:
            return self.kind is Kind.HEADING and self._level < following._level
        return self.kind is Kind.HEADING or self.last_line.rstrip("*_").endswith((":", "："))


def of(text: str) -> list[Block]:
    """The text has no space at the end of a line."""
    found: list[Block] = []
    fence = ""  # the one that is open
    list_indent = None  # that of the top-level items, inside a list
    follows_a_gap = False
    offset = 0
    for line in text.split("\n"):
        start = offset
        offset += len(line) + 1
        if not line:
            follows_a_gap = True
            continue
        indent = len(line) - len(line.lstrip())
        opener = re.match(_FENCE, line)
        last = found[-1] if found else None
        if last and (fence or (not opener and _goes_on(last, line, indent, follows_a_gap))):
            last.stop = start + len(line)
            last.last_line = line
        else:
            kind = _kind(line, indent, is_in_a_list=list_indent is not None)
            is_top_level = list_indent is None or indent <= list_indent
            if is_top_level:
                list_indent = indent if kind is Kind.ITEM else None
            found.append(Block(kind, start, start + len(line), is_top_level, indent, line))
        if fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            fence = ""
            found[-1].last_line = ""  # nothing goes on from a closed fence
        elif opener and not fence:
            fence = opener[1]
        follows_a_gap = False
    return found


def _kind(line: str, indent: int, *, is_in_a_list: bool) -> Kind:
    if re.match(_ITEM, line):
        return Kind.ITEM
    if re.match(_HEADING, line):
        return Kind.HEADING
    if re.match(_FENCE, line) or _starts_pasted_text(line):
        return Kind.PASTED
    is_indented = indent >= 4 or line.startswith("\t")
    if is_indented and not is_in_a_list and re.search(_LOOKS_LIKE_CODE, line):
        return Kind.PASTED
    return Kind.PROSE


def _starts_pasted_text(line: str) -> bool:
    return bool(re.match(_STARTS_PASTED_TEXT, _shortened(line)))


def _shortened(line: str) -> str:
    """Only a line's ends say what it is, and a long middle would make the patterns slow."""
    if len(line) <= 300:
        return line
    return line[:200] + line[-100:]


def _goes_on(block: Block, line: str, indent: int, follows_a_gap: bool) -> bool:
    if block.kind is Kind.HEADING or not block.last_line:
        return False
    if block.kind is Kind.PASTED:
        return _goes_on_pasted(block, line, follows_a_gap)
    if re.match(_ITEM, line) or re.match(_HEADING, line):
        return False
    if block.kind is Kind.ITEM and indent > block.indent:
        return True
    if follows_a_gap or _kind(line, indent, is_in_a_list=False) is Kind.PASTED:
        return False
    return _is_wrapped(block.last_line, line.lstrip())


def _goes_on_pasted(block: Block, line: str, follows_a_gap: bool) -> bool:
    if re.match(_ITEM, line) and not line[0].isspace():
        return not follows_a_gap and block.last_line.startswith(("@@", "+", "- ", " "))
    if _starts_pasted_text(line) or re.match(_GOES_ON_PASTED, _shortened(line)):
        return True
    return not follows_a_gap and block.last_line.startswith(("$ ", ">>> "))


def _is_wrapped(line: str, next_line: str) -> bool:
    """Whether the line ends only because it was full, and not because its writer had done."""
    end = line[-20:]
    if re.search(ENDS_A_SENTENCE, end) or end.endswith((":", "：")):
        return False
    if re.search(_LOOKS_UNFINISHED, end):
        return len(line) in _WRAPPED_WIDTHS or not next_line[0].isupper()
    # People who wrap their lines also end their sentences.
    reads_on = len(next_line) in _WRAPPED_WIDTHS or re.search(r"[.!?:](?: |$)", next_line)
    return len(line) in _WRAPPED_WIDTHS and not next_line[0].isupper() and bool(reads_on)
