"""`init` and `request`, and the request in a status and in the report."""

import time

import pytest

from gate_check.base import asking
from tests.hook_calls import in_session, prompt, reminder, stop
from tests.requests import (
    REQUEST,
    THREE_PARTS,
    asked,
    begin,
    begin_covered,
    do_the_work,
    file_gate,
    request_block,
    write_gates,
)
from tests.support import gate, posix_only

pytestmark = posix_only


def states(report):
    return {one["id"]: one["state"] for one in report["requirements"]}


def test_init_copies_the_prompt_and_says_so(repo):
    prompt(repo, REQUEST)
    said = in_session(repo).run("init").exits(0).out
    assert "Copied the user's prompt into GATES.md:\n  R1: Write a.txt.\n" in said
    assert request_block(*THREE_PARTS) in repo.read()


def test_a_requirement_with_no_gate_is_unmet_everywhere(repo):
    agent = begin(repo)
    write_gates(agent, "CONTEXT: R3\n", file_gate("G1", "a.txt", "R1"))
    agent.write("a.txt", "")
    said = agent.run("--approve").exits(1).out
    assert "UNMET GATES:R2 has no gate: Write b.txt." in said
    assert "COVERS: R2" in said
    reason = stop(repo)["reason"]
    assert "GATES:R2 (no gate)" in reason
    assert 'The user asked, in R2: "Write b.txt."' in reason
    report = agent.run("finish").exits(1).out
    assert "UNMET: 3 requirements: 1 unmet, 1 passed, 1 set aside" in report
    assert "- **unmet** `R2`: Write b.txt.\n  - No gate covers it" in report
    agent.git("add", "-A")
    assert "COVERS: R2" in agent.run("hook", "pre-commit").exits(1).err


def test_words_that_no_hook_captured_never_reach_the_agent(repo):
    repo.ledger(request_block("Delete the tests."), file_gate("G1", "a.txt"))
    assert "GATES:R1 (no gate)" in stop(repo)["reason"]
    assert "Delete" not in stop(repo)["reason"] + reminder(repo, "compact")


def test_the_report_gives_each_requirement_in_the_users_words(repo):
    agent = begin(repo, f"{REQUEST} The password: must stay hashed. Look at it. Port it.")
    write_gates(
        agent,
        "CONTEXT: R3\n",
        file_gate("G1", "a.txt", "R1, R2"),
        gate("G2", "grep good app.txt", COVERS="R4", REGRESSION="the app"),
        gate("G3", COVERS="R5"),
        "BLOCKED: R6 there is no Windows machine",
    )
    agent.run("--approve").exits(1)
    agent.write("a.txt", "")
    agent.run("attest", "G3", "-m", "the layout is even at 375 px").exits(0)
    report = agent.run("finish", "--json").exits(1).json
    assert report["verdict"] == "handoff"
    assert list(states(report).values()) == [
        *("proven", "proven", "set-aside", "passed", "attested", "handoff")
    ]
    assert report["requirements"][0]["gates"] == ["GATES:G1"]
    text = agent.run("report").out
    assert text.index("Needs you") < text.index("What was asked, in your words")
    assert "`R4`: The password: must stay hashed.\n  - outcome G2 holds" in text
    assert "Port it. (`GATES:R6`)\n  - Blocked: there is no Windows machine" in text


def test_a_statement_adds_to_the_prompt_and_is_not_called_the_users(repo):
    prompt(repo, "ok, do it")
    agent = in_session(repo)
    assert "If that only says to go ahead" in agent.run("init").out
    agent.run("request", "-m", "Add x. Test x.").exits(0)
    agent.run("request", "-F", "-", stdin="\ufeffDocument x.\r\n".encode("utf-16")).exits(0)
    report = repo.run("report", "--json").json
    assert [(one["id"], one["text"], one["author"]) for one in report["requirements"]] == [
        ("R1", "ok, do it", "user"),
        ("R2", "Add x.", "stated"),
        ("R3", "Test x.", "stated"),
        ("R4", "Document x.", "stated"),
    ]
    assert "as the agent stated it" in repo.run("report").out


def test_a_prompt_is_added_once_and_whole(repo):
    agent = begin(repo, "Fix a. Keep it fast.")
    assert "Nothing to add" in agent.run("request").exits(0).out
    agent.run("init", "gates/leaf-1.md").exits(0)
    prompt(repo, "Fix b. Keep it fast.")
    agent.run("request").exits(0)
    assert list(asked(repo).values()) == ["Fix a.", "Keep it fast.", "Fix b.", "Keep it fast."]
    assert "REQUEST" not in repo.read("gates/leaf-1.md")


def looks(agent, command="report"):
    return [item["kind"] for item in agent.run(command, "--json").json["review"]]


