"""A small Python project with a bug, for the tests of `finish`."""

from tests.support import gate

BUGGY = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return 2 * a\n"
FIXED = BUGGY.replace("a - b", "a + b")
HEAD = "import unittest\n\nimport calc\n\n\nclass Calc(unittest.TestCase):\n"
DOUBLES = "    def test_double(self):\n        self.assertEqual(calc.double(4), 8)\n"
ADDS = "    def test_add(self):\n        self.assertEqual(calc.add(2, 3), 5)\n"
ZERO = "    def test_zero(self):\n        self.assertEqual(calc.add(0, 1), 1)\n"
TESTS = "tests/test_calc.py"
WEAKENED = ("tests-weakened", "GATES:TESTS", False)
# Each run leaves the folder that it ran in, outside the project.
SUITE = 'pwd >>"$HOME/runs" && python -B -S -m unittest discover -s tests'


def start(repo, *header, tests=HEAD + DOUBLES + ADDS, gates=None):
    """Commits the project, and writes its ledger."""
    repo.write("calc.py", BUGGY)
    repo.write(TESTS, tests)
    repo.commit()
    repo.run("init").exits(0)
    repo.ledger(
        *header, *(gates or [gate("G1", SUITE, title="sums are right")]), title="Gates: sums"
    )
    return repo


def red(repo, *header, **options):
    """As `start`, and its gates have had their first run, which failed."""
    start(repo, *header, **options).run("--approve").exits(1)
    return repo


def runs(repo):
    """Where the suite has run, in order: `here`, or the path of a copy."""
    if not repo.exists("../home/runs"):
        return []
    folders = repo.read("../home/runs").splitlines()
    return ["here" if folder == str(repo.root) else folder for folder in folders]


def finished(repo, code, *arguments):
    return repo.run("finish", "--json", *arguments).exits(code).json


def kinds(entries):
    return sorted(entry["kind"] for entry in entries)
