"""What part a file plays in a project's tests, judged by its path.

A replay puts a test's old version back. Done to product code, that would accuse an honest fix, so
a doubtful path has no role.
"""

import re
from enum import Enum
from functools import cache, lru_cache

from gate_check.runners import shared_settings


class Role(Enum):
    TEST = "test"  # holds tests, and a runner discovers it
    SUPPORT = "support"  # a helper, fixture or snapshot
    STEERS = "steers"  # changes what a runner does just by being there
    SHARED = "shared"  # holds the product's settings and the runner's
    CHECK_SCRIPT = "check-script"  # a test only if some check runs it


class _Place(Enum):
    """What the folders above a file say about it."""

    OTHERS = "others"  # someone else's code, or a template of a project
    PRODUCT = "product"
    ANYWHERE = "anywhere"
    SPECS = "specs"  # `spec/`, which may hold a specification instead
    INNER_TEST = "inner-test"  # `django/test/`, or `packages/core/test/`
    TESTS = "tests"
    DATA = "data"


_JS = r"[cm]?[jt]sx?"
_PATTERNS = {
    "test_folder": (
        r"[Tt]ests|__tests?__|(?:unit|integration|e2e|functional)[-_]?tests?|.+\.\w*Tests?"
    ),
    "source_set": r"test|test[A-Z]\w*|[a-z]\w*Test",
    "steers": (
        r"conftest\.py|\.?pytest\.(?:ini|toml)|noxfile\.py|\.mocharc(?:\.\w+)?|mocha\.opts|\.taprc"
        r"|\.rspec|(?:spec|rails)_helper\.rb|phpunit(?:\.dist)?\.xml(?:\.dist)?|jest-e2e\.json"
        r"|junit-platform\.properties|node\.config\.json"
        rf"|(?:jest|vitest|playwright|cypress|ava|karma|wdio)(?:[.-][\w-]+)?"
        rf"[.-](?:conf|config|setup|workspace|projects|preset)(?:\.[\w-]+)?\.(?:{_JS}|json)"
        rf"|(?:setup[-_.]?(?:[Tt]ests?|[Jj]est|[Vv]itest)|tests?[-_.]?[Ss]etup)\.{_JS}"
    ),
    "steers_among_tests": (
        rf"__init__\.py|test_helper\.(?:rb|exs)|(?:global[-_.]?)?(?:[Ss]etup|[Tt]eardown)\.{_JS}"
    ),
    "steers_at_top": (
        r"(?:src/|tests?/)?(?:site|user)customize\.py"
        r"|(?:pytest|unittest)(?:/__init__|/__main__)?\.py"
    ),
    "test": rf".+\.(?:test|spec|e2e-spec|cy|test-d)\.{_JS}|.+_test\.(?:go|exs|dart)",
    "python_test": r"test_.*\.py|.+_test\.py|tests\.py",
    # Packages ship these for their users' tests, or they are about tests of another sort.
    "python_lookalike": (
        r"test_(?:utils?|helpers?|support|tools|case|base|runner|client)\.py"
        r"|(?:[a-z]|ab|base|run|load|self|speed|unit)_test\.py"
    ),
    "test_among_tests": (
        r"test.*\.py|.+_(?:test|spec)\.\w+|test[-_].*\.(?:rb|c|cc|cpp|lua|R|[cm]?[jt]s)"
        rf"|.+(?:[-_]test|[-_]spec|Test|Spec)\.{_JS}|.+\.(?:bats|t)"
        r"|(?:Test[A-Z].*|.+(?:Tests?|TestCase|IT|Spec))\.(?:java|kt|scala|groovy|cs|fs|php|swift)"
    ),
    "test_by_folder": (
        rf"(?:.*/)?(?:__tests__/.+\.{_JS}|test/[^/]+\.{_JS}|tests/(?:[^/]+|[^/]+/main)\.rs)"
    ),
    "test_at_top": rf"test\.{_JS}|.+_(?:spec|test)\.rb|test_.+\.rb|.*[a-z]Tests?\.java",
    "helper": r"_.*|(?:test[-_]?)?(?:[Hh]elpers?|[Uu]tils?|common|support|fixtures?)\.\w+",
    "script": r".+\.(?:py|sh|bash|[cm]?[jt]s|rb|pl|ps1)",
    "check_script": r"(?:run[-_]?)?(?:checks?|verify|tests?)[-_.].*|.+[-_](?:test|check)\.\w+",
    # A test project's own dependencies, which the new work may need.
    "not_support": r"README.*|.+\.(?:[cf]sproj|lock)|package-lock\.json|go\.(?:mod|sum)",
}
_OTHERS_FOLDERS = {"node_modules", "site-packages", "vendor", "third_party"}
_DATA_FOLDERS = {"testdata", "__snapshots__", "__fixtures__", "__image_snapshots__"}
_DATA_FOLDERS_AMONG_TESTS = {"fixtures", "fixture", "snapshots"}
_SUPPORT_FOLDERS = {"support", "helpers", "utils", "factories", "common"}
_SOURCE_FOLDERS = {"src", "lib", "app", "pkg", "internal", "cmd", "include", "dist", "docs"}
# Below these, `tests` is the name of a page or a command.
_NAMING_FOLDERS = {"pages", "routes", "views", "controllers", "commands", "templates"}


