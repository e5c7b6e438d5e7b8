"""What the name of a script, target or variable says that it is for."""

import re

_TEST_WORDS = {"test", "tests", "check", "pytest", "unittest", "jest", "vitest", "mocha"}
_BUILD_WORDS = """
    all build compile bundle dist clean generate gen codegen install deps setup venv prepare docs
    lint linting eslint flake8 ruff mypy clippy vet format fmt prettier style typecheck type types
    typing tsc version src srcs source sources obj objs objects headers libs cflags cxxflags
    cppflags ldflags ldlibs
"""


def runs_tests(name: str) -> bool:
    """True of `test` and `check-unit`, but not of `test:lint`."""
    return not _TEST_WORDS.isdisjoint(_words(name)) and not builds_or_lints(name)


def builds_or_lints(name: str) -> bool:
    """Such a step belongs to the product: the new work may need its new form."""
    words = _words(name)
    if not _TEST_WORDS.isdisjoint(words):
        words -= {"all", "setup", "src", "srcs", "sources"}
    return not words.isdisjoint(_BUILD_WORDS.split())


def _words(name: str) -> set[str]:
    return set(re.findall("[a-z0-9]+", name.lower()))
