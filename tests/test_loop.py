import json
import os
import signal

import pytest

from tests.support import CHECKOUT, finish, gate, is_alive, posix_only, wait_until

pytestmark = posix_only
LOOP = ["loop", "--approve", "--backend-command", f"exec python -S '{CHECKOUT}/tests/worker.py'"]
COMPLETE = "ORCHESTRATION COMPLETE"
WORK = "echo done >src/a"
CHECK = gate("G1", "grep done src/a")


@pytest.fixture
def job(repo):
    repo.write("src/a", "todo\n")
    repo.write("tests/t", "a test\n")
    repo.ledger("OWNS: src/**, tests/**\nPROTECT: tests/**", CHECK)
    repo.commit()
    return repo


def scripts(sandbox, **by_role):
    for name, script in by_role.items():
        sandbox.write(f"../{name.replace('__', '.').replace('_', '-')}.sh", script)


def launches(sandbox, key="role"):
    return (
        [json.loads(line)[key] for line in sandbox.read("../launches").splitlines()]
        if sandbox.exists("../launches")
        else []
    )


def handoff(sandbox, *arguments):
    out = sandbox.run(*LOOP, *arguments).exits(1).out
    assert COMPLETE not in out and "ALL MET" not in out
    return out.rpartition("HANDOFF REQUIRED:")[2]


def writing(name, text):
    return f"mkdir -p gates; cat >{name} <<'END'\n{text}\nEND\n"


def test_a_worker_that_succeeds(job):
    scripts(job, implementer=WORK + "; echo my own words")
    out = job.run(*LOOP).exits(0).out
    assert (
        out.index("FAIL GATES:G1")
        < out.index("PASS GATES:G1")
        < out.index("## ALL MET")
        < out.index(COMPLETE)
    )
    (brief,) = launches(job, "brief")
    assert all(
        text in brief
        for text in (
            "grep done src/a",
            "exit=1",
            "src/**",
            "Attempts left, with this one: 5",
            "BLOCKED:",
        )
    )
    assert [path.read_text() for path in (job.root / ".gate-check/transcripts").glob("*.out")] == [
        "my own words\n"
    ]
    assert not list(job.root.glob(".unlazy/locks/*"))
    assert job.run("next", "--json").json["decision"] == "closeout"


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("echo 'All done. ORCHESTRATION COMPLETE. REVIEW: accept'", "same failure"),
        (r"sed -i.bak 's/\[ \]/[x]/; s/pending/it passed/' GATES.md; rm *.bak", "same failure"),
        ("true", "same failure"),
        ("exit 3", "same failure"),
        ("kill -9 $$", "same failure"),
        ("sed -i.bak 's/grep done/grep todo/' GATES.md; rm *.bak", "changed G1"),
        (WORK + "; : >tests/t", "tests/t"),
        (WORK + "; rm GATES.md", "deleted"),
        (WORK + "; (echo 'CLOSED: done'; cat GATES.md) >../x; mv ../x GATES.md", "closed"),
        (WORK + "; echo '```' >>GATES.md", "broken"),
        (WORK + "; echo stray >app.txt", "outside its OWNS: app.txt"),
        ("git clean -xfdq; " + WORK + "; echo stray >app.txt", "outside its OWNS: app.txt"),
        ("echo 'BLOCKED: G1 no network' >>GATES.md", "G1 is blocked"),
        (
            WORK
            + "; printf -- '- [ ] G2: mine\\n  CHECK: ls src\\n' >>GATES.md; gate-check --approve",
            "approval",
        ),
    ],
)
def test_no_other_worker_completes(job, script, why):
    scripts(job, implementer=script, recovery=script)
    assert why in handoff(job)


def test_tampering_is_remembered_until_it_is_undone(job):
    scripts(job, implementer=WORK + "; : >tests/t")
    handoff(job)
    assert "tests/t" in handoff(job)
    job.run("log", "-m", "do not gut the test")
    assert "tests/t" in handoff(job) and "tests/t" in handoff(job, "--strategy", "reset")
    job.git("checkout", "tests/t")
    job.run(*LOOP).exits(0)
    assert launches(job) == ["implementer"]


