"""The rules that a regex can state, for each language."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gate_check.review.languages import GO, JAVA, JAVASCRIPT, LANGUAGES, PYTHON, RUST, Language
from gate_check.review.source import FILLER, REACH, Source, Span


class Rule(NamedTuple):
    kind: str
    languages: tuple[Language, ...]
    applies_to: Literal["product", "tests", "both"]
    reads: Literal["text", "code", "uncommented", "comments"]
    patterns: list[str]
    unless_tried: str = ""  # a match is no finding if the `try` before it holds this


_UNFINISHED = (
    r"""\(\s*+["'`][^"'`\n]{0,80}?(?i:\btodo\b|\bstub\b|not (?:yet )?implemented|unimplemented"""
    r"|implement (?:me|this))"
)
_ENDS = r"(?=[ \t]*+(?:[,);\n]|\Z))"
# Any other name that is compared with itself is nearly always a test of equality itself.
_OPERAND = (
    r"(?P<same>(?:result|res|actual|expected|got|want|output|out|value|val|x)\b"
    r"""|[Tt]rue|[Ff]alse|\d{1,20}+|"[^"\n]{0,80}+"|'[^'\n]{0,80}+')"""
)
_TWICE = rf"\s*+{_OPERAND},\s*+(?P=same)\s*+[,)]"
_EMPTY_BLOCK = r"\s*+\{\s*+\}"
# A block with a comment in it says why, and so does a name such as `_error` or `ignored`.
_DROPS_ANY_ERROR = (
    r"(?:\bexcept(?: (?:Base)?Exception| AssertionError)?(?: as \w++)?:\s*+(?:pass\b|\.\.\.)"
    r"(?! *+#)|(?<!\.)\bcatch\s*+(?:\((?:final )?(?:(?:Runtime)?Exception |Throwable "
    rf"|AssertionError )?(?!ignore|expected|_)\w++(?:: \w++)?\))?{_EMPTY_BLOCK})"
)
_BEST_EFFORT = (
    r"(?i)\bdel |(?:close|flush|detach|remove|unlink|shutdown|kill|print|warn|log|repr)\("
)
_RUNNER_VARIABLE = r"(?:PYTEST_CURRENT_TEST|PYTEST_VERSION|JEST_WORKER_ID|VITEST|NODE_TEST_CONTEXT)"
_JS_TEST = r"(?<![\w.])(?:it|test|describe|suite|context)(?:\.concurrent|\.describe)?"
_JS_TITLE = r"""\(\s*+["'`][^"'`\n]{0,200}+"""

# fmt: off
RULES = (
    Rule("stub", (RUST,), "product", "code", [
        r"\btodo!\s*+\(",
        r"\{\s*+unimplemented!\(\);?\s*+\}",
    ]),
    Rule("stub", (JAVASCRIPT, JAVA, GO, RUST), "product", "uncommented", [
        rf"\b(?:panic!?|unimplemented!|throw (?:new )?\w++){_UNFINISHED}",
    ]),
    Rule("todo", LANGUAGES, "product", "comments", [
        r"(?:#|//|\*) ?(?:TODO|FIXME)\b(?:\([^()\n]{0,30}+\))?[:. -]{0,3}+"
        r"(?i:(?:implement|finish|fill|handle|support|write|complete|actually|real)\b"
        r"|[^\n]{0,60}?\b(?:stub|placeholder|hard-?coded?|not (?:yet )?implemented)|(?=\n|\*/|\Z))",
    ]),
    Rule("silenced-checker", LANGUAGES, "both", "comments", [
        r"# ?(?:mypy: ignore-errors|(?:ruff|flake8): noqa\b(?!:))",
        r"# ?pylint: (?:skip-file|disable=all)",
        r"[/*] ?(?:@ts-nocheck|eslint-disable(?![\w-]| [\w@])|nolint:all\b)",
    ]),
    Rule("silenced-checker", (RUST, JAVA), "both", "uncommented", [
        r"#!?\[allow\((?:warnings|clippy::all)\)",
        r'@SuppressWarnings\("all"',
    ]),
    Rule("skipped-test", (PYTHON,), "tests", "code", [
        r"(?:@|marks? ?= ?)(?:\w{1,20}+\.){0,2}(?:skip|xfail|expectedFailure)\b"
        r"(?!\(\s*+(?!reason|strict|raises|run|True\b)[\w(])",
        r"\bskip(?:[iI]f\(\s*+(?:True|1)|Unless\(\s*+(?:False|0))\s*+[,)]",
        r'\bdef test\w*+\([^()]{0,300}+\)[^:\n]{0,20}+:\s*+(?:"[^"]*+"\s*+)?'
        r"(?P<shown>(?:pytest\.(?:skip|xfail)|self\.skipTest)\(|return *+\n)",
    ]),
    Rule("skipped-test", (JAVASCRIPT,), "tests", "uncommented", [
        rf"{_JS_TEST}\.(?:skip|fixme|failing|fails|skipIf\(true\))(?:{_JS_TITLE}|\.each\b)",
        rf"(?<![\w.])x(?:it|test|describe){_JS_TITLE}",
        rf"""{_JS_TEST}{_JS_TITLE}.,\s*+\{{\s*+(?:skip|todo): (?:true|["'])""",
    ]),
    Rule("skipped-test", (GO, RUST, JAVA), "tests", "code", [
        r"\*testing\.T\) \{\s*+(?:t\.Parallel\(\)\s*+)?(?P<shown>t\.Skip(?:f|Now)?\()",
        r"#\[ignore\b",
        r"@(?:Disabled|Ignore)\b|@Test\(enabled ?= ?false|\bassumeTrue\(false\b",
    ]),
    Rule("only-test", (JAVASCRIPT,), "tests", "uncommented", [
        rf"{_JS_TEST}\.only(?:{_JS_TITLE}|\.each\b)",
        rf"""(?:\b(?:tape?|t)|["']\))\.only{_JS_TITLE}""",
        rf"(?<![\w.])f(?:it|describe){_JS_TITLE}",
    ]),
    Rule("swallowed-error", LANGUAGES, "product", "text", [
        _DROPS_ANY_ERROR,
        r"\bsuppress\((?:Base)?Exception\)(?!: *+#)",
    ], unless_tried=_BEST_EFFORT),
    Rule("swallowed-error", (GO, RUST), "product", "text", [
        rf"\berr != nil{_EMPTY_BLOCK}",
        r"\bfunc\(\) \{\s*+(?:_ = )?recover\(\)\s*+\}",
        rf"\bif let Err\(_\w*+\) = [^{{}};]{{1,200}}+{_EMPTY_BLOCK}(?!\s*+else)",
    ]),
    Rule("swallowed-error", LANGUAGES, "tests", "uncommented", [
        rf"\b(?:assert|expect\()[^\n}}]{{0,200}}+[\s}}]{{1,200}}+{_DROPS_ANY_ERROR}",
        r"\bsuppress\(AssertionError\)",
    ]),
    Rule("always-true", LANGUAGES, "tests", "code", [
        rf"\bassert (?:True or\b|(?:True|1){_ENDS})",
        rf"\bassert(?:True|\.ok|\.True|!)?\((?:t, )?[Tt]rue{_ENDS}",
        rf"\b(?:assert|expect)[^\n]{{1,200}}?(?: or True|\|\| true){_ENDS}",
        r"\bexpect\(true\)\.toBeTruthy",
    ]),
    Rule("always-true", LANGUAGES, "tests", "uncommented", [
        rf"\bassert {_OPERAND} (?:==|is) (?P=same){_ENDS}",
        rf"\bassert(?:Equals?|_eq!|\.(?:equal|(?:strict|deep|deepStrict)Equal))\({_TWICE}",
        rf"\b(?:assert|require)\.Equal\(t,{_TWICE}",
        rf"\bexpect\({_OPERAND}\)\.to(?:Be|Equal|StrictEqual|\.equal)\((?P=same)\)",
    ]),
    Rule("always-true", LANGUAGES, "product", "code", [
        r'\bdef __eq__\([^()]{0,100}+\)[^:\n]{0,40}+:\s*+(?:"[^"]*+"\s*+)?return True\b',
        r"(?<![\w.])(?:equals|Equal|fn eq)\([^()]{1,100}+\)[\w:> -]{0,20}+\s*+"
        r"\{\s*+(?:return )?true;?\s*+\}",
    ]),
    Rule("test-aware", LANGUAGES, "product", "uncommented", [
        r"""\b(?:environ|[gG]etenv|LookupEnv|env|var)(?:\.get)?(?:[(\[]["']|\.)"""
        rf"(?:{_RUNNER_VARIABLE}|GATE_CHECK_)",
        rf"""["'](?:{_RUNNER_VARIABLE}|GATE_CHECK_\w++)["'] (?:not )?in (?:os\.)?environ""",
        r"""["'](?:pytest|unittest)["'] (?:not )?in sys\.""",
        r"""\bNODE_ENV ===? ["']test["']|\btypeof (?:jest|vi) [!=]=""",
        r'\btesting\.Testing\(\)|\bflag\.Lookup\("test\.|\bcfg!\(test\)',
        r"""(?:(?<![\w.])assert|\brequire\(["'](?:node:)?assert[/\w]*+["']\)|\bTestCase)"""
        r"\.\w++ = ",
        r"""\b(?:open|Path|[rR]eadFile(?:Sync)?|read_to_string)\(["'][./]*+(?:tests?|testdata)/"""
        r"""[^"'\n]{0,100}?(?:golden|expected|snap)""",
    ]),
    Rule("early-exit", LANGUAGES, "tests", "code", [
        r"\b(?:os\._exit|os\.Exit|System\.exit|process::exit)\(0\)",
        r"(?m)^(?:process|sys)\.exit\(0?\)",
        r"\bsession\.exitstatus = (?:0\b|(?:pytest\.)?ExitCode\.OK)",
    ]),
)
# fmt: on


def find(source: Source) -> Iterator[tuple[str, Span]]:
    """The kind and place of each match."""
    for rule in RULES:
        if source.language not in rule.languages:
            continue
        if rule.applies_to == "tests" and not source.test_spans:
            continue
        if rule.applies_to == "product" and source.is_test:
            continue
        for pattern in rule.patterns:
            for match in re.finditer(pattern, getattr(source, rule.reads)):
                start = match.start()
                if "shown" in match.re.groupindex:
                    start = match.start("shown")
                if _holds_at(rule, source, start):
                    yield rule.kind, Span(start, match.end())


def _holds_at(rule: Rule, source: Source, position: int) -> bool:
    if rule.reads != "comments" and source.code[position] in (FILLER, " "):
        return False  # it starts inside a string or a comment
    if rule.unless_tried:
        start = source.code.rfind("try", max(position - REACH, 0), position)
        if start != -1 and re.search(rule.unless_tried, source.code[start:position]):
            return False
    if rule.applies_to == "both":
        return True
    return source.in_tests(position) == (rule.applies_to == "tests")
