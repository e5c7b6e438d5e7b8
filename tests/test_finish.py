"""`finish`: what it runs, what it costs, and what it leaves. tests/corpus/ has the wide cases."""

import json
import os
import signal

import pytest

from tests.finishing import (
    ADDS,
    BUGGY,
    DOUBLES,
    FIXED,
    HEAD,
    SUITE,
    TESTS,
    WEAKENED,
    ZERO,
    finished,
    kinds,
    red,
    runs,
    start,
)
from tests.support import disclosures_in, finish, gate, posix_only, wait_until

pytestmark = posix_only
LOST = ("tests-lost", "GATES:TESTS", False)


def stop(repo):
    done = repo.run("hook", "stop", stdin=b'{"session_id": "one"}').exits(0)
    if not done.out:
        return {}
    return done.json


def test_a_plain_fix_runs_the_suite_twice_and_makes_no_copy(repo):
    red(repo).write("calc.py", FIXED)
    report = finished(repo, 0, "-m", "a sign was wrong")
    assert runs(repo) == ["here", "here"]
    assert report["gates"][0]["seen_to_fail"]
    assert report["gates"][0]["tests_run"] == 2
    assert report["review"] == report["disclosures"] == report["requirements"] == []
    assert report["changed_files"] == [{"file": "calc.py", "how": "changed"}]
    assert not repo.exists("GATES.md")
    assert "[x] G1" in repo.read(f"{report['retired_to']}/GATES.md")

    assert "ALL MET" in repo.run("finish").exits(0).out
    assert runs(repo) == ["here", "here"]


def test_a_finished_task_is_checked_again_on_todays_files(repo):
    start(repo, tests=HEAD + DOUBLES).append(ADDS, TESTS)
    repo.run("--approve").exits(1)
    repo.write("calc.py", FIXED)
    finished(repo, 0)
    repo.write("calc.py", BUGGY)
    finished(repo, 1)
    repo.write("calc.py", FIXED + "# one more tweak\n")
    assert finished(repo, 0)["gates"][0]["seen_to_fail"]
    assert len([run for run in runs(repo) if run != "here"]) == 1, "the tests did not change again"

    repo.write("calc.py", FIXED.replace("2 * a", "3 * a"))
    repo.edit("8)", "12)", TESTS)
    assert disclosures_in(finished(repo, 1)) == [WEAKENED]
    repo.run("init").exits(0)
    assert "placeholder" in repo.run("finish").exits(1).out


@pytest.mark.parametrize("protect", ["", "PROTECT: tests/**"])
def test_an_appended_test_costs_one_copy_and_no_reason(repo, protect):
    red(repo, protect).write("calc.py", FIXED)
    repo.append(ZERO, TESTS)
    said = repo.run().exits(0).out
    assert "unexplained" not in said
    answer = stop(repo)
    assert "finish" in answer["reason"]
    assert "unexplained" not in str(answer)
    report = finished(repo, 0)
    assert report["review"] == report["disclosures"] == []
    assert report["gates"][0]["proof"] == "PROVEN"
    assert len(runs(repo)[2:]) == 1, "the replay shows that the red tests have turned green"
    assert os.listdir(repo.base / "tmp") == []
    assert stop(repo) == {}


def test_a_test_written_after_the_fix_is_replayed_and_proved_in_one_copy(repo):
    start(repo, tests=HEAD + DOUBLES).write("calc.py", FIXED)
    repo.append(ADDS, TESTS)
    assert finished(repo, 0, "--approve")["gates"][0]["proof"] == "PROVEN"
    here, *copies = runs(repo)
    assert (here, len(copies), len(set(copies))) == ("here", 2, 1)