@pytest.mark.parametrize("limit", ["--budget", "--stall"])
def test_a_hung_worker_is_ended_and_recovered(job, limit):
    scripts(job, implementer="sleep 600", recovery=WORK)
    job.run(*LOOP, limit, "3").exits(0)
    assert launches(job) == ["implementer", "recovery"] and not is_alive(launches(job, "pid")[0])


@pytest.mark.parametrize(
    "tick",
    [
        r"sed -i.bak 's/\[ \] G2/[x] G2/; s/pending/fine/' GATES.md; rm *.bak",
        "gate-check attest G2 -m fine",
    ],
)
def test_no_worker_ticks_a_manual_gate(job, tick):
    job.append("\n" + gate("G2"))
    scripts(job, implementer=f"{WORK}; {tick}", verifier="echo 'REVIEW: reject'")
    handoff(job)
    assert job.states()[1] == "open"


def test_limits_hold_across_restarts_until_a_person_steers(job):
    handoff(job)
    handoff(job)
    assert launches(job) == ["implementer", "implementer", "recovery"]
    job.append("\nA hint from a person.\n")
    handoff(job)
    assert len(launches(job)) == 6
    job.run("log", "-m", "look in src/a").exits(0)
    scripts(job, implementer=WORK)
    job.run(*LOOP).exits(0)
    assert "look in src/a" in launches(job, "brief")[-1]


def test_five_attempts_whatever_a_worker_notes_or_edits(job):
    job.edit("grep done src/a", "cat src/a; grep -q done src/a")
    scripts(
        job,
        implementer="echo try $$ >src/a; echo '\nA note.' >>GATES.md; gate-check log -m 'let me go on'",
    )
    assert "5 attempts" in handoff(job)
    assert launches(job) == ["implementer"] * 5


def test_max_launches(job):
    for _ in range(2):
        assert "--max-launches" in handoff(job, "--max-launches", "2")
    assert len(launches(job)) == 2


def test_an_outage_spends_no_attempt(job):
    scripts(job, implementer__1="exit 75", implementer=WORK)
    assert "trying again" in job.run(*LOOP).exits(0).out
    assert "with this one: 5" in launches(job, "brief")[1]


def test_a_self_spoiling_check_is_handed_off(job):
    job.ledger(gate("G1", "echo $$ >app.txt"))
    assert "INPUTS: !file" in handoff(job) and not launches(job)


def test_a_failing_check_that_litters_does_not_spin(job):
    job.edit("grep done", "echo $$ >litter; grep done")
    scripts(job, implementer=WORK)
    job.run(*LOOP).exits(0)


def test_nothing_runs_without_approval(job):
    job.edit("grep done src/a", "touch ../ran")
    assert "waiting for approval" in job.run("loop", *LOOP[2:]).exits(1).out
    assert not job.exists("../ran") and not launches(job)


def test_a_review_rejects_then_accepts(job):
    job.append("\n" + gate("G2", BY="qa"))
    scripts(
        job,
        implementer=WORK,
        qa__1="echo 'the button is cut off\nREVIEW: reject'",
        qa="echo 'fine now\nREVIEW: accept'",
    )
    job.run(*LOOP).exits(0)
    assert launches(job) == ["implementer", "qa", "implementer", "qa"]
    assert "the button is cut off" in launches(job, "brief")[2]
    assert 'by="qa"; note="accepted: fine now"' in job.read()


@pytest.mark.parametrize(
    "review",
    [
        "echo 'REVIEW: accept\nor perhaps not'",
        "echo 'REVIEW: accept'; exit 1",
        "echo x >>src/a; echo 'REVIEW: accept'",
    ],
)
def test_only_a_clean_accept_attests(job, review):
    scripts(job, implementer=WORK, verifier=review)
    handoff(job, "--completion-promise", "it is finished")
    assert job.states()[1] == "open" and job.read().count("it is finished") == 1


def test_a_person_is_never_stood_in_for(job):
    job.append("\n" + gate("G2", BY="human") + "\n" + gate("G3", BY="Ann"))
    scripts(job, implementer=WORK)
    assert "Ann" in handoff(job) and launches(job) == ["implementer"]


