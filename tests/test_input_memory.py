"""Listings and file contents are let go of as soon as they have been used."""

import sys
import tracemalloc

import pytest

from gate_check.inputs import snapshot
from gate_check.inputs.index import InputIndex
from gate_check.ledger import parse
from tests.support import GOOD

COUNT_LISTINGS = """
import gc, sys
from gate_check.inputs import snapshot

gc.disable()
committed = snapshot.committed

def counting(top, revision):
    alive = sum(isinstance(thing, snapshot.Snapshot) for thing in gc.get_objects())
    print(alive, file=sys.stderr)
    return committed(top, revision)

snapshot.committed = counting
sys.argv[1:] = ["report", "--base", "base"]
from gate_check.__main__ import main
main()
"""


def test_a_report_does_not_keep_the_listing_of_each_commit(repo):
    repo.git("tag", "base")
    repo.ledger("PROTECT: app.txt", GOOD)
    for number in range(10):
        repo.append(f"\nNote {number}.\n")
        repo.commit()
    counts = repo.call([sys.executable, "-c", COUNT_LISTINGS]).err.split()
    assert len(counts) >= 10
    assert max(map(int, counts)) <= 3


@pytest.mark.parametrize("source", [None, snapshot.staged], ids=["on-disk", "staged"])
def test_large_pages_are_not_all_read_at_once(repo, source):
    for number in range(30):
        repo.write(f"docs/{number}.md", f"{number}\n" + "word\n" * 800_000)
    ledger = parse.load(repo.ledger(GOOD), "GATES.md")
    repo.git("add", "-A")
    tracemalloc.start()
    try:
        InputIndex([ledger], source).select(ledger, ())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 80 << 20