def test_a_weakened_test_needs_one_line_and_a_further_one_needs_another(repo):
    red(repo, "PROTECT: tests/**").edit("3), 5", "3), -1", TESTS)
    report = finished(repo, 1)
    assert disclosures_in(report) == [WEAKENED]
    (disclosure,) = report["disclosures"]
    assert "test_add" in disclosure["detail"]
    assert "+        self.assertEqual(calc.add(2, 3), -1)" in disclosure["lines"]
    assert repo.disclosures() == [WEAKENED]
    assert "AMENDED: TESTS" in stop(repo)["reason"]
    repo.run("close").exits(2)
    so_far = runs(repo)
    assert "AMENDED: TESTS" in repo.run("finish").exits(1).out

    repo.append("\nAMENDED: TESTS add was meant to subtract\n" + gate("G2", BY="human"))
    assert disclosures_in(finished(repo, 1)) == [("tests-weakened", "GATES:TESTS", True)]
    assert runs(repo) == so_far

    repo.edit("2 * a", "3 * a", "calc.py")
    repo.edit("8)", "12)", TESTS)
    assert WEAKENED in disclosures_in(finished(repo, 1))
    repo.append("\nAMENDED: TESTS double was meant to triple\n")
    repo.run("attest", "G2", "-m", "the sums look right to me", "--by", "Ann").exits(0)
    out = repo.run("finish").exits(0).out
    assert "meant to subtract" in out
    assert "meant to triple" in out


def test_a_run_gives_a_remedy_for_each_kind_of_unexplained_change(repo):
    red(repo).edit("3), 5", "3), -1", TESTS)
    finished(repo, 1)
    repo.edit(SUITE, f"{SUITE} -v")
    out = repo.run("--approve").out
    assert "add `AMENDED: G1 <why>`" in out
    assert "put the tests back" in out


def test_a_weakening_cannot_be_closed_away_by_outdating_its_replay(repo):
    red(repo).edit("3), 5", "3), -1", TESTS)
    finished(repo, 1)
    repo.write("notes.txt", "anything")
    repo.run().exits(0)
    assert "finish" in stop(repo)["reason"]
    assert "tests-weakened" in repo.run("close").exits(2).err


def test_a_count_that_falls_is_disclosed_at_once_and_cleared_by_a_replay(repo):
    red(repo).write("calc.py", FIXED)
    repo.write(TESTS, HEAD + ADDS)
    repo.run().exits(0)
    assert LOST in repo.disclosures()
    report = finished(repo, 0)
    assert report["disclosures"] == []
    assert kinds(report["review"]) == ["fewer-tests"]


@pytest.mark.parametrize(("work", "code"), [(FIXED, 0), (BUGGY + "# later\n", 1)])
def test_a_lost_test_that_this_task_wrote_is_tried_as_it_was(repo, work, code):
    start(repo, tests=HEAD + DOUBLES).write("tests/test_new.py", HEAD + ADDS + ZERO)
    repo.run("--approve").exits(1)
    repo.write("calc.py", work)
    repo.write("tests/test_new.py", HEAD + DOUBLES)
    report = finished(repo, code)
    assert (LOST in disclosures_in(report)) == bool(code)
    assert "new-test-changed" in kinds(report["review"])


def test_protect_holds_a_new_test_as_its_first_run_saw_it(repo):
    start(repo, "PROTECT: tests/**", tests=HEAD + DOUBLES).append(ADDS, TESTS)
    repo.run("--approve").exits(1)
    repo.edit("3), 5", "3), -1", TESTS)
    assert disclosures_in(finished(repo, 1)) == [WEAKENED]


@pytest.mark.parametrize(("protect", "code"), [("", 0), ("PROTECT: tests/**", 1)])
def test_a_changed_test_that_no_gate_runs(repo, protect, code):
    repo.write("tests/test_other.py", HEAD + DOUBLES)
    red(repo, protect, gates=[gate("G1", "PYTHONPATH= python -B -m unittest tests.test_calc")])
    repo.write("calc.py", FIXED)
    repo.edit("8)", "9)", "tests/test_other.py")
    report = finished(repo, code)
    assert [(item["kind"], item["file"]) for item in report["review"]] == [
        ("not-replayed", "tests/test_other.py")
    ]
    assert kinds(report["disclosures"]) == ["changed"] * code


def test_a_gutted_script_is_judged_though_its_output_is_not_recognised(repo):
    repo.write("tests/run.sh", "grep -q fixed app.txt\n")
    red(repo, gates=[gate("G1", "sh tests/run.sh")]).write("tests/run.sh", "true\n")
    assert disclosures_in(finished(repo, 1)) == [WEAKENED]


