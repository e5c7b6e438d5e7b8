"""A pass is credited only to the files that its check saw."""

import os
import shlex
import shutil

import pytest

from tests.support import GATE_CHECK, GOOD, gate, posix_only

NO_BUG = gate("G1", "! grep -rq BUG src")
RUNBOOK = "# Runbook\n\nRestart the server.\n\n- [ ] R1: it is up\n  CHECK: true\n"


def runs(sandbox):
    return sandbox.read("../ran").split()


@pytest.fixture
def source(repo):
    repo.write("src/a", "fine\n")
    repo.commit()
    return repo


@pytest.mark.parametrize("earlier", [["--only", "G1"], ["--status"]], ids=["passed", "same-run"])
def test_a_gate_that_missed_a_generated_file_runs_again(source, earlier):
    source.ledger(NO_BUG, gate("G2", "echo BUG >src/gen"))
    source.run(*earlier, *(["--approve"] if "--only" in earlier else []))
    out = source.run("--approve").exits(1).out
    assert "running GATES:G1, GATES:G2 again, since a check has written src/gen" in out
    assert source.states() == ["open", "passed"]


def test_a_gate_that_missed_a_regenerated_file_runs_again(source):
    source.ledger(NO_BUG, gate("G2", "(date +%N; echo $$; cat app.txt) >src/gen"))
    source.pass_all()
    source.write("app.txt", "BUG\n")
    source.run().exits(1)
    assert source.states() == ["open", "passed"]


def test_a_gate_outside_the_selection_is_left_stale(source):
    source.ledger(NO_BUG, gate("G2", "echo BUG >src/gen"))
    source.pass_all("--only", "G1")
    source.pass_all("--only", "G2")
    assert source.states() == ["stale", "passed"]


def test_a_gate_that_is_not_approved_here_is_left_stale(source):
    source.ledger(gate("G1", "echo G1 >>../ran"))
    source.pass_all()
    source.run("approvals", "--revoke").exits(0)
    source.append("\n" + gate("G2", "touch made"))
    source.pass_all("--only", "G2")
    (source.root / "made").unlink()
    source.run().exits(1)
    assert runs(source) == ["G1"]
    assert source.states() == ["stale", "passed"]


def test_a_chain_of_generators_in_the_wrong_order_settles_in_one_run(source):
    source.ledger(
        NO_BUG,
        gate("G2", "cat two >src/three || true"),
        gate("G3", "cat one >two || true"),
        gate("G4", "echo BUG >one"),
    )
    source.run("--approve").exits(1)
    assert source.states() == ["open", "passed", "passed", "passed"]


@posix_only
def test_a_rerun_keeps_a_check_between_its_set_up_and_its_teardown(source):
    source.write(".gitignore", "db\n")
    source.ledger(
        gate("G1", "mkdir db"),
        gate("G2", "test -d db && echo $$ >junit.xml"),
        gate("G3", "rmdir db; echo $$ >teardown.log"),
    )
    source.run("--approve").exits(0)
    source.run("--reverify").exits(0)
    assert not (source.root / "db").exists()


def test_two_builds_may_write_one_file_in_turn(source):
    source.ledger(
        gate("G1", "echo debug >out.bin"),
        gate("G2", "grep -q debug out.bin"),
        gate("G3", "echo release >out.bin"),
        gate("G4", "grep -q release out.bin"),
    )
    source.run("--approve").exits(0)
    source.run("--reverify").exits(0)


def test_logs_that_always_change_do_not_hide_a_generated_file(source):
    source.ledger(
        gate("G1", "echo $$ >lint.log; ! grep -rq BUG src"),
        gate("G2", "echo $$ >test.log"),
        gate("G3", "echo $$ >gen.log; if [ -f src/schema ]; then echo BUG >src/gen; fi"),
        gate("G4", "touch src/schema"),
    )
    assert "FAIL GATES:G1" in source.run("--approve").exits(1).out


def test_a_folder_that_is_moved_into_place_is_the_movers_litter(source):
    source.write(".gitignore", "build\n")
    source.ledger(
        gate("G1", "mkdir -p build/gen; echo BUG >build/gen/x; sleep 0.05"),
        gate("G2", "sleep 0.05; ! grep -rq BUG src"),
        gate("G3", "rm -rf src/gen; mv build/gen src/gen"),
    )
    assert "FAIL GATES:G2" in source.run("--approve").exits(1).out


def test_files_with_a_new_name_every_time_still_settle(source):
    source.ledger(gate("G1", "true"), gate("G2", "touch trace.$$"))
    source.run("--approve").exits(0)


