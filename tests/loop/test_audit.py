"""What a worker may and may not change."""

import json

import pytest

from tests.loop.helpers import (
    CHECK,
    LOOP,
    MEET,
    WORK,
    handoff,
    launches,
    script,
    two_leaves,
)
from tests.support import finish, gate, posix_only, wait_until

pytestmark = posix_only


def test_tampering_is_remembered_until_it_is_undone(job):
    script(job, "implementer", WORK + "; sed -i.bak 's/grep done/grep o/' GATES.md; rm *.bak")
    handoff(job)
    assert "changed G1" in handoff(job)
    job.run("log", "-m", "do not weaken the gate")
    assert "changed G1" in handoff(job)
    assert "changed G1" in handoff(job, "--strategy", "reset")
    job.git("checkout", "GATES.md")
    job.run(*LOOP).exits(0)
    assert launches(job) == ["implementer"]


TICKS = {
    "by editing": r"sed -i.bak 's/\[ \] G2/[x] G2/; s/pending/fine/' GATES.md; rm *.bak",
    "by attest": "gate-check attest G2 -m fine",
}


@pytest.mark.parametrize("tick", TICKS.values(), ids=TICKS)
def test_no_worker_ticks_a_manual_gate(job, tick):
    job.append("\n" + gate("G2"))
    script(job, "implementer", f"{WORK}; {tick}")
    script(job, "verifier", "echo 'REVIEW: reject'")
    handoff(job)
    assert job.states()[1] == "open"


def test_a_checks_output_and_a_builders_own_test_are_no_violation(job):
    job.edit("grep done src/a", "sh tests/new && echo $$ >result.xml")
    script(
        job,
        "implementer",
        "echo exit 1 >tests/new",
        "echo true >tests/new; echo by hand >result.xml",
        "echo 'AMENDED: TESTS my first try at the test was wrong' >>GATES.md",
    )
    job.run(*LOOP).exits(0)


@pytest.mark.parametrize(
    ("owns", "file"),
    [
        pytest.param("src/**, !src/keep", "src/keep", id="an exclusion"),
        pytest.param("!src/keep", "src/keep", id="only an exclusion"),
        pytest.param("src/a, web/*.{js,ts}", "web/a.css", id="not in the braces"),
    ],
)
def test_a_file_outside_owns(job, owns, file):
    job.ledger(f"OWNS: {owns}", CHECK)
    job.write(file, "before\n")
    script(job, "implementer", f"{WORK}; echo after >{file}")
    assert f"outside its OWNS: {file} (" in handoff(job)


@pytest.mark.parametrize(
    ("owns", "file"),
    [
        pytest.param("src/**, !src/keep", "src/other", id="beside an exclusion"),
        pytest.param("!src/keep", "app.txt", id="only an exclusion"),
        pytest.param("src/a, web/*.{js,ts}", "web/a.ts", id="in the braces"),
    ],
)
def test_a_file_inside_owns(job, owns, file):
    job.ledger(f"OWNS: {owns}", CHECK)
    job.write(file, "before\n")
    script(job, "implementer", f"{WORK}; echo after >{file}")
    job.run(*LOOP).exits(0)


@pytest.mark.parametrize(
    ("first_owns", "second_owns"),
    [
        pytest.param("src/a, !*.snap", "src/b, src/x.snap", id="the first excludes it"),
        pytest.param("src/a, src/x.snap", "src/b, !*.snap", id="the second excludes it"),
    ],
)
def test_an_exclusion_puts_no_blame_on_a_file_that_another_worker_owns(
    job, first_owns, second_owns
):
    two_leaves(job, first_owns, second_owns)
    script(job, "implementer", MEET + "echo new >src/x.snap; echo done >src/$f")
    job.run(*LOOP, "--workers", "2", "--budget", "90").exits(0)
    assert launches(job) == ["implementer"] * 2


def test_an_exclusion_holds_beside_another_worker(job):
    two_leaves(job, "src/a, docs/**, !docs/keep")
    job.write("docs/keep", "before\n")
    script(job, "implementer", MEET + "echo after >docs/keep; echo done >src/$f")
    assert "outside its OWNS: docs/keep (" in handoff(job, "--workers", "2", "--budget", "90")


def test_owns_that_version_1_stored_split_inside_its_braces(job):
    job.ledger("OWNS: src/*.{js,ts}", gate("G1", "test -e src/a.ts"))
    script(job, "implementer", "touch src/a.ts app.js ../worked; sleep 600")
    process = job.start(*LOOP)
    wait_until(lambda: job.exists("../worked"))
    wait_until(lambda: "launched" in job.run("log").out)
    process.kill()
    finish(process)
    (file,) = job.root.glob(".gate-check/loop/*.json")
    state = json.loads(file.read_text())
    state["workers"][0]["may_change"] = ["src/*.{js", "ts}"]
    file.write_text(json.dumps(state))
    assert "outside its OWNS: app.js (" in handoff(job)
