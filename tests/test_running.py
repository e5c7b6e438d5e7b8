import os
import shutil

import pytest

from tests.support import WINDOWS, finish, gate, is_alive, pid_in, posix_only, python, wait_until

COUNT = python("f = open('../count', 'a+'); f.write('x'); f.seek(0); print('run', len(f.read()))")


def outcomes(sandbox, *arguments):
    report = sandbox.run("--approve", "--json", *arguments).json
    return [result["outcome"] for result in report["results"]]


def test_from_status_through_approve_to_reverify(folder):
    folder.ledger(gate("G1", python("print('12 passed')"), r"/[1-9]\d* passed/"), gate("G2", COUNT))
    assert "UNMET: 2 (met: 0)\n  GATES:G1, GATES:G2" in folder.run("--status").exits(1).out
    done = folder.pass_all()
    assert "  PASS GATES:G1: " in done.out
    assert "GATES.md: 2 gates\nALL MET (2 met)" in done.out
    assert "PATH: " not in done.out
    written = folder.read()
    assert 'printed="12 passed"' in written
    assert "PASS" not in folder.run().exits(0).out
    out = folder.run("--reverify").exits(0).out
    assert "ALL MET (2 met, reran: 2, previously met reverified: 2)" in out
    assert folder.read() == written
    assert folder.read("../count") == "xx"


def test_the_ways_to_fail_are_told_apart(folder):
    folder.ledger(
        gate("G1", "echo no", "yes"),
        gate("G2", "echo yes && exit 1", "yes"),
        gate("G3", python("import time; time.sleep(600)"), TIMEOUT="1s"),
        gate("G4", "no-such-program-here"),
    )
    assert outcomes(folder) == ["wrong-output", "nonzero-exit", "timeout", "could-not-run"]
    assert "[x]" not in folder.read()


def test_a_failure_under_reverify_takes_the_tick_back(folder):
    folder.ledger(gate("G1", COUNT, "run 1"))
    before = folder.read()
    folder.pass_all()
    assert "FAIL GATES:G1" in folder.run("--reverify").exits(1).out
    assert folder.read() == before


def test_a_failure_shows_the_lines_that_matter(folder):
    folder.write(
        "log", "noise\n" * 300 + "error: |-\n  1998 != 1999\n" + "noise\n" * 300 + "1 failed\n"
    )
    folder.ledger(gate("G1", python("print(open('log').read()); raise SystemExit(1)")))
    out = folder.run("--approve").exits(1).out
    assert "1998 != 1999" in out
    assert "1 failed" in out
    assert out.count("noise") < 8


NEAR_MISSES = {
    "dollar": ("12 passed", "/passed$/", "/passed$/m"),
    "colour": (r"12 \x1b[32mpassed", "12 passed", "colour"),
    "letter-case": ("12 Passed", "12 passed", "letter case"),
    "quotes": ("12 passed", '"12 passed"', "quotes"),
    "exit-code": ("", "exit 0", "delete it"),
}


