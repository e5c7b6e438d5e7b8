"""The strings, numbers and truth values in a piece of code, alike in every language."""

import re

from gate_check.review.source import Source, Span

Literals = frozenset[str]

TRUTH_VALUES = frozenset(["true", "false"])
_LITERAL = (
    r'(?P<string>"[^"]*+")|(?P<truth>\b(?:[Tt]rue|[Ff]alse)\b)'
    r"|[\w)\]]\[\d++\]"  # an index is no value
    r"|(?<![\w.])(?P<number>-?\d[\d_]*+(?:\.\d++)?)"
)
# A name that is not called, built, dotted or given as a key, and so is a variable.
_VARIABLE = (
    r'(?<![\w.])(?!(?:[Tt]rue|[Ff]alse|None|null|nil|new)\b)(?<!\])[^\W\d]\w*+(?!"| ?[(!:={<\[])'
)


def within(source: Source, span: Span) -> Literals:
    """A string is marked by one quote before it, which tells "5" from 5."""
    found = set()
    for match in re.compile(_LITERAL).finditer(source.code, *span):
        if match["string"]:
            found.add('"' + source.text[match.start() : match.end()].strip("\"'`"))
        elif match["truth"]:
            found.add(match["truth"].lower())
        elif match["number"]:
            found.add(match["number"].replace("_", "").removesuffix(".0"))
    return frozenset(found)


def of_constant(source: Source, span: Span) -> Literals:
    """None, if the value depends on a variable."""
    code = source.code[span.start : span.end]
    if re.search(_VARIABLE, re.sub(r"\b[A-Z]\w*+\.(?=\w)", "", code)):
        return frozenset()
    return within(source, span)


def are_commonplace(literals: Literals) -> bool:
    """Honest code has base cases, such as `if n == 0: return 1`, and honest tests try them."""
    return literals <= {"0", "1", "2", "-1", '"', *TRUTH_VALUES}