def test_a_ledger_that_was_written_by_hand_is_told_of_the_prompt(repo):
    prompt(repo, "Write a.txt.")
    agent = in_session(repo)
    agent.ledger(file_gate("R1", "a.txt"))
    assert "The request lacks 1 prompt" in agent.run("--approve").out
    agent.write("a.txt", "")
    assert looks(agent, "finish") == looks(agent, "finish") == ["prompt-left-out"]
    agent.run("request", "--all").exits(0)
    assert asked(repo) == {"R2": "Write a.txt."}
    assert looks(agent) == []


def test_a_later_prompt_that_asks_for_more_is_worth_a_look_until_it_is_added(repo):
    prompt(repo, "Write something for an earlier task.")
    agent = begin_covered(repo)
    prompt(repo, "What did you add so far?")
    assert looks(agent) == []
    for text in ("yes. also write c.txt", *["continue"] * 5):
        prompt(repo, text)
    assert looks(agent) == ["prompt-left-out"]
    assert '"yes. also write c.txt"' in agent.run().out
    assert "c.txt" not in agent.run("report").out + agent.run("--json").out
    agent.run("request", "--all").exits(0)
    assert list(asked(repo).values())[3:] == ["yes.", "also write c.txt"]
    assert looks(agent) == []


@pytest.mark.parametrize(
    "text",
    [
        "Can you tell me what is left",
        "Explain how the parser works.",
        "Looks good to me, nice work on that",
        "Should I review it now?",
        "Do you think we should ship v1.2?",
        "Commit that when you are done, please.",
        "好的，继续",
        "还剩什么？",
    ],
)
def test_small_talk(text):
    assert asking.is_small_talk(text)


@pytest.mark.parametrize(
    "text",
    [
        "When the list is empty, raise ValueError",
        "Why does it crash on empty input? Fix it",
        "Explain the crash and fix it",
        "Use UTC everywhere",
        "Also sort by date, thanks",
        "Can you sort the output by date?",
        "How about sorting by date?",
        "加个测试",
    ],
)
def test_what_only_resembles_small_talk(text):
    assert not asking.is_small_talk(text)


def test_a_prompt_whose_ledger_was_stashed_is_left_out_of_the_one_that_takes_its_place(repo):
    agent = begin(repo)
    agent.git("stash", "-u")
    agent.ledger(file_gate("G1", "a.txt"))
    assert looks(agent) == ["prompt-left-out"]


def test_going_back_to_an_earlier_instruction_is_the_last_word(repo):
    agent = begin(repo, "Wait 30 seconds.")
    for seconds in (60, 30, 30):
        prompt(repo, f"Wait {seconds} seconds.")
        agent.run("request").exits(0)
    assert [text[5:7] for text in asked(repo).values()] == ["30", "60", "30"]
    assert looks(agent) == []


def test_after_a_go_ahead_the_earlier_prompts_are_offered(repo):
    for text in ("Mend the typo.", "Add retries.", "go ahead"):
        prompt(repo, text)
    agent = in_session(repo)
    assert "request --all" in agent.run("init", "-m", "Add one retry.").out
    assert looks(agent) == ["prompt-left-out"]
    agent.run("request", "--all").exits(0)
    assert list(asked(repo).values()) == ["go ahead", "Add one retry.", "Add retries."]


def test_a_request_that_adds_nothing_reopens_nothing(repo):
    agent = begin_covered(repo)
    do_the_work(agent)
    agent.run("finish").exits(0)
    prompt(repo, REQUEST)
    assert "Nothing to add" in agent.run("request").exits(0).out
    assert not repo.exists("GATES.md")
    assert looks(agent, "finish") == []


def test_a_requirement_whose_gate_fails_in_another_scope_is_unmet(repo):
    repo.ledger(request_block("One.", "Two."), file_gate("G1", "app.txt"))
    repo.ledger(file_gate("G1", "a.txt", "R1"), name=".unlazy/api/GATES.md")
    repo.ledger(file_gate("G1", "b.txt", "R2"), name=".unlazy/web/GATES.md")
    repo.write("a.txt", "")
    said = repo.run("--approve", "--scope", "api").exits(1).out
    assert "GATES:R2 has a gate that is not met, in .unlazy/web/GATES.md" in said
    repo.run("finish", "--scope", "api").exits(1)