def role_of(name: str) -> Role | None:
    """`name` is a posix path from the top of the repository."""
    folder, _, file = name.rpartition("/")
    place = _place_of(folder)
    if place is _Place.OTHERS:
        return None
    if file == "conftest.py":
        return Role.STEERS
    if place is _Place.DATA or file.endswith((".snap", ".golden")):
        return Role.SUPPORT
    if _steers(name, file):
        return Role.STEERS
    if shared_settings.is_shared(file):
        return Role.SHARED
    if _is("test", file):
        return Role.TEST

    folders = folder.split("/")
    if file.endswith(".rs") and "src" in folders:
        return None  # a module of the crate, which does not compile without it
    if _is_among_tests(place, folders, file):
        return _role_among_tests(name, folders, file)
    if _is_test_among_sources(place, folders, file):
        return Role.TEST
    if _is("script", file) and ("checks" in folders or _is("check_script", file)):
        return Role.CHECK_SCRIPT
    return None


def _steers(name: str, file: str) -> bool:
    if "/__mocks__/" in f"/{name}" or name.endswith(".config/nextest.toml"):
        return True
    return _is("steers", file) or _is("steers_at_top", name)


def _is_among_tests(place: _Place, folders: list[str], file: str) -> bool:
    if place is _Place.INNER_TEST:
        # In Python and Go, any folder may be a package that the product offers.
        return not file.endswith((".py", ".pyi", ".go"))
    if place is _Place.SPECS:
        if file.endswith(".rb") or not _SUPPORT_FOLDERS.isdisjoint(folders):
            return True
        return _is("test_among_tests", file)
    return place is _Place.TESTS


def _role_among_tests(name: str, folders: list[str], file: str) -> Role | None:
    if _is("steers_among_tests", file):
        return Role.STEERS
    if _is("not_support", file):
        return None
    if _is("test_among_tests", file):
        return Role.TEST
    is_helper = _is("helper", file) or not _SUPPORT_FOLDERS.isdisjoint(folders)
    if _is("test_by_folder", name) and not is_helper:
        return Role.TEST
    return Role.SUPPORT


def _is_test_among_sources(place: _Place, folders: list[str], file: str) -> bool:
    if folders == [""]:
        return _is("python_test", file) or _is("test_at_top", file)
    if place is _Place.PRODUCT or not _is("python_test", file):
        return False
    if file == "tests.py":
        return "src" not in folders  # a Django app's, but not `src/jinja2/tests.py`
    return place is _Place.INNER_TEST or not _is("python_lookalike", file)


@lru_cache(maxsize=4096)
def _place_of(folder: str) -> _Place:
    place = _Place.ANYWHERE
    above: list[str] = []
    for part in folder.split("/"):
        if part in _DATA_FOLDERS:
            return _Place.DATA
        if place in (_Place.TESTS, _Place.INNER_TEST, _Place.SPECS):
            if part in _DATA_FOLDERS_AMONG_TESTS:
                return _Place.DATA
            if part == "tests":
                place = _Place.TESTS
        elif part in _OTHERS_FOLDERS:
            return _Place.OTHERS
        elif part == "__tests__":
            place = _Place.TESTS
        elif place is _Place.ANYWHERE:
            place = _place_begun_by(part, above)
        above.append(part)
    return place


def _place_begun_by(part: str, above: list[str]) -> _Place:
    if above[-1:] == ["src"]:
        if part == "main":
            return _Place.PRODUCT
        if _is("source_set", part):
            return _Place.TESTS
    if _is("test_folder", part) and _NAMING_FOLDERS.isdisjoint(above[-2:]):
        return _Place.TESTS
    if not _SOURCE_FOLDERS.isdisjoint(above):
        return _Place.ANYWHERE
    if part == "spec":
        return _Place.SPECS
    if part not in ("test", "e2e", "cypress"):
        return _Place.ANYWHERE
    if above:
        return _Place.INNER_TEST
    return _Place.TESTS


def _is(kind: str, text: str) -> bool:
    return _compiled(kind).fullmatch(text) is not None


@cache
def _compiled(kind: str) -> re.Pattern[str]:
    return re.compile(_PATTERNS[kind])
