"""Functions that stand in for work: they only refuse, or ignore what they are given."""

import re
from collections.abc import Iterable, Iterator

from gate_check.review.languages import PYTHON
from gate_check.review.source import REACH, Source, Span

_PYTHON_DEFINITION = r"(?m)^(?P<indent>[ \t]*+)(?:async )?(?P<word>def|class) (?P<name>\w++)"
_CONSTANT = r'(?:None|True|False|null|undefined|nil|true|false|-?\d[\d.]*+|"[^"]*+"|\[\]|\{\})'
_DOCSTRING = r'\s*+(?:"[^"]*+"\s*+)?'
_REFUSES = rf"{_DOCSTRING}raise NotImplementedError\b"
_DOES_NOTHING = rf"{_DOCSTRING}(?:pass|\.\.\.|return {_CONSTANT}) *+(?=\n\s*?\n?\S|\s*+\Z)"
_FOR_SUBCLASSES = r"(?i)abstract|abc\b|protocol|base|mixin|interface|overload|subclass|overrid|must"
_UNSUPPORTED = r"""(?i)raise NotImplementedError\(\s*+f?["'](?!.*(?:todo|yet|implement))"""
_TOP_LEVEL_FUNCTION = (
    r"(?m)^(?:export |pub |default |async )*+(?:function|func|fn) \w++"
    r"\((?P<parameters>[^()]{1,300}+)\)"
    rf"[^{{}};\n]{{0,80}}+\{{\s*+(?:return )?{_CONSTANT}(?:, nil)?;?\s*+\}}"
)


def base_classes_in(texts: Iterable[str]) -> set[str]:
    """The Python classes that others derive from. Their methods may be left to those."""
    names = set()
    for text in texts:
        for bases in re.findall(r"class \w++\(([^()]{1,300}+)\)", text):
            names.update(re.findall(r"\w+", bases))
    return names


def find(source: Source, base_classes: set[str]) -> Iterator[Span]:
    if source.language is PYTHON:
        yield from _in_python(source, base_classes)
        return
    for match in re.finditer(_TOP_LEVEL_FUNCTION, source.code):
        if source.text.find("${", *match.span()) != -1:
            continue  # a template is no constant
        if _names_a_parameter(match["parameters"]) and not source.in_tests(match.start()):
            yield Span(*match.span())


def _in_python(source: Source, bases: set[str]) -> Iterator[Span]:
    in_plain_class = False
    for match in re.finditer(_PYTHON_DEFINITION, source.code):
        colon = source.find(":", match.end())
        if match["word"] == "class":
            header = source.code[match.start() : colon.end]
            in_plain_class = match["name"] not in bases and not re.search(_FOR_SUBCLASSES, header)
            continue
        is_top_level = not match["indent"]
        if is_top_level:
            in_plain_class = False
        line_above = source.line(source.line_number(match.start()) - 1).strip()
        if line_above.startswith(("@", ")")):
            continue  # a decorator may be all that the function is for
        refusal = re.compile(_REFUSES).match(source.code, colon.end)
        if refusal and (is_top_level or in_plain_class):
            line_end = source.find("\n", refusal.end()).start
            text = source.text[colon.end : line_end][-REACH:]
            if not re.search(_FOR_SUBCLASSES, text) and not re.search(_UNSUPPORTED, text):
                yield Span(match.end("indent"), refusal.end())
        elif is_top_level and _names_a_parameter(source.code[match.end() + 1 : colon.start]):
            body = re.compile(_DOES_NOTHING).match(source.code, colon.end)
            if body:
                yield Span(match.start(), body.end())


def _names_a_parameter(parameters: str) -> bool:
    """One that starts with `_` or `*` says that it is not meant to be used."""
    return bool(re.match(r"\s*+[^\W_]", parameters))
