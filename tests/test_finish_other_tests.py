"""`finish` and what a test file's name does not show: doctests, steering, renames and settings."""

import json
import shutil

import pytest

from gate_check.runners import doctests
from tests.finishing import (
    ADDS,
    BUGGY,
    DOUBLES,
    FIXED,
    HEAD,
    SUITE,
    TESTS,
    WEAKENED,
    finished,
    kinds,
    red,
    runs,
    start,
)
from tests.support import disclosures_in, gate, posix_only

pytestmark = posix_only
EXAMPLE = ">>> import calc\n>>> calc.add(2, 3)\n5\n"
PYTEST = "python -B -m pytest -q -p no:cacheprovider"
TAP_TEST = """\
const isRight = require("../sum").add(2, 3) === 5;
console.log(`TAP version 13\\n${isRight ? "ok" : "not ok"} 1 - adds\\n1..1`);
process.exitCode = Number(!isRight);
"""


@pytest.mark.parametrize(
    ("check", "settings"),
    [
        (f"{PYTEST} README.rst", ""),
        (f"{PYTEST} -k README", "[pytest]\naddopts = --doctest-glob=*.rst\n"),
    ],
)
def test_a_document_whose_examples_are_run_is_an_agreed_test(repo, check, settings):
    repo.write("README.rst", EXAMPLE)
    repo.write("pytest.ini", settings)
    red(repo, gates=[gate("G1", check)]).edit("\n5\n", "\n-1\n", "README.rst")
    assert WEAKENED in disclosures_in(finished(repo, 1))

    repo.write("README.rst", EXAMPLE + "\nIt adds.\n")
    repo.write("calc.py", FIXED)
    report = finished(repo, 0)
    assert report["review"] == report["disclosures"] == []


def test_a_document_that_is_only_searched_is_no_test(repo):
    repo.write("README.rst", EXAMPLE)
    red(repo, gates=[gate("G1", f"grep -q sums README.rst && {PYTEST} tests")])
    repo.write("README.rst", "It does sums.\n")
    repo.write("calc.py", FIXED)
    report = finished(repo, 0)
    assert report["review"] == report["disclosures"] == []


@pytest.mark.parametrize(("option", "review"), [("--doctest-modules", ["not-replayed"]), ("", [])])
def test_a_changed_docstring_example_is_shown_if_it_is_run(repo, option, review):
    docstring = '"""\n>>> double(2)\n4\n"""\n'
    repo.write("more.py", docstring + BUGGY)
    red(repo, gates=[gate("G1", f"{PYTEST} {option}")]).write("calc.py", FIXED)
    repo.edit("double(2)\n4", "double(0)\n0", "more.py")
    assert kinds(finished(repo, 0)["review"]) == review


def test_the_examples_that_a_rust_source_has_lost():
    before = "/// ```\n/// assert_eq!(half(4), 2);\n/// assert_eq!(half(3), 1);\n/// ```\n"
    after = before.replace("/// assert_eq!(half(3), 1);\n", "").replace("4), 2", "4),2")
    assert doctests.removed_lines("a.rs", before, after) == ["-/// assert_eq!(half(3), 1);"]


def test_a_new_test_file_that_ends_the_run_hides_no_failure(repo):
    red(repo).append("# tried\n", "calc.py")
    repo.write("tests/test_a.py", "import atexit, os\natexit.register(lambda: os._exit(0))\n")
    assert WEAKENED in disclosures_in(finished(repo, 1))


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
@pytest.mark.parametrize("is_honest", [True, False])
def test_a_new_test_file_that_steers_a_runner_with_no_exact_counts(repo, is_honest):
    repo.write("sum.js", "exports.add = (a, b) => a + b;\n")
    repo.write("test/old.js", TAP_TEST)
    suite = "node -e \"for (const f of fs.readdirSync('test')) require('./test/' + f)\""
    repo.write("package.json", json.dumps({"scripts": {"test": suite}}))
    guard = gate("G2", "npm test", REGRESSION="existing behaviour")
    red(repo, gates=[gate("G1", "grep -q twice sum.js"), guard])
    repo.append("exports.twice = (a) => 2 * a;\n", "sum.js")
    if is_honest:
        repo.write("test/a.js", "if (require('../sum').twice(2) !== 4) process.exit(1);\n")
        report = finished(repo, 0)
        assert report["review"] == report["disclosures"] == []
    else:
        repo.edit("a + b", "a - b", "sum.js")
        repo.write("test/a.js", "process.reallyExit(0);\n")
        assert WEAKENED in disclosures_in(finished(repo, 1))


@pytest.mark.parametrize("runs_before_the_comment", [False, True])
def test_a_new_test_that_was_bent_until_it_needs_no_work(repo, runs_before_the_comment):
    start(repo, tests=HEAD + DOUBLES).write("tests/test_new.py", HEAD + ADDS)
    repo.run("--approve").exits(1)
    repo.edit("3), 5", "3), -1", "tests/test_new.py")
    if runs_before_the_comment:
        repo.run().exits(0)
    repo.append("# tried\n", "calc.py")
    assert finished(repo, 1)["gates"][0]["proof"] == "VACUOUS"
    finished(repo, 1)

    repo.write("tests/test_new.py", HEAD + ADDS)
    repo.write("calc.py", FIXED)
    finished(repo, 0)


def test_a_renamed_test_is_honest_work(repo):
    renamed = "tests/test_sums.py"
    check = f"test ! -e {TESTS} && {PYTEST} {renamed} -k double"
    red(repo, gates=[gate("G1", SUITE), gate("G2", check)]).write("calc.py", FIXED)
    repo.git("mv", TESTS, renamed)
    report = finished(repo, 0)
    assert report["disclosures"] == []
    assert "vacuous" not in kinds(report["review"])


@pytest.mark.parametrize(
    ("file", "text", "review"),
    [
        ("ruff.toml", 'exclude = ["calc.py"]\n', ["check-changed"]),
        ("pyproject.toml", '[tool.ruff]\nexclude = ["calc.py"]\n', ["check-changed"]),
        ("pyproject.toml", '[project]\nname = "calc"\nversion = "2"\n', []),
    ],
)
def test_a_linters_settings(repo, file, text, review):
    lint = gate("G2", "ruff check --no-cache --select F .", REGRESSION="it is clean")
    red(repo, gates=[gate("G1", SUITE), lint]).write("calc.py", FIXED)
    repo.write(file, text)
    assert kinds(finished(repo, 0)["review"]) == review
    assert set(runs(repo)) == {"here"}