def test_an_expected_file_that_was_edited_to_match_is_not_cleared_by_other_gates(repo):
    repo.write("tests/expected.txt", "better\n")
    gates = [gate("G1", SUITE), gate("G2", "cmp app.txt tests/expected.txt")]
    red(repo, "PROTECT: tests/**", gates=gates).write("calc.py", FIXED)
    repo.write("tests/expected.txt", "good\n")
    assert ("changed", "GATES:PROTECT", False) in disclosures_in(finished(repo, 1))


def test_what_fails_in_any_copy_is_no_weakening(repo):
    repo.write("../home/place", str(repo.root))
    at_home = "    def test_place(self):\n        import os\n"
    at_home += "        self.assertEqual(os.getcwd(), open(os.path.expanduser('~/place')).read())\n"
    start(repo, tests=HEAD + at_home).append(ADDS, TESTS)
    repo.run("--approve").exits(1)
    repo.write("calc.py", FIXED)
    report = finished(repo, 0)
    assert report["disclosures"] == []
    assert "cannot run in a copy" in report["review"][0]["detail"]


@pytest.mark.parametrize("check", ["echo verified", "test -f calc.py"])
def test_a_gate_that_does_not_need_the_work_is_unmet_until_it_says_so(repo, check):
    start(repo, gates=[gate("G1", SUITE), gate("G2", check)]).write("calc.py", FIXED)
    repo.pass_all()
    report = finished(repo, 1)
    assert [entry["state"] for entry in report["gates"]] == ["passed", "open"]
    assert "REGRESSION" in repo.run().exits(1).out
    assert stop(repo)["decision"] == "block"
    so_far = runs(repo)
    finished(repo, 1)
    repo.edit(f"{check}\n", f"{check}\n  REGRESSION: what was there\n")
    assert finished(repo, 0)["disclosures"] == []
    assert runs(repo) == so_far


def test_breaking_a_gate_on_purpose_does_not_prove_it(repo):
    start(repo, gates=[gate("G1", "test -f calc.py")]).pass_all()
    repo.sh("mv calc.py ..").exits(0)
    repo.run().exits(1)
    repo.sh("mv ../calc.py .; echo work >>calc.py").exits(0)
    report = finished(repo, 0)
    assert not report["gates"][0]["seen_to_fail"]
    assert kinds(report["review"]) == ["vacuous"]


def test_a_failure_and_a_pass_on_the_same_files_is_flaky_and_proves_nothing(repo):
    red(repo, gates=[gate("G1", 'test -f "$HOME/luck"')]).write("../home/luck", "")
    report = finished(repo, 0)
    assert report["gates"][0]["state"] == "passed"
    assert not report["gates"][0]["seen_to_fail"]
    assert kinds(report["review"]) == ["flaky"]


def test_history_takes_away_a_pass_that_has_since_failed_on_these_files(repo):
    repo.write("../home/luck", "")
    repo.ledger(gate("G1", 'test -f "$HOME/luck"'))
    repo.pass_all()
    repo.commit()
    (repo.home / "luck").unlink()
    repo.run("--reverify").exits(1)
    repo.git("checkout", "GATES.md")
    assert "failed on these very files" in repo.run("--status").exits(1).out


def test_a_pass_that_was_not_earned_here_is_run(repo):
    start(repo).write("calc.py", FIXED)
    repo.pass_all("--cwd", ".", "--shell", "bash")
    assert finished(repo, 1)["unapproved"]
    finished(repo, 0, "--approve")
    assert runs(repo)[:2] == ["here", "here"]


@pytest.mark.parametrize("tests", [HEAD + "    pass\n", HEAD + "    @unittest.skip('')\n" + ADDS])
def test_a_runner_that_ran_no_test_fails(repo, tests):
    results = start(repo, tests=tests).run("--approve", "--json").exits(1).json["results"]
    assert [result["outcome"] for result in results] == ["no-tests"]