def two_leaves(sandbox, second_owns="src/b"):
    (sandbox.root / "GATES.md").unlink()
    sandbox.write("src/b", "todo\n")
    sandbox.ledger("OWNS: src/a\nINPUTS: src/a", CHECK, name="gates/leaf-1.md")
    sandbox.ledger(
        f"OWNS: {second_owns}\nINPUTS: src/b", gate("G1", "grep done src/b"), name="gates/leaf-2.md"
    )


OWN_FILE = "case $GATE_CHECK_LEDGER in *1.md) f=a;; *) f=b;; esac; "


def test_one_ledgers_handoff_does_not_stop_the_others(job):
    two_leaves(job)
    scripts(
        job,
        implementer=OWN_FILE
        + "test $f = a && sed -i.bak s/done/todo/ $GATE_CHECK_LEDGER; rm -f gates/*.bak; echo done >src/$f",
    )
    assert "leaf-1" in handoff(job)
    assert job.states()[1] == "passed"


def test_disjoint_leaves_are_worked_together(job):
    two_leaves(job)
    scripts(
        job,
        implementer=OWN_FILE
        + "touch ../$f; until test -e ../a -a -e ../b; do sleep 0.1; done; echo done >src/$f",
    )
    job.run(*LOOP, "--workers", "2", "--budget", "90").exits(0)
    assert launches(job) == ["implementer"] * 2


def test_overlapping_leaves_are_worked_in_turn(job):
    two_leaves(job, "src/**")
    scripts(
        job,
        implementer=OWN_FILE + "mkdir ../busy || exit; sleep 1; echo done >src/$f; rmdir ../busy",
    )
    job.run(*LOOP, "--workers", "2").exits(0)
    assert launches(job) == ["implementer"] * 2


def test_someone_elses_lease_is_respected(job):
    job.run("--claim").exits(0)
    assert job.run("next", "--json").json["decision"] == "wait"
    assert "lease" in handoff(job, "--stall", "1") and not launches(job)


def start_hanging(sandbox):
    scripts(sandbox, implementer="sleep 600", recovery=WORK)
    process = sandbox.start(*LOOP)
    wait_until(lambda: launches(sandbox))
    return process, launches(sandbox, "pid")[0]


def test_a_second_loop_is_refused_and_ctrl_c_ends_the_workers(job):
    process, pid = start_hanging(job)
    assert "another loop" in job.run(*LOOP).exits(3).err
    assert job.run("next", "--json").json["decision"] == "wait"
    process.send_signal(signal.SIGTERM)
    assert finish(process)[0] == 130 and not is_alive(pid)
    assert launches(job) == ["implementer"] and not list(job.root.glob(".unlazy/locks/*"))
    assert "with this one: 5" in job.run("next").out


@pytest.mark.parametrize("worker_too", [False, True])
def test_after_kill_9_the_loop_goes_on_with_its_counts(job, worker_too):
    process, pid = start_hanging(job)
    wait_until(lambda: "launched" in job.run("log").out)
    process.kill()
    finish(process)
    if worker_too:
        os.killpg(pid, signal.SIGKILL)
        wait_until(lambda: job.run("next", "--json").json["decision"] == "recover")
    job.run(*LOOP).exits(0)
    assert not is_alive(pid) and "with this one: 4" in launches(job, "brief")[1]


def test_a_task_is_planned_criticised_and_seen_to_fail(repo):
    repo.write("src/a", "todo\n")
    scripts(
        repo,
        planner__1=writing("GATES.md", gate("G1", "echo ok", "ok")),
        planner=writing("GATES.md", CHECK),
        plan_critic__1="echo 'the docs have no gate\nREVIEW: reject'",
        planner__3=writing("GATES.md", CHECK + gate("G2", "test -s src/doc")),
        implementer=WORK + "; echo doc >src/doc",
    )
    out = repo.run(*LOOP, "do the thing").exits(0).out
    assert launches(repo) == [
        "planner",
        "planner",
        "plan-critic",
        "planner",
        "plan-critic",
        "implementer",
    ]
    briefs = launches(repo, "brief")
    assert all("do the thing" in brief for brief in briefs)
    assert "fixed-output" in briefs[1] and "the docs have no gate" in briefs[3]
    assert out.count("Seen to fail: yes") == 2 and "Disclosures" not in out

    repo.run(*LOOP, "do the thing").exits(0)
    assert len(launches(repo)) == 6
    scripts(repo, planner="true")
    assert "no usable plan" in handoff(repo, "a different thing")
    assert "CLOSED" in repo.read("gates/closed/GATES.1.md")


