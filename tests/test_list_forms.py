"""A list key that is written as a sentence."""

import json

import pytest

from gate_check.ledger.term_values import gate_terms, header_terms
from tests.samples import parse_ledger
from tests.support import GOOD, gate

SENTENCE = "`src/a.c`, `docs/d.md`."
TWO_PATHS = [
    SENTENCE,
    "`src/a.c, docs/d.md`.",
    "`src/a.c` and `docs/d.md`",
    "src/a.c and `docs/d.md`",
    "`src/a.c` & docs/d.md",
    "`src/a.c`, and `docs/d.md`.",
    "`src/a.c`; `docs/d.md`;",
    "`src/a.c` `docs/d.md`",
    "`src/a.c` (new, small), `docs/d.md` (the manual).",
    "**`src/a.c`**, **`docs/d.md`**",
    '"src/a.c", "docs/d.md"',
    "\n- `src/a.c`;\n- `docs/d.md`.",
]


@pytest.mark.parametrize("written", TWO_PATHS)
@pytest.mark.parametrize("key", ["OWNS", "PROTECT", "INPUTS", "NEEDS"])
def test_punctuation_is_no_part_of_an_item(key, written):
    ledger = parse_ledger(f"{key}: {written}\n\n{GOOD}")
    assert ledger.header_lists[key] == ("src/a.c", "docs/d.md")


@pytest.mark.parametrize(
    "name",
    ["Terms and Conditions.md", "photo (1).png", "app/(auth)/**", "a;b.c", "src/.", "*.{c,h}"],
)
def test_a_name_keeps_its_own_punctuation(name):
    assert parse_ledger(gate("G1", "true", INPUTS=f"x, {name}")).gates[0].inputs == ("x", name)


NAMES_LIKE_SENTENCES = [
    "docs/Node.js and npm.md",
    "docs/Vue.js & React/**",
    "Acme Inc.",
    "dist/app.v2 (copy)",
    "and more.md",
    "a.c; b.c",
]


@pytest.mark.parametrize("name", NAMES_LIKE_SENTENCES)
@pytest.mark.parametrize("form", ["x, {}", "`x`, {}", '{}, "x".'])
@pytest.mark.parametrize("key", ["OWNS", "PROTECT", "INPUTS", "NEEDS"])
def test_an_item_without_quotes_is_taken_to_the_letter(key, form, name):
    ledger = parse_ledger(f"{key}: {form.format(name)}\n\n{GOOD}")
    assert sorted(ledger.header_lists[key]) == sorted(["x", name])


def test_a_name_like_a_sentence_can_be_left_out():
    ledger = parse_ledger(gate("G1", "true", INPUTS="docs/**, !docs/Node.js and npm.md"))
    assert ledger.gates[0].inputs == ("docs/**", "!docs/Node.js and npm.md")


def test_a_name_like_a_sentence_is_protected(repo):
    name = "docs/Node.js and npm.md"
    repo.write(name, "before\n")
    repo.ledger(f"PROTECT: {name}", GOOD)
    repo.pass_all()
    assert repo.disclosures() == []
    repo.write(name, "after\n")
    assert len(repo.disclosures()) == 1


def test_a_code_span_is_taken_to_the_letter():
    ledger = parse_ledger(gate("G1", "true", INPUTS="`a.c and b.`, !`c.c (old)`."))
    assert ledger.gates[0].inputs == ("a.c and b.", "!c.c (old)")


@pytest.mark.parametrize("written", ["`app.txt` (and lib)", "lib `app.txt`", "app.txt (lib/**)"])
def test_words_that_may_name_an_input_are_not_dropped(repo, written):
    repo.write("lib/a.c", "")
    repo.ledger(gate("G1", "grep good app.txt", INPUTS=written))
    assert "ALL MET" not in repo.run("--approve").out


def test_an_exclusion_of_unclear_reach_is_an_error():
    (error,) = parse_ledger(gate("G1", "true", INPUTS="!`docs/**` and `tests/**`")).errors
    assert "! before each" in error.message


def claim(sandbox, leaf):
    return sandbox.run("--claim", "--scope", "api", "--leaf", leaf)


@pytest.fixture
def claimed(repo):
    """leaf-1 holds a lease on a path that leaf-2 owns too."""
    repo.ledger(f"OWNS: {SENTENCE}", GOOD, name=".unlazy/api/gates/leaf-1.md")
    repo.ledger("OWNS: docs/d.md", GOOD, name=".unlazy/api/gates/leaf-2.md")
    claim(repo, "leaf-1").exits(0)
    return repo


def test_a_second_claim_on_the_last_path_conflicts(claimed):
    assert "CONFLICT" in claim(claimed, "leaf-2").out


def test_a_stored_lease_that_holds_the_punctuation_opens_and_conflicts(claimed):
    (path,) = (claimed.root / ".unlazy/locks").glob("*.lease")
    lease = json.loads(path.read_text()) | {"globs": ["src/a.c", "`docs/d.md`."]}
    path.write_text(json.dumps(lease))
    assert claimed.status()["errors"] == []
    assert "CONFLICT" in claim(claimed, "leaf-2").out


def test_terms_are_the_text_that_stored_contracts_hold():
    header = "".join(f"{key}: {SENTENCE}\n" for key in ("OWNS", "NEEDS", "PROTECT", "INPUTS"))
    ledger = parse_ledger(f"{header}\n{gate('G1', 'true', INPUTS=SENTENCE)}")
    stored = "`docs/d.md`., src/a.c"
    assert list(header_terms(ledger).values()) == [stored] * 4
    assert gate_terms(ledger.gates[0])["INPUTS"] == stored


def test_tidying_a_list_is_no_change_but_narrowing_it_is(repo):
    repo.write("src/a.c", "")
    repo.write("docs/d.md", "")
    repo.ledger(f"OWNS: {SENTENCE}\nPROTECT: {SENTENCE}", gate("G1", "true", INPUTS=SENTENCE))
    repo.pass_all()
    repo.edit(SENTENCE, "src/a.c, docs/d.md")
    assert repo.disclosures() == []
    repo.edit(", docs/d.md", "")
    assert len(repo.disclosures()) == 3
