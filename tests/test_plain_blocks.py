"""A plain ledger is read without markdown-it, and must be read just as markdown-it would."""

import random

import pytest

from gate_check.ledger.blocks import markdown, plain
from tests.samples import LEDGER_FORMS
from tests.support import CHECKOUT, GOOD, loaded_by

PLAIN_ROWS = [
    *["", "", " ", "     "],
    *["- [ ] G1: a", "- word", "- `code`", "- **G1:** a", "- [a]: b"],
    *["  CHECK: a", "      deep", "  `a`", "  **a**", "  | a |", "  ==="],
    *["word", "[a]: b", "===", "|a|b|", ":-|-:", "a -->"],
    *["# a", "###### ", "<!--", "<!-- a --> b", "<!-->", "```", "````", "```text", "``` "],
]
MARKS = [*"-+*_#>`~<[=|1.) \t\xa0\x0c\0a", "  ", "- ", "**", "```", "<!--", "-->", "<div>", "1. "]


def random_row(dice):
    if dice.random() < 0.9:
        return dice.choice(PLAIN_ROWS)
    return "".join(dice.choices(MARKS, k=dice.randint(1, 5)))


def count_compared(texts):
    compared = 0
    for lines in texts:
        blocks = plain.scan(lines)
        if blocks is not None:
            assert blocks == markdown.scan(lines, "GATES.md"), lines
            compared += 1
    return compared


def test_random_texts_get_markdown_its_answer():
    dice = random.Random(1)
    texts = [[random_row(dice) for _ in range(dice.randint(0, 9))] for _ in range(12_000)]
    assert count_compared(texts) > 4000


def test_ledgers_as_people_write_them_get_markdown_its_answer():
    texts = [form["text"].splitlines() for form in LEDGER_FORMS]
    texts += [path.read_text("utf-8").splitlines() for path in CHECKOUT.glob("examples/**/*.md")]
    assert count_compared(texts) > 30


@pytest.mark.parametrize("file", ["GATES.md", "gates/node-1.md"])
def test_what_init_writes_is_plain(repo, file):
    repo.run("init", file, "-m", "Add a flag. Document `it`.").exits(0)
    assert plain.scan(repo.read(file).splitlines()) is not None


def test_only_a_ledger_of_other_forms_loads_markdown_it(repo):
    repo.ledger(GOOD)
    assert "markdown_it" not in loaded_by(repo, "--approve")
    repo.write("GATES.md", repo.read("GATES.md") + "\n> A remark.\n")
    assert "markdown_it" in loaded_by(repo, "--status")