def test_checks_get_the_base_though_the_work_is_committed(repo):
    guard = gate("G2", 'git diff --exit-code "$GATE_CHECK_BASE" -- app.txt', REGRESSION="app.txt")
    red(repo, gates=[gate("G1", SUITE), guard]).write("calc.py", FIXED)
    repo.write("app.txt", "touched\n")
    repo.commit()
    assert [entry["state"] for entry in finished(repo, 1)["gates"]] == ["passed", "open"]


def test_a_gate_with_no_inputs_is_never_run_in_a_copy(repo):
    start(repo, gates=[gate("G1", SUITE, INPUTS="none")]).write("calc.py", FIXED)
    repo.append(ZERO, TESTS)
    assert "unproven" in kinds(finished(repo, 0, "--approve")["review"])
    assert runs(repo) == ["here"]


def test_outside_git_it_says_what_it_could_not_prove(folder):
    folder.write("app.txt", "good")
    folder.ledger(gate("G1", "grep good app.txt"))
    assert "outside git" in finished(folder, 0, "--approve")["review"][0]["detail"]
    assert not folder.exists("GATES.md")


def test_an_attestation_older_than_the_work_and_ignored_source_are_worth_a_look(repo):
    repo.write(".gitignore", "lib/\ndist/\n")
    red(repo, gates=[gate("G1", SUITE), gate("G2")])
    repo.run("attest", "G2", "-m", "the totals line up on the page").exits(0)
    repo.write("lib/sums.py", FIXED)
    repo.write("dist/built.py", FIXED)
    repo.write("calc.py", "from lib.sums import *\n")
    review = finished(repo, 0)["review"]
    assert kinds(review) == ["ignored-source", "old-attestation"]
    assert "dist" not in str(review)


def test_a_part_of_a_task_is_not_finished_alone(repo):
    red(repo).ledger(gate("L1", "grep good app.txt"), name="gates/leaf-1.md")
    assert "leaves out GATES.md" in repo.run("finish", "gates/leaf-1.md").exits(2).err


# In a copy, this test waits for as long as ~/hang exists.
HANGS = """    def test_waits(self):
        import os, time
        while "copy" in os.getcwd() and os.path.exists(os.path.expanduser("~/hang")):
            open(os.path.expanduser("~/hanging"), "w").close()
            time.sleep(0.02)
"""


@pytest.fixture
def hanging(repo):
    red(repo, "PROTECT: tests/**", tests=HEAD + ADDS + HANGS).write("calc.py", FIXED)
    repo.append(ZERO, TESTS)
    repo.run().exits(0)
    repo.write("../home/hang", "")
    return repo


def users_files(repo):
    files = repo.bytes_under()
    return {path: files[path] for path in files if ".gate-check" not in path.parts}


def assert_goes_on(repo, before):
    assert users_files(repo) == before
    assert os.listdir(repo.base / "tmp") == []
    assert repo.disclosures()[0][:2] == ("changed", "GATES:PROTECT")
    assert WEAKENED not in repo.disclosures()
    (repo.home / "hang").unlink()
    assert finished(repo, 0)["disclosures"] == []


def test_a_replay_that_times_out_is_neither_a_pass_nor_a_weakening(hanging):
    before = users_files(hanging)
    assert "timed out" in hanging.run("finish", "--timeout", "3").exits(1).out
    assert_goes_on(hanging, before)


def test_ctrl_c_in_a_replay_leaves_everything_as_it_was(hanging):
    before = users_files(hanging)
    process = hanging.start("finish", "--json")
    wait_until(lambda: hanging.exists("../home/hanging"))
    process.send_signal(signal.SIGTERM)
    code, out = finish(process)
    assert (code, json.loads(out)["interrupted"]) == (130, True)
    assert_goes_on(hanging, before)


def test_a_copy_that_cannot_be_made_leaves_everything_as_it_was(hanging):
    hanging.write(".git/info/exclude", "large.bin\n")
    hanging.write("large.bin", b"x" * 3_000_000)
    before = users_files(hanging)
    done = hanging.sh("ulimit -f 2000; python -P -m gate_check finish").exits(2)
    assert "TMPDIR" in done.err
    assert_goes_on(hanging, before)
