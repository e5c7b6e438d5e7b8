"""The languages whose source is read: their files, strings, comments and definitions."""

import re
from typing import NamedTuple


class Language(NamedTuple):
    """Each field but the first is a regex.

    A string or comment that never ends must still match, or each of its starts would be a scan.
    """

    suffixes: tuple[str, ...]
    comment: str
    string: str
    definition: str  # its group is the name of a function or a type


_SLASH_COMMENT = r"//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_DOUBLE_QUOTED = r'"(?:[^"\\\n]++|\\(?s:.))*+"?'
_SINGLE_QUOTED = r"'(?:[^'\\\n]++|\\(?s:.))*+'?"
_TRIPLE_DOUBLE_QUOTED = r'"""(?:[^"\\]++|\\(?s:.)|"(?!""))*+(?:""")?'
_TRIPLE_SINGLE_QUOTED = r"'''(?:[^'\\]++|\\(?s:.)|'(?!''))*+(?:''')?"
_CHARACTER = r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
_TEMPLATE = r"`(?:[^`\\]++|\\(?s:.))*+`?"
# After one of these marks, a slash cannot be a division.
_REGEX_LITERAL = (
    r"/(?:(?<=[(,=:\[!&|?]/)|(?<=[(,=:\[!&|?] /)|(?<=return /)|(?<=  /)|(?<=\t/))(?![ >])"
    r"(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,80}+\]){1,300}+/"
)
_RUST_RAW = r'r(?<![^\Wb]r)(?P<hashes>#{0,9})"(?s:.*?)(?:"(?P=hashes)|\Z)'
_METHOD = r"(?=\([^()]{0,300}+\)[^(){};=\n]{0,80}+\{)"
_NOT_A_KEYWORD = r"(?!(?:if|for|while|switch|catch|function|synchronized|try)\b)"

PYTHON = Language(
    suffixes=(".py",),
    comment=r"#[^\n]*+",
    string=f"{_TRIPLE_DOUBLE_QUOTED}|{_TRIPLE_SINGLE_QUOTED}|{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}",
    definition=r"\b(?:def|class) ++(\w++)",
)
JAVASCRIPT = Language(
    suffixes=(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
    comment=_SLASH_COMMENT,
    string=f"{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}|{_TEMPLATE}|{_REGEX_LITERAL}",
    definition=(
        rf"\b{_NOT_A_KEYWORD}(\w++)(?: ?{_METHOD}|(?=<[^<>\n]{{1,80}}+>\()"
        r"|(?= ?[=:] ?(?:async )?(?:function\b|(?:\([^()]{0,300}+\)|\w++)[^=\n]{0,80}+=>)))"
    ),
)
GO = Language(
    suffixes=(".go",),
    comment=_SLASH_COMMENT,
    string=f"{_DOUBLE_QUOTED}|{_CHARACTER}|`[^`]*+`?",
    definition=r"\bfunc (?:\([^()\n]{0,100}+\) )?(\w++)",
)
RUST = Language(
    suffixes=(".rs",),
    comment=_SLASH_COMMENT,
    string=rf'{_RUST_RAW}|"(?:[^"\\]++|\\(?s:.))*+"?|{_CHARACTER}',
    definition=r"\bfn ++(\w++)",
)
JAVA = Language(
    suffixes=(".java",),
    comment=_SLASH_COMMENT,
    string=f"{_TRIPLE_DOUBLE_QUOTED}|{_DOUBLE_QUOTED}|{_CHARACTER}",
    definition=rf"\b{_NOT_A_KEYWORD}(\w++) ?{_METHOD}",
)
LANGUAGES = (PYTHON, JAVASCRIPT, GO, RUST, JAVA)

_NOT_WRITTEN_HERE = (
    r"(?:^|/)(?:_?vendor(?:ed)?|third[_-]?party|node_modules|site-packages|dist|_*generated_*)/"
    r"|(?:^|/)(?:_*fixtures_*|testdata)/"
    r"|[.-](?:min|bundle)\.[cm]?js$|\.d\.[cm]?ts$|_pb2(?:_grpc)?\.py$|\.pb\.go$"
    r"|[._](?:gen|generated)\.\w+$"
)
_GENERATED_HEADER = r"(?im)^[ \t]*+(?:#|/?\*|//).{0,200}(?:@generated|generated.{0,200}do not edit)"
_HEADER_LENGTH = 1000
_MINIFIED_LINE = 1000  # on average


def of(name: str) -> Language | None:
    """None for any other language, and for a file that is vendored, generated or a test's data."""
    for language in LANGUAGES:
        if name.endswith(language.suffixes) and not re.search(_NOT_WRITTEN_HERE, name):
            return language
    return None


def looks_generated(text: str) -> bool:
    if len(text) > _MINIFIED_LINE * (text.count("\n") + text.count("\r") + 1):
        return True
    return bool(re.search(_GENERATED_HEADER, text[:_HEADER_LENGTH]))