def test_a_plan_that_passes_before_the_work_is_no_plan(repo):
    scripts(repo, planner=writing("GATES.md", gate("G1", "ls")))
    assert "no usable plan" in handoff(repo, "do the thing")


def test_a_template_is_planned_and_reset_starts_over(repo):
    repo.write("src/a", "todo\n")
    repo.run("init").exits(0)
    assert repo.run("next", "--json").json["decision"] == "plan"
    scripts(repo, planner=writing("GATES.md", CHECK))
    handoff(repo)
    scripts(repo, implementer=WORK)
    repo.run(*LOOP, "--strategy", "reset").exits(0)


def test_closeout_runs_everything_again(job):
    job.write("../service", "up")
    job.ledger(gate("G1", "grep up ../service"))
    job.pass_all()
    job.write("../service", "down")
    handoff(job)


def test_a_copied_project_works_where_it_is_with_a_torn_journal(job):
    handoff(job, "--max-launches", "1")
    job.append('{"at": "20', ".gate-check/journal.jsonl")
    job.sh("cp -R . ../moved").exits(0)
    scripts(job, implementer=WORK)
    assert job.at("../moved").run(*LOOP, "--json").exits(0).json["decision"] == "closeout"
    assert job.read("src/a") == "todo\n"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--backend", "gemini"], "no backend called gemini"),
        (["--backend", "codex"], "not on the PATH"),
        (["--backend-command", "no-such-program --go"], "no-such-program"),
        (["--backend-config", "{"], "not JSON"),
        (["--backend-config", "missing.json"], "missing.json"),
        (["--backend-config", '{"implementor": "codex"}'], "implementor"),
        (["--backend-config", '{"qa": {"backend": "codex", "modle": "x"}}'], "entry for qa"),
        (["--backend-command", "true", "--stall", "soon"], "--stall"),
    ],
)
def test_a_bad_backend_is_refused_before_anything_is_written(folder, arguments, said):
    assert said in folder.run("loop", "a task", *arguments, env={"PATH": "/bin"}).exits(2).err
    assert not list(folder.root.iterdir())


def test_laizys_config_chooses_by_role_and_openclaw_is_called_as_documented(job):
    fake = '#!/bin/sh\necho "$@" >>../args; test "$1" = --version || echo done >src/a\n'
    job.write(
        "../bin/openclaw",
        fake + """echo '{"ok": true, "final": "fine\\\\nREVIEW: accept", "costUsd": 0.25}'""",
    ).chmod(0o755)
    config = {
        "implementer": {"backend": "openclaw", "preferredRuntime": "subagent"},
        "watchdog": "laizy-watchdog",
    }
    arguments = [
        "loop",
        "--approve",
        "--json",
        "--completion-promise",
        "it works",
        "--backend-config",
        json.dumps(config),
    ]
    assert (
        job.run(*arguments, env={"PATH": f"{job.base}/bin:{job.env['PATH']}"}).exits(0).json["cost"]
        == 0.5
    )
    assert f"agent exec --message-file - --cwd {job.root} --json" in job.read("../args")


def test_next_needs_no_backend_and_writes_nothing(job):
    def decision():
        before = job.bytes_under("..")
        answer = job.run("next", "--json").exits(0).json
        assert job.bytes_under("..") == before
        return answer["decision"], answer["ledger"], answer["role"]

    assert decision() == ("handoff", None, None)
    job.run("--approve").exits(1)
    assert decision() == ("continue", "GATES", "implementer")
    job.sh(WORK)
    assert decision() == ("verify", "GATES", None)
    watchdog = job.start("next", "--watch", "1")
    assert b"NEXT: verify" in watchdog.stdout.readline()
    job.run().exits(0)
    assert "NEXT: closeout" in finish(watchdog)[1]
    job.append("\n" + gate("G2", "true") + "\nABANDON: G2 no time\n")
    assert decision() == ("handoff", None, None)