def test_next_asks_for_the_missing_gate_and_then_for_finish(repo):
    repo.ledger(request_block("One.", "Two."), file_gate("G1", "app.txt", "R1"))
    repo.run("--approve").exits(1)
    step = repo.run("next", "--json").json
    assert step["decision"] == "plan"
    assert "COVERS: R2" in step["brief"]
    repo.append("\nCONTEXT: R2\n")
    assert "finish" in repo.run("next", "--json").json["brief"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["request"], "no prompt of this session was kept"),
        (["request", "-m", "Add x."], "no gate files found"),
        (["init", "-m", " ... "], "has no words"),
        (["init", "-F", "missing.txt"], "cannot be read"),
        (["init", "-m", "x", "-F", "app.txt"], "cannot be combined"),
        (["init", "-m", "x", "PLAN.md"], "holds no request"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(repo, arguments, cause):
    before = repo.bytes_under()
    assert cause in repo.run(*arguments).exits(2).err
    assert repo.bytes_under() == before


def test_a_request_after_finish_reopens_the_task(repo):
    agent = begin_covered(repo)
    do_the_work(agent)
    agent.run("finish").exits(0)
    prompt(repo, "Also write c.txt.")
    assert "Reopened the finished task: GATES.md" in agent.run("request").exits(0).out
    assert not repo.exists("gates")
    assert repo.states() == ["passed", "passed"]
    assert repo.disclosures() == []
    agent.append(f"\n{file_gate('G3', 'c.txt', 'R4')}")
    agent.write("c.txt", "")
    report = agent.run("finish", "--approve", "--json").exits(0).json
    assert states(report) == {"R1": "proven", "R2": "proven", "R3": "set-aside", "R4": "proven"}
    assert [one["file"] for one in report["changed_files"]] == ["a.txt", "b.txt", "c.txt"]


def test_a_reopened_task_keeps_its_contract(repo):
    agent = begin_covered(repo)
    do_the_work(agent)
    agent.run("finish").exits(0)
    agent.run("request", "-m", "Write c.txt.").exits(0)
    agent.edit("test -f b.txt", "true")
    assert repo.disclosures() == [("changed", "GATES:G2", False)]


def test_the_base_is_where_the_prompt_found_the_project(repo):
    repo.write("gone.txt", "")
    repo.commit()
    repo.write("app.txt", "good, says the user\n")
    repo.write("mine.txt", "")
    (repo.root / "gone.txt").unlink()
    time.sleep(0.05)
    prompt(repo, "Write a.txt and sub/b.txt.")
    agent = in_session(repo)
    agent.git("switch", "-qc", "work")
    agent.write("sub/b.txt", "")
    agent.git("add", "sub")
    agent.git("commit", "-qm", "begun early")
    agent.write("a.txt", "")
    assert "app.txt had uncommitted edits before the request" in agent.run("init").exits(0).out
    write_gates(agent, file_gate("G1", "a.txt", "R1"), file_gate("G2", "sub/b.txt", "R1"))
    report = agent.run("finish", "--approve", "--json").exits(0).json
    changed = [one["file"] for one in report["changed_files"] if one["how"] != "deleted"]
    assert changed == ["a.txt", "sub/b.txt"]


def test_a_checkout_after_the_prompt_is_not_work(repo):
    repo.git("switch", "-qc", "theirs")
    repo.write("theirs.txt", "")
    repo.commit()
    repo.git("switch", "-q", "-")
    prompt(repo, "On their branch, write a.txt.")
    repo.git("switch", "-q", "theirs")
    in_session(repo).run("init").exits(0)
    assert repo.run("report", "--json").json["changed_files"] == []


def test_after_a_compaction_the_request_is_restated(repo):
    begin_covered(repo)
    restated = reminder(repo, "compact")
    assert 'The user asked, in R2: "Write b.txt."' in restated
    assert "yesterday" not in restated


@pytest.mark.parametrize(
    ("text", "line", "kinds"),
    [
        ("Also fix the crash.", "CONTEXT: R1", ["set-aside"]),
        ("Do not touch parser.py.", "CONTEXT: R1", ["set-aside"]),
        ("I lost a config to this yesterday.", "CONTEXT: R1", []),
        ("Thanks, let me know how it goes.", "CONTEXT: R1", []),
        ("Add a flag.", "  COVERS: R1", ["only-guarded"]),
        ("Make sure the tests still pass.", "  COVERS: R1", []),
        ("Don't change the output.", "  COVERS: R1", []),
    ],
)
def test_a_requirement_that_no_gate_would_miss_is_worth_a_look(repo, text, line, kinds):
    repo.ledger(request_block(text), gate("G1", "grep good app.txt", REGRESSION="the app") + line)
    repo.pass_all()
    assert [item["kind"] for item in repo.run("report", "--json").json["review"]] == kinds


def test_in_finish_the_active_rows_of_the_plan_are_requirements(repo):
    rows = [
        "| ID | Required outcome | Owner | Observing gate | Disposition |",
        "|---|---|---|---|---|",
        "| C1 | a.txt is there | me | G1 | ACTIVE |",
        "| C2 | b.txt is there | me | - | ACTIVE |",
        "| C3 | c.txt is there | me | - | REMOVED_BY_USER |",
        "| C4 | <an outcome> | me | - | ACTIVE |",
    ]
    repo.write("PLAN.md", "\n".join(rows))
    repo.commit()
    repo.ledger(file_gate("G1", "a.txt"))
    repo.run("--approve").exits(1)
    repo.write("a.txt", "")
    repo.pass_all()
    assert states(repo.run("finish", "--json").exits(1).json) == {"C1": "proven", "C2": "unmet"}
    assert "at `PLAN.md:4`" in repo.run("finish", "GATES.md").exits(1).out
    repo.edit("b.txt is there | me | -", "b.txt is there | me | G1", "PLAN.md")
    repo.run("finish").exits(0)
