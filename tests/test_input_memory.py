"""Listings and file contents are let go of as soon as they have been used."""

import sys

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
