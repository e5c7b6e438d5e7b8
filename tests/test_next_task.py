"""What one task leaves is the next one's base, and never its work."""

import pytest

from tests.finishing import ADDS, DOUBLES, FIXED, HEAD, SUITE, TESTS, WEAKENED, finished, start
from tests.support import disclosures_in, gate, posix_only

pytestmark = posix_only


@pytest.fixture
def met(repo):
    """A fix with its test, all met and uncommitted."""
    start(repo, tests=HEAD + DOUBLES).append(ADDS, TESTS)
    repo.run("--approve").exits(1)
    repo.write("calc.py", FIXED)
    repo.run().exits(0)
    return repo


def write_next_ledger(repo):
    repo.ledger(gate("G1", SUITE, title="the manual is right"), title="Gates: the manual")
    repo.write("README", "It adds.\n")


ENDINGS = {
    "finished": "python -m gate_check finish",
    "finished-and-tweaked": "python -m gate_check finish && echo '# a tweak' >>calc.py",
    "closed": "python -m gate_check close && python -m gate_check init",
    "closed-and-committed": (
        "python -m gate_check close && git add -A && git commit -qm work "
        "&& python -m gate_check init"
    ),
}


@pytest.mark.parametrize("ending", ENDINGS.values(), ids=ENDINGS)
def test_the_last_tasks_fix_does_not_prove_the_next_ones_gate(met, ending):
    met.sh(ending).exits(0)
    write_next_ledger(met)
    report = finished(met, 1, "--approve")
    assert report["gates"][0]["proof"] == "VACUOUS"
    assert report["disclosures"] == []


def arrives_from_upstream(repo):
    repo.git("clone", "-q", "-b", "main", ".", "../upstream")
    upstream = repo.at("../upstream")
    upstream.write("NEWS", "news\n")
    upstream.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", "../upstream", "main")


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_pull_does_not_take_the_last_tasks_tests_out_of_the_base(met, is_committed):
    met.git("switch", "-q", "-c", "feature")
    finished(met, 0)
    if is_committed:
        met.commit()
    met.run("init").exits(0)
    write_next_ledger(met)
    met.pass_all()
    arrives_from_upstream(met)
    met.edit("a + b", "a * b", "calc.py")
    met.edit("3), 5", "3), 6", TESTS)
    report = finished(met, 1)
    assert disclosures_in(report) == [WEAKENED]
    assert [entry["file"] for entry in report["changed_files"]] == ["README", "calc.py", TESTS]


def test_an_abandoned_tasks_tests_are_not_lost_by_the_next(repo):
    start(repo, tests=HEAD + DOUBLES).write("tests/test_new.py", HEAD + ADDS + DOUBLES)
    repo.run("--approve").exits(1)
    repo.run("close", "-m", "the user dropped it").exits(0)
    (repo.root / "tests/test_new.py").unlink()
    repo.run("init").exits(0)
    repo.ledger(gate("G1", "test -f README"), gate("G2", SUITE, REGRESSION="sums"), title="Next")
    repo.write("README", "It adds.\n")
    assert all(explained for *_, explained in disclosures_in(finished(repo, 0, "--approve")))
