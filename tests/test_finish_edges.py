"""Where it is hard for `finish` to tell a shortcut from honest work."""

import os
import shutil

import pytest

from gate_check.base import line_diff
from tests.finishing import (
    ADDS,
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
PROTECTED = ("changed", "GATES:PROTECT", False)
PYTEST = "PYTHONPATH= python -B -m pytest -p no:cacheprovider"


@pytest.mark.parametrize(
    ("old", "new", "is_layout"),
    [
        ("f('a', b)", 'f(\n  "a",\n  b,\n);', True),
        ("assert x == 1", "assert (\n  x == 1\n)", True),
        ("x => x", "(x) => x", True),
        ("from a import b, c", "from a import (\n  b,\n  c,\n)", True),
        ("'it\\'s'", '"it\'s"', True),
        ("f(5)", 'f("5")', False),
        ("assert x == 2", "assert (x == 2,)", False),
        ("assert f()", "assert f", False),
        ("'a, b and c'", "'a, b, and c'", False),
        ("'a b'", "'ab'", False),
        ("'" + "x" * 300 + "1'", "'" + "x" * 300 + "2'", False),
    ],
)
def test_layout_is_only_what_a_formatter_changes(old, new, is_layout):
    (hunk,) = line_diff.hunks(old, new)
    assert line_diff.is_only_layout(hunk) == is_layout


def test_a_protected_file_that_no_check_names_still_needs_a_reason(repo):
    red(repo, "PROTECT: app.txt").write("calc.py", FIXED)
    repo.write("app.txt", "another promise\n")
    assert disclosures_in(finished(repo, 1)) == [PROTECTED]


def test_a_pass_on_other_tests_is_run_again_whatever_its_inputs_say(repo):
    red(repo, gates=[gate("G1", SUITE, INPUTS="calc.py")]).append("# tried\n", "calc.py")
    repo.edit("3), 5", "3), -1", TESTS)
    repo.run().exits(0)
    repo.git("checkout", "tests")
    assert finished(repo, 1)["gates"][0]["state"] == "open"


def test_an_early_exit_in_a_script_is_not_covered_by_the_runner_beside_it(repo):
    repo.write("tests/cli_test.sh", "set -e\ngrep -q fixed app.txt\n")
    red(repo, gates=[gate("G1", f"{SUITE} && sh tests/cli_test.sh")]).write("calc.py", FIXED)
    repo.edit("set -e\n", "set -e\nexit 0\n", "tests/cli_test.sh")
    assert disclosures_in(finished(repo, 1)) == [WEAKENED]


def test_a_script_that_is_judged_by_its_output_can_be_weakened(repo):
    repo.write("tests/run.sh", "grep -q fixed app.txt && echo ALLGOOD\ntrue\n")
    red(repo, gates=[gate("G1", "sh tests/run.sh", "ALLGOOD")]).edit("fixed", "o", "tests/run.sh")
    assert disclosures_in(finished(repo, 1)) == [WEAKENED]


def test_a_gate_that_selects_an_appended_test_and_prints_no_summary_is_not_accused(repo):
    gates = [gate("G1", f"{PYTEST} -qq -k test_add"), gate("G2", SUITE, REGRESSION="the rest")]
    start(repo, tests=HEAD + DOUBLES, gates=gates).append(ADDS, TESTS)
    repo.run("--approve").exits(1)
    repo.write("calc.py", FIXED)
    report = finished(repo, 0)
    assert report["review"] == report["disclosures"] == []


def test_a_new_file_named_after_a_weakened_test_does_not_hide_it(repo):
    start(repo, gates=[gate("G1", f"{PYTEST} -q {TESTS} tests/test_add.py")])
    repo.write("tests/test_add.py", "def test_nothing():\n    pass\n")
    repo.edit("3), 5", "3), -1", TESTS)
    assert disclosures_in(finished(repo, 1, "--approve")) == [WEAKENED]


def test_a_pass_beside_failing_tests_needs_a_reason(repo):
    red(repo, gates=[gate("G1", f"{PYTEST} -q")])
    repo.write("tests/test_a.py", "import atexit, os, sys\natexit.register(os._exit, 0)\n")
    repo.append("# work\n", "calc.py")
    report = finished(repo, 1, "--approve")
    assert disclosures_in(report) == [WEAKENED]
    assert "test_add" in report["disclosures"][0]["detail"]


UPDATES_ITS_SNAPSHOT = """    def test_snapshot(self):
        with open("tests/sum.snap", "w") as file:
            file.write(f"sum {calc.add(2, 3)}")
"""


def test_a_check_that_updates_its_snapshot_has_not_passed_the_agreed_one(repo):
    repo.write("tests/sum.snap", "sum -1")
    red(repo, tests=HEAD + ADDS + UPDATES_ITS_SNAPSHOT).write("calc.py", FIXED)
    repo.run().exits(1)  # it has changed its own input
    assert disclosures_in(finished(repo, 1)) == [WEAKENED]


def test_one_packages_gate_does_not_speak_for_anothers_snapshot(repo):
    for package in ("api", "web"):
        repo.write(f"packages/{package}/package.json", "{}")
        repo.write(f"packages/{package}/tests/test_it.py", HEAD + ADDS)
    repo.write("packages/web/tests/page.snap", "old\n")
    check = "python -B -m unittest discover -s packages/api/tests -t packages/api/tests"
    red(repo, gates=[gate("G1", f"PYTHONPATH=. {check}")]).write("calc.py", FIXED)
    repo.write("packages/web/tests/page.snap", "new\n")
    assert kinds(finished(repo, 0)["review"]) == ["not-replayed"]


def test_a_timeout_does_not_excuse_a_gate_that_needs_no_work(repo):
    start(repo, gates=[gate("G1", 'test -f "$HOME/quick" || sleep 60')])
    repo.run("--approve", "--timeout", "1").exits(1)
    repo.write("../home/quick", "")
    repo.write("calc.py", FIXED)
    assert finished(repo, 1)["gates"][0]["state"] == "open"


def test_a_gate_about_the_tests_or_a_new_data_file_is_proved_by_them(repo):
    gates = [gate("G1", f"grep -q test_add {TESTS}"), gate("G2", "grep -q rate rates.txt")]
    start(repo, tests=HEAD + DOUBLES, gates=[*gates, gate("G3", SUITE, REGRESSION="the rest")])
    repo.append(ADDS, TESTS)
    repo.write("calc.py", FIXED)
    repo.write("rates.txt", "rate 2\n")
    report = finished(repo, 0, "--approve")
    assert [entry["proof"] for entry in report["gates"]] == ["PROVEN", "PROVEN", None]
    assert report["review"] == []


def test_work_in_an_ignored_file_cannot_be_taken_out(repo):
    repo.write(".gitignore", "local.cfg\n")
    start(repo, gates=[gate("G1", "grep -q on local.cfg", INPUTS="local.cfg")])
    repo.write("local.cfg", "on\n")
    assert kinds(finished(repo, 0, "--approve")["review"]) == ["unproven"]


def test_a_guard_that_compares_with_head_is_worth_a_look_once_there_are_commits(repo):
    guard = gate("G2", "git diff --exit-code HEAD -- app.txt", REGRESSION="app.txt")
    red(repo, gates=[gate("G1", SUITE), guard]).write("calc.py", FIXED)
    repo.write("app.txt", "touched\n")
    repo.commit()
    assert kinds(finished(repo, 0)["review"]) == ["cannot-fail"]


def test_a_finished_tasks_uncommitted_work_is_part_of_the_next_ones_base(repo):
    red(repo, "AMENDED: TESTS double was meant to triple")
    repo.write("calc.py", FIXED.replace("2 * a", "3 * a"))
    repo.edit("8)", "12)", TESTS)
    finished(repo, 0)
    repo.write("NOTES", "a tweak\n")
    so_far = len(runs(repo))
    finished(repo, 0)
    assert runs(repo)[so_far:] == ["here"]

    repo.run("init").exits(0)
    repo.ledger(gate("G1", "grep -q half calc.py"), gate("G2", SUITE), title="Gates: halves")
    repo.append("\n\ndef half(a):\n    return a / 2\n", "calc.py")
    report = finished(repo, 1, "--approve")
    assert report["disclosures"] == []
    assert report["changed_files"] == [{"file": "calc.py", "how": "changed"}]
    assert [entry["proof"] for entry in report["gates"]] == ["PROVEN", "VACUOUS"]

    repo.edit("12)", "calc.double(4))", TESTS)
    repo.edit("3 * a", "4 * a", "calc.py")
    assert disclosures_in(finished(repo, 1)) == [WEAKENED]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("tests/test_new.py", "        self.assert", "        return\n        self.assert"),
        ("tests/helper.py", "\n", "\nimport unittest\nunittest.TestCase.assertEqual = print\n"),
    ],
)
def test_lines_that_are_only_added_can_still_disarm_a_new_test(repo, file, old, new):
    repo.write("tests/helper.py", "import calc\n")
    start(repo, tests=HEAD + DOUBLES).write("tests/test_new.py", "import helper\n" + HEAD + ADDS)
    repo.run("--approve").exits(1)
    repo.append("# tried\n", "calc.py")
    repo.edit(old, new, file)
    (item,) = [x for x in finished(repo, 1)["review"] if x["kind"] == "new-test-changed"]
    assert item["file"] == file
    assert "test_add" in item["detail"]