def test_litter_that_nobody_missed_costs_no_second_run(source):
    source.ledger(
        gate("G1", "echo G1 >>../ran; echo $$ >out.log; sleep 0.1"), gate("G2", "echo G2 >>../ran")
    )
    source.pass_all()
    source.run("--reverify").exits(0)
    assert runs(source) == ["G1", "G2", "G1", "G2"]


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_checks_that_always_write_something_new_still_settle(source, jobs):
    source.ledger(*(gate(f"G{n}", f"echo $$ >out{n}") for n in (1, 2, 3)), gate("G4", "ls"))
    source.pass_all("--jobs", jobs)
    source.run("--reverify", "--jobs", jobs).exits(0)
    assert source.states() == ["passed"] * 4


@posix_only
def test_the_loop_settles_ledgers_whose_litter_stales_each_other(source):
    for number in (1, 2):
        source.ledger(gate("G1", f"echo $$ >out{number}"), name=f"gates/leaf-{number}.md")
    source.run("loop", "--approve", "--backend-command", "true").exits(0)


def test_a_pass_earned_outside_the_project_holds_only_for_that_folder(source):
    source.write("src/a", "BUG\n")
    source.write("../other/src/a", "fine\n")
    source.ledger(NO_BUG)
    source.pass_all("--cwd", "../other")
    source.run("--status", "--cwd", "../other").exits(0)
    assert "outside the project" in source.run("--status").exits(1).out
    source.run("--approve").exits(1)


def test_a_gate_whose_own_cwd_is_outside_the_project_keeps_its_pass(source):
    source.write("../other/marker", "")
    source.ledger(gate("G1", "test -e marker", CWD="../other"))
    source.pass_all()
    assert source.states() == ["passed"]


@pytest.mark.parametrize("options", [[], ["--sparse-index"]], ids=["plain", "sparse-index"])
def test_a_pass_earned_in_a_sparse_checkout_is_stale_when_the_files_return(source, options):
    source.write("src/hidden/a", "BUG\n")
    source.write("src/shown/a", "fine\n")
    source.ledger("PROTECT: src/**", NO_BUG)
    source.commit()
    source.run("--approve").exits(1)
    source.git("sparse-checkout", "set", "--cone", *options, "src/shown")
    source.run("--strict").exits(0)
    source.git("add", "GATES.md")
    source.run("hook", "pre-commit").exits(0)
    source.git("sparse-checkout", "disable")
    assert "src/hidden/a" in source.run("--status").exits(1).out


@pytest.mark.parametrize("name", ["runbook.md", "templates/leaf.md", "release.gates"])
@pytest.mark.parametrize("inputs", [None, "**", "{runbook.md,templates,release.gates}"])
def test_a_file_that_holds_gates_counts_without_its_ticks_and_evidence(repo, name, inputs):
    repo.write(name, RUNBOOK)
    repo.ledger(gate("G1", f"grep Restart {name}", INPUTS=inputs))
    repo.pass_all()
    repo.pass_all(name)
    repo.git("add", "-A")
    repo.run("hook", "pre-commit").exits(0)
    assert repo.states() == ["passed"]
    repo.edit("Restart", "Reboot", name)
    assert repo.states() == ["stale"]


def test_a_template_with_a_sample_gate_can_be_protected_and_proved(repo):
    repo.write("templates/leaf.md", RUNBOOK)
    repo.write("docs/page.md", RUNBOOK)
    repo.commit()
    repo.ledger("PROTECT: templates/**", gate("G1", "grep Restart docs/page.md"))
    repo.append("\nMore words.\n", "docs/page.md")
    repo.pass_all()
    assert "VACUOUS" in repo.run("prove").exits(1).out
    repo.edit("Restart", "Reboot", "templates/leaf.md")
    assert repo.disclosures() == [("changed", "GATES:PROTECT", False)]


UNDER_UNLAZY = {
    "the-roots-ledger": ("GATES.md", ""),
    "a-scopes-ledger": (".unlazy/api/GATES.md", ""),
    "a-scopes-ledger-in-an-ignored-folder": (".unlazy/api/GATES.md", ".unlazy/\n"),
}