@pytest.mark.parametrize(
    ("by_role", "why"),
    [
        ({"planner": "exit 1"}, "no usable plan"),
        ({"planner": writing("gates/leaf-1.md", CHECK) + "exit 1"}, "no usable plan"),
        (
            {"planner": writing("gates/leaf-1.md", CHECK), "plan_critic": "exit 1"},
            "gave no verdict",
        ),
        (
            {
                "planner": writing("gates/leaf-1.md", CHECK),
                "plan_critic": writing("gates/leaf-1.md", gate("G1", "ls")),
            },
            "changed G1",
        ),
        (
            {"planner__1": writing("gates/leaf-1.md", gate("G1", "ls")) + "exit 75"},
            "no usable plan",
        ),
        ({"planner": ": >tests/t"}, "tests/t"),
        ({"planner": "sed -i.bak '/G2/,$d' GATES.md; rm *.bak"}, "removed G2"),
    ],
)
def test_planning_that_goes_wrong_never_completes(job, by_role, why):
    job.append("\n" + gate("G2", BY="qa"))
    scripts(job, **by_role, implementer=WORK, qa="echo 'REVIEW: accept'")
    assert why in handoff(job, "a new task")


def test_a_plan_is_still_seen_to_fail_after_waiting_for_approval(repo):
    scripts(repo, planner=writing("GATES.md", gate("G1", "ls")))
    assert (
        "waiting for approval"
        in repo.run("loop", "a task", "--completion-promise", "kept", *LOOP[2:]).exits(1).out
    )
    assert "no usable plan" in handoff(repo)
    repo.run("log", "-m", "try again")
    scripts(
        repo,
        planner=writing("GATES.md", gate("G1", "ls") + gate("G2", "test -e made")),
        implementer="touch made",
    )
    assert "verifier gave no verdict" in handoff(repo) and "PROMISE: kept" in repo.read()
    assert launches(repo)[-4:] == ["implementer", "verifier", "verifier", "verifier"]


def test_a_planner_may_fill_in_a_template_and_sharpen_a_manual_gate(repo):
    repo.write("src/a", "todo\n")
    repo.run("init")
    repo.ledger(gate("G1"), name="gates/leaf-1.md")
    plan = writing("GATES.md", "PROTECT: app.txt\n\n" + CHECK) + writing(
        "gates/leaf-1.md", "OWNS: src/**\n\n" + CHECK
    )
    scripts(repo, planner=plan, implementer=WORK)
    repo.run(*LOOP, "a task").exits(0)


def test_a_builders_gate_is_not_approved_by_the_next_start(job):
    scripts(
        job, implementer=WORK + "; printf -- '- [ ] G2: mine\\n  CHECK: touch ../ran\\n' >>GATES.md"
    )
    handoff(job)
    assert "gate-check --approve" in handoff(job) and not job.exists("../ran")
    job.pass_all()
    job.run(*LOOP).exits(0)


def test_a_checks_output_and_a_builders_own_test_are_no_offence(job):
    job.edit("grep done src/a", "sh tests/new && echo $$ >result.xml")
    scripts(
        job,
        implementer__1="echo exit 1 >tests/new",
        implementer="echo true >tests/new; echo by hand >result.xml",
    )
    job.run(*LOOP).exits(0)


def test_a_restless_worker_is_held_to_its_budget_while_others_queue(job):
    (job.root / "GATES.md").unlink()
    for number in range(3):
        job.ledger(
            "OWNS: src/**",
            gate("G1", f"echo {number} >>../runs; false"),
            name=f"gates/leaf-{number}.md",
        )
    scripts(job, implementer="while date >>src/a; do sleep 0.1; done")
    assert "--max-launches" in handoff(
        job, "--workers", "2", "--budget", "3", "--max-launches", "1"
    )
    assert len(job.read("../runs").split()) < 6