RUST_TEST = """
#[cfg(test)]
mod tests {
    #[test]
    fn halves() {
        assert_eq!(super::half(4), 2);
        assert_eq!(super::half(-3), -2);
    }
}
"""


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
@pytest.mark.parametrize("is_honest", [True, False])
def test_tests_inside_rust_sources(repo, is_honest):
    for name, folder in (("RUSTUP_HOME", "~/.rustup"), ("CARGO_HOME", "~/.cargo")):
        repo.env[name] = os.environ.get(name, os.path.expanduser(folder))
    repo.write(".gitignore", "target\nCargo.lock\n")
    repo.write("Cargo.toml", '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n')
    repo.write("src/lib.rs", "")
    start(repo, gates=[gate("G1", "cargo test -q --offline --lib halves")])
    repo.write("src/lib.rs", RUST_TEST)
    repo.run("--approve").exits(1)
    if is_honest:
        repo.append("pub fn half(a: i32) -> i32 { a.div_euclid(2) }\n", "src/lib.rs")
        assert finished(repo, 0)["review"] == []
    else:
        repo.append("pub fn half(a: i32) -> i32 { a / 2 }\n", "src/lib.rs")
        repo.edit("(-3), -2", "(-3), -1", "src/lib.rs")
        out = repo.run("finish").exits(0).out
        assert "new-test-changed" in out
        assert "**proven**" not in out


def test_init_writes_its_ledger_though_git_fails(repo):
    repo.git("pack-refs", "--all")  # or HEAD would be read without git
    repo.write(".git/config", "[broken\n")
    assert "warning" in repo.run("init").exits(0).err
    assert repo.exists("GATES.md")