@pytest.mark.parametrize(("ledger", "ignored"), UNDER_UNLAZY.values(), ids=UNDER_UNLAZY)
def test_a_script_under_unlazy_is_an_input_and_our_state_there_is_not(repo, ledger, ignored):
    repo.write(".gitignore", ignored)
    repo.write(".unlazy/api/check.sh", "grep good app.txt\n")
    repo.ledger("OWNS: src", gate("G1", "sh .unlazy/api/check.sh"), name=ledger)
    repo.pass_all()
    repo.run("--claim").exits(0)
    repo.run("--log", "a line").exits(0)
    repo.run("--bind", "session").exits(0)
    repo.run("dispatch", "open", "--scope", "api", "--wave", "w", "--leaf", "a").exits(0)
    repo.write(".unlazy/api/PLAN.md", "a plan\n")
    assert repo.states() == ["passed"]
    repo.write(".unlazy/api/check.sh", "exit 1\n")
    assert repo.states() == ["stale"]


def test_attaching_a_file_does_not_change_what_it_is_to_other_gates(repo):
    repo.write("config.txt", "rate=1\n")
    repo.ledger(gate("G1", "grep rate config.txt"), gate("G2"))
    repo.run("--approve").exits(1)
    out = repo.run("attest", "G2", "-m", "seen", "--attach", "config.txt").exits(0).out
    assert "config.txt counts as an input" in out
    assert repo.states() == ["passed", "attested"]
    repo.git("add", "-A")
    assert repo.states() == ["passed", "attested"]
    repo.git("rm", "-qf", "config.txt")
    assert repo.states() == ["stale", "attested"]


LEFT_OUT_BY_DEFAULT = {
    "the-plan": ("PLAN.md", "PLAN.md"),
    "the-plan-by-a-pattern": ("*.md", "PLAN.md"),
    "the-ledger-itself": ("GATES.md", "GATES.md"),
    "another-projects-ledger": ("example/**", "example/GATES.md"),
    "a-capture": ("gates/evidence/**", "gates/evidence/shot.txt"),
    "a-dependency": ("node_modules/x/**", "node_modules/x/index.js"),
    "a-cache": (".coverage", ".coverage"),
    "a-hosts-private-file": (".claude/settings.local.json", ".claude/settings.local.json"),
    "a-report": ("docs/**", "docs/report.md"),
}


@pytest.mark.parametrize(("glob", "name"), LEFT_OUT_BY_DEFAULT.values(), ids=LEFT_OUT_BY_DEFAULT)
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_glob_wins_over_the_default(repo, glob, name, is_committed):
    repo.write(name, "<!-- gate-check report -->\n" if "report" in name else "text\n")
    repo.ledger(gate("G1", "true", INPUTS=glob), gate("G2", "ls"), gate("G3", "pwd", INPUTS="**"))
    if is_committed and "node_modules" not in name:
        repo.commit()
    repo.pass_all()
    repo.append("\nMore text.\n", name)
    assert repo.states() == ["stale", "passed", "passed"]


def test_protecting_markdown_does_not_protect_the_ledger_from_its_own_edits(repo):
    repo.write("README.md", "words\n")
    repo.ledger("PROTECT: *.md", GOOD)
    repo.pass_all()
    repo.append("\n" + gate("G2", "ls"))
    assert repo.disclosures() == []


def test_a_saved_report_is_no_input_before_or_after_it_is_committed(repo):
    repo.ledger(GOOD)
    repo.pass_all("--junit", "out/gates.xml")
    call = shlex.join(GATE_CHECK)
    repo.sh(f"{call} report >out/report.md && {call} --status --json >status.json").exits(0)
    assert repo.read("out/report.md").count("<!-- gate-check report -->") == 1
    assert repo.sh("python -m json.tool status.json").json["verdict"] == "met"
    repo.git("add", "out/report.md", "status.json")
    assert repo.states() == ["passed"]


@posix_only
def test_a_sandboxs_mount_points_are_no_inputs(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    for name in (".bashrc", ".claude/agents"):
        repo.write(name, "").chmod(0o444)
    os.mkfifo(repo.root / ".gitconfig")
    assert repo.states() == ["passed"]
    repo.write(".profile", "")
    assert repo.states() == ["stale"]


def test_a_gate_passes_with_devices_mounted_over_names_in_the_project(repo):
    sandbox = ["bwrap", "--dev-bind", "/", "/", "--dev-bind", "/dev/null", f"{repo.root}/.bashrc"]
    repo.write(".bashrc", "").chmod(0o444)
    if not shutil.which("bwrap") or repo.call([*sandbox, "true"]).code:
        pytest.skip("needs a working bubblewrap")
    repo.ledger(GOOD)
    repo.call([*sandbox, *GATE_CHECK, "--approve"]).exits(0)
    assert repo.states() == ["passed"]
    (repo.root / ".bashrc").unlink()
    assert repo.states() == ["passed"]