@pytest.mark.parametrize(("printed", "expect", "hint"), NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_a_near_miss_gets_a_hint(folder, printed, expect, hint):
    folder.ledger(gate("G1", python(f"print('{printed}')"), expect))
    assert hint in folder.run("--approve", "--json").exits(1).json["results"][0]["hint"]


def test_regexes_follow_javascript_and_cannot_hang(folder):
    folder.write("out", "x\r\nOK\r\n\u0663 abab " + "a" * 60 + "!")
    show = python("import sys; sys.stdout.buffer.write(open('out', 'rb').read())")
    expected = {
        "/^OK$/m": "passed",
        r"/(?<n>ab)\k<n>/": "passed",
        "/x[^]+ok/i": "passed",
        "/x/y": "passed",
        r"/\d/": "wrong-output",
        "/OK/y": "wrong-output",
        "/(a+)+(a+)+$/": "timeout",
        "/abab/g": "passed",
    }
    folder.ledger(*(gate(f"G{n}", show, expect) for n, expect in enumerate(expected)))
    assert outcomes(folder) == list(expected.values())


def test_a_fenced_check_stops_at_its_first_failing_line(folder):
    folder.ledger(
        f"- [ ] G1: both\n  CHECK:\n  ```\n  {python('raise SystemExit(3)')}\n  echo fine\n  ```"
    )
    folder.append(
        "\n- [ ] G2: both\n  CHECK:\n  ```\n  echo one\n  echo two\n  ```\n  EXPECT: two\n"
    )
    assert outcomes(folder) == ["nonzero-exit", "passed"]


def test_quotes_and_spaces_reach_the_program(folder):
    folder.write("sub dir/my args.py", "import sys; print(sys.argv[1:])")
    folder.ledger(gate("G1", 'python "my args.py" "a b" "c&d"', "['a b', 'c&d']", CWD="sub dir"))
    folder.pass_all()


@pytest.mark.skipif(not WINDOWS, reason="code pages are a Windows matter")
@pytest.mark.parametrize("codec", ["oem", "mbcs", "utf-8"])
def test_output_matches_in_any_windows_code_page(folder, codec):
    folder.ledger(
        gate("G1", python(f"import sys; sys.stdout.buffer.write('café'.encode('{codec}'))"), "café")
    )
    folder.pass_all()


@posix_only
def test_text_that_is_not_ascii_survives_an_ascii_locale(repo):
    repo.ledger(gate("G1", "echo café ✓", "café ✓", title="naïve"))
    repo.write(os.fsdecode("é.txt".encode()), "x")
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    repo.run("--approve", env=ascii_locale).exits(0)
    assert repo.states() == ["passed"]


def test_a_timeout_ends_the_whole_tree(folder):
    folder.write(
        "child.py", "import os, time; open('../pid', 'w').write(str(os.getpid())); time.sleep(600)"
    )
    spawn = (
        "import subprocess, sys; "
        "subprocess.run([sys.executable, '-S', 'child.py'], start_new_session=True)"
    )
    folder.ledger(gate("G1", python(spawn)))
    assert outcomes(folder, "--timeout", "8" if WINDOWS else "3") == ["timeout"]
    pid = pid_in(folder.base / "pid")
    wait_until(lambda: not is_alive(pid))


@posix_only
def test_a_check_ends_with_its_shell_and_has_no_stdin(folder):
    folder.ledger(
        gate("G1", "sleep 600 & echo $! >../pid; cat; echo a; echo b >/dev/stdout", r"/^a\nb/")
    )
    folder.run("--approve", stdin=b"typed").exits(0)
    os.kill(pid_in(folder.base / "pid"), 9)


def test_output_past_the_limit_fails_and_output_below_it_is_searched(folder):
    folder.ledger(
        gate("G1", python("print('x' * 3_000_000, 'needle')"), "needle"),
        gate("G2", python("[print('needle' * 100_000) for _ in iter(int, 1)]"), "needle"),
    )
    assert outcomes(folder) == ["passed", "could-not-run"]


def test_a_check_inherits_no_git_repository(repo):
    repo.ledger(gate("G1", "cd $(mktemp -d) && git init -q && touch f && git add f"))
    before = repo.bytes_under(".git")
    repo.run(
        "--approve",
        env={"GIT_DIR": str(repo.root / ".git"), "GIT_INDEX_FILE": str(repo.root / ".git/index")},
    ).exits(0)
    assert repo.bytes_under(".git") == before


def test_a_ledger_may_read_itself_or_run_another_but_not_run_itself(folder):
    folder.ledger(gate("L1", "echo leaf"), name="leaf.md")
    folder.ledger(
        gate("G1", "gate-check --approve leaf.md", "ALL MET"),
        gate("G2", "gate-check tree", "READY"),
        gate("G3", "gate-check --approve"),
    )
    results = folder.run("--approve", "--json").exits(1).json["results"]
    assert [result["outcome"] for result in results] == ["passed", "passed", "nonzero-exit"]
    assert "runs the ledger itself" in results[2]["excerpt"][0]


SHARED_RUNS = {
    "all-match": (["run", "run 1", "1"], 1, 3),
    "one-misses": (["run 1", "run 2"], 2, 2),
    "misses-share-one-more-run": (["run 1", "never", "nor this", "run"], 2, 2),
    "same-expect": (["run", "run"], 2, 2),
}


@pytest.mark.parametrize("jobs", ["1", "4"])
@pytest.mark.parametrize(("expects", "runs", "passes"), SHARED_RUNS.values(), ids=SHARED_RUNS)
def test_an_identical_command_is_shared(folder, expects, runs, passes, jobs):
    folder.ledger(*(gate(f"G{n}", COUNT, expect) for n, expect in enumerate(expects)))
    assert outcomes(folder, "--jobs", jobs).count("passed") == passes
    assert len(folder.read("../count")) == runs


def test_sharing_crosses_ledgers_but_not_an_intervening_command(folder):
    folder.ledger(gate("G1", COUNT, "run 1"), name="gates/a.md")
    folder.ledger(
        gate("G1", COUNT, "run 1"),
        gate("G2", "echo between"),
        gate("G3", COUNT, "run"),
        name="gates/b.md",
    )
    folder.pass_all()
    assert folder.read("../count") == "xx"


def test_jobs_run_together_and_print_in_ledger_order(folder):
    wait = (
        "import os, time; "
        "[time.sleep(0.05) for _ in iter(lambda: os.path.exists('../second'), True)]"
    )
    folder.ledger(gate("G1", python(wait)), gate("G2", python("open('../second', 'w')")))
    out = folder.pass_all("--jobs", "2").out
    assert out.index("PASS GATES:G1") < out.index("PASS GATES:G2")


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_shell_can_be_chosen(folder):
    folder.ledger(gate("G1", "echo ${BASH_VERSINFO[0]:+bash}", "bash"))
    folder.run("--approve", env={"UNLAZY_SHELL": "bash"}).exits(0)
    assert "APPROVAL REQUIRED" in folder.run("--reverify").exits(1).out
    assert "cannot resolve command shell" in folder.run("--shell", "no-such-shell").exits(2).err


@pytest.mark.parametrize(("key", "word"), [("ABANDON", "abandoned"), ("BLOCKED", "blocked")])
def test_a_handoff_is_never_success_and_is_not_run(folder, key, word):
    folder.ledger(gate("G1", "echo ok"), gate("G2", COUNT), f"{key}: G2 no test device")
    out = folder.run("--approve").exits(1).out
    assert f"HANDOFF REQUIRED: 1 {word} (met: 1)" in out
    assert "no test device" in out
    assert "ALL MET" not in out
    assert folder.status()["verdict"] == "handoff"
    assert not folder.exists("../count")


def test_a_placeholder_is_open_and_never_run(folder):
    folder.ledger(
        gate("G1", COUNT, title="<the outcome>"),
        gate("G2", "node <skill-dir>/x.mjs"),
        gate("G3", "echo ok", "<html>"),
    )
    assert outcomes(folder) == ["wrong-output"]
    assert not folder.exists("../count")


def test_a_selection_is_partial_and_never_all_met(folder):
    folder.ledger(gate("G1", "echo ok"), gate("G2", COUNT))
    assert "ALL MET" not in folder.pass_all("--only", "G1").out
    assert folder.status("--only", "GATES:G1")["verdict"] == "partial"
    assert folder.states() == ["passed", "open"]
    assert "G9" in folder.run("--only", "G9").exits(2).err


def test_named_ledgers_are_all_checked_and_no_other_is_touched(folder):
    for name, check in (("a.md", "exit 1"), ("b.md", "echo ok"), ("GATES.md", "echo ok")):
        folder.ledger(gate("G1", check), name=name)
    folder.run("--approve", "a.md", "b.md").exits(1)
    assert "[x]" not in folder.read("a.md")
    assert "[x]" in folder.read("b.md")
    assert "[x]" not in folder.read("GATES.md")


def test_a_closed_pipe_loses_no_result(folder):
    folder.ledger(*(gate(f"G{n}", f"echo {n}") for n in range(5)))
    process = folder.start("--approve")
    process.stdout.close()
    assert process.wait() == 0
    assert folder.states() == ["passed"] * 5


@posix_only
def test_termination_ends_the_checks(folder):
    folder.ledger(gate("G1", "echo $$ >../pid; sleep 600"))
    process = folder.start("--approve")
    pid = pid_in(folder.base / "pid")
    process.terminate()
    assert finish(process)[0] == 130
    assert not is_alive(pid)


SCRIPTS = {
    "and-list": ("cd nowhere && ls", "nonzero-exit"),
    "negation": ("! ls  # it's there", "nonzero-exit"),
    "continued-and-list": ("ls &&\n  false &&\n  ls", "nonzero-exit"),
    "or-true": ("false && ls || true", "passed"),
    "here-document": ("cat <<END\n  a && b\n  c\n  END", "passed"),
    "if": ("if false && ls\n  then ls\n  fi", "passed"),
}


@posix_only
@pytest.mark.parametrize(("script", "outcome"), SCRIPTS.values(), ids=SCRIPTS)
def test_lines_that_the_shells_own_strictness_overlooks(folder, script, outcome):
    folder.ledger(
        f"- [ ] G1: both\n  CHECK:\n  ```\n  {script}\n  echo fine\n  ```\n  EXPECT: fine"
    )
    assert outcomes(folder) == [outcome]


@posix_only
def test_a_server_that_one_gate_starts_can_log_while_the_next_runs(folder):
    server = "(until test -e go; do sleep 0.1; done; echo log; touch alive) & echo up"
    folder.ledger(
        gate("G1", server),
        gate("G2", "touch go; until test -e alive; do sleep 0.1; done", TIMEOUT="60"),
    )
    folder.pass_all()
