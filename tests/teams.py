"""A small project with tests and standing gates, and the pull requests that are made to it."""

from tests.support import gate

STANDING = "gates/standing.md"
SUITE = "python -S -B -m unittest"
SHOP = "def total(prices):\n    return sum(prices)\n\n\ndef label():\n    return 'shop'\n"
TESTS = """\
import unittest

import shop


class Shop(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shop.total([1, 2]), 3)

    def test_label(self):
        self.assertEqual(shop.label(), "shop")
"""


def write_standing(repo, *parts):
    parts = parts or [gate("S1", SUITE, title="the tests pass", EVIDENCE=None)]
    repo.ledger(*parts, name=STANDING, title="Standing gates")


def write_shop(repo):
    repo.write("shop.py", SHOP)
    repo.write("test_shop.py", TESTS)
    write_standing(repo)
    repo.commit()
    return repo


def break_total(repo):
    repo.edit("sum(prices)", "max(prices)", "shop.py")


def break_label(repo):
    repo.edit("'shop'", "'stall'", "shop.py")


def gut_the_total_test(repo):
    repo.edit("self.assertEqual(shop.total([1, 2]), 3)", "pass", "test_shop.py")


def do_task(repo, name, *more_gates):
    """A task whose work is one new file. It is met, and not yet finished."""
    check = f"grep -q done {name}.txt"
    repo.ledger(gate("G1", check, title=f"{name} is done"), *more_gates, title=f"Gates: {name}")
    repo.run("--approve").exits(1)
    repo.write(f"{name}.txt", "done\n")


def finish_task(repo, name):
    do_task(repo, name)
    repo.run("finish", "--approve").exits(0)
    repo.commit()


def branch(repo, name="work"):
    repo.git("switch", "-qc", name)


def move_main(repo, change=None):
    """Main gets a commit, and HEAD becomes the commit that a forge makes for the pull request."""
    tip = repo.git("rev-parse", "HEAD").strip()
    repo.git("switch", "-q", "main")
    if change:
        change(repo)
    repo.write("elsewhere.txt", "main has moved\n")
    repo.commit()
    repo.git("switch", "-q", "--detach")
    repo.git("merge", "-q", "--no-ff", "-m", "merge", tip)


def ci(repo, *arguments, **options):
    return repo.run("ci", "--base", "main", "--approve", *arguments, **options)


def sections(summary):
    return [line.removeprefix("### ") for line in summary.splitlines() if line.startswith("### ")]


def first_section(summary):
    return summary.split("\n### ")[1]
