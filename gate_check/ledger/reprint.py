"""A paragraph as Prettier and mdformat would write it.

Both parse it and print it again, so whatever the parse does not keep is lost. Prettier keeps the
text and chooses its own marks of emphasis. mdformat keeps the marks and chooses its own escapes.
`tests/test_formatters.py` holds this against the real programs.
"""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.common.utils import isPunctChar
from markdown_it.token import Token

from gate_check.ledger import markup

# Some dialects take these for links, formulas or templates, and see no markup inside them.
_EXTENSION = r"://|www\.|@\w|\{[{%]|\$\$|\[\[|~~"
_SPAN_OR_OPAQUE = (
    r"(?s)\\.|(?<!`)(`++).+?(?<!`)\1(?!`)|(?P<opaque>\{\{.*?\}\}|\{%.*?%\}|\$\$.+?\$\$)"
)
_BRACKETS = r"(?P<pair>\[[^\[\]]*\](?![:(]))|[\[\]]"
_ENTITY_START = r"&(?=#\d{1,7};|#[Xx][0-9A-Fa-f]{1,6};|(?:amp|lt|gt|quot|nbsp);)"


@cache
def _markdown() -> MarkdownIt:
    # Without `text_join`, an escape or an entity is a token that remembers how it was written.
    return MarkdownIt("commonmark").disable("text_join")


def versions(paragraph: str) -> list[str]:
    """What the formatters would make of it. Where their dialects differ, it errs towards change."""
    tokens = _tokens(paragraph)
    printed = ["".join(_as_prettier(tokens)), "".join(_as_mdformat(tokens))]
    prose = "".join(token.content for token in tokens if token.type != "code_inline")
    if re.search(_EXTENSION, prose):
        printed.append("".join(_as_mdformat(tokens, pairs_may_break=True)).replace("~~", "\\~~"))
        swallowed = re.sub(_SPAN_OR_OPAQUE, _without_swallowed_backticks, paragraph)
        printed.append("".join(_as_prettier(_tokens(swallowed))))
    return printed


def _tokens(paragraph: str) -> list[Token]:
    return _markdown().parseInline(paragraph)[0].children or []


def _without_swallowed_backticks(match: re.Match[str]) -> str:
    """To Prettier, a backtick inside a template or a formula opens no code span."""
    if match["opaque"]:
        return match[0].replace("`", "")
    return match[0]


def _as_prettier(tokens: list[Token]) -> Iterator[str]:
    opened: list[str] = []
    for index, token in enumerate(tokens):
        if token.type == "text":
            yield re.sub("[ \t]+", " ", token.content)
        elif token.type == "text_special":
            yield token.markup
        elif token.type == "code_inline":
            ticks = markup.fewest_backticks(token.content)
            is_padded = token.content.startswith("`") or token.content.endswith("`")
            yield _span(token.content, ticks, is_padded=is_padded)
        elif token.type == "em_open":
            is_nested = bool(opened)
            opened.append("*" if is_nested or _touches_a_word(tokens, index) else "_")
            yield opened[-1]
        elif token.type == "em_close":
            yield opened.pop()
        elif token.type in ("strong_open", "strong_close"):
            yield "**"
        else:
            yield _alike_in_both(tokens, index)


def _touches_a_word(tokens: list[Token], opener: int) -> bool:
    """There `_` would not be emphasis, so Prettier writes `*`."""
    closer = opener + 1
    while tokens[closer].level > tokens[opener].level:
        closer += 1
    neighbours = ""
    if opener > 0 and tokens[opener - 1].type == "text":
        neighbours += tokens[opener - 1].content[-1:]
    if closer + 1 < len(tokens) and tokens[closer + 1].type == "text":
        neighbours += tokens[closer + 1].content[:1]
    return any(map(_is_in_a_word, neighbours))


def _as_mdformat(tokens: list[Token], *, pairs_may_break: bool = False) -> Iterator[str]:
    text = ""
    for index, token in enumerate(tokens):
        is_emphasis = token.type.startswith(("em_", "strong_"))
        if token.type in ("text", "text_special"):
            text += token.content
            continue
        if is_emphasis and pairs_may_break:
            text += token.markup
            continue
        yield _escaped(text)
        text = ""
        if is_emphasis:
            yield token.markup
        elif token.type == "code_inline" and "`" in token.content:
            yield markup.code_span(token.content)
        elif token.type == "code_inline":
            yield _span(token.content, "`", is_padded=False)
        else:
            yield _alike_in_both(tokens, index)
    yield _escaped(text)


def _escaped(text: str) -> str:
    """Text with a backslash before all that mdformat fears could be markup."""
    text = re.sub("[ \t]+", " ", text).replace("\\", "\\\\")
    text = re.sub(r"(?<!\s)\*|\*(?!\s)", r"\\*", text)
    text = re.sub("_", _escaped_underscore, text)
    text = re.sub(_BRACKETS, lambda match: match["pair"] or f"\\{match[0]}", text)
    return re.sub(rf"<(?:[^ ]|$)|{_ENTITY_START}", r"\\\g<0>", text).replace("`", "\\`")


def _escaped_underscore(match: re.Match[str]) -> str:
    before = match.string[: match.start()][-1:]
    after = match.string[match.end() : match.end() + 1]
    if before.isspace() and after.isspace():
        return "_"
    if _is_in_a_word(before) and _is_in_a_word(after):
        return "_"
    return "\\_"


def _is_in_a_word(character: str) -> bool:
    return bool(character.strip()) and not isPunctChar(character)


def _span(code: str, ticks: str, *, is_padded: bool) -> str:
    if is_padded or (code.startswith(" ") and code.endswith(" ") and code.strip()):
        return f"{ticks} {code} {ticks}"
    return f"{ticks}{code}{ticks}"


def _alike_in_both(tokens: list[Token], index: int) -> str:
    token = tokens[index]
    if token.type == "softbreak":
        return "\n"
    if token.type == "hardbreak":
        return "\\\n"
    if token.type == "link_open":
        return "<" if token.info == "auto" else "["
    if token.type == "link_close":
        if token.info == "auto":
            return ">"
        opener = next(one for one in reversed(tokens[:index]) if one.type == "link_open")
        return f"]({opener.attrs['href']})"
    if token.type == "image":
        return f"![{_escaped(token.content)}]({token.attrs['src']})"
    return token.content  # HTML, which is kept as it is
