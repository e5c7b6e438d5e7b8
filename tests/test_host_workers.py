"""How each host's worker is started, and how its output is read. No client is needed.

tests/data/worker-answers/README.md says where the recorded answers come from.
"""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from gate_check.hosts import common, registry
from gate_check.hosts.protocol import Answer
from gate_check.loop import backends
from gate_check.loop.backends import Backend
from tests.support import CHECKOUT

CLAUDE = "--print --output-format stream-json --verbose --append-system-prompt ADVICE"
CLAUDE_REVIEWER = (
    f"{CLAUDE} --permission-mode dontAsk --disallowedTools Write,Edit,NotebookEdit "
    "--allowedTools Read,Grep,Glob,Bash,WebFetch,WebSearch"
)
CODEX = "exec --json {} --skip-git-repo-check -C project -"
OPENCLAW = "agent exec --message-file - --cwd project --json --timeout 1800"
REAL_HOSTS = ["claude", "codex", "gemini", "copilot", "opencode", "openclaw"]
each_real_host = pytest.mark.parametrize("host", REAL_HOSTS)
each_host = pytest.mark.parametrize("host", [*REAL_HOSTS, "cursor"])


@pytest.fixture(autouse=True)
def clients_on_the_path(tmp_path, monkeypatch):
    """They are only looked for, never started."""
    for host in registry.ALL:
        for name in (host.PROGRAM, f"{host.PROGRAM}.exe"):
            (tmp_path / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))


def launch(backend, role, skip_permissions=False):
    paths = (Path("project"), Path("brief.md"))
    return backends.launch(backend, role, *paths, skip_permissions=skip_permissions, budget=1800)


def command_line(backend, role, skip_permissions=False):
    words = launch(backend, role, skip_permissions).command
    return ["ADVICE" if "run_in_background" in word else word for word in words]


class Recording(NamedTuple):
    out: str
    code: int
    err: str


def recording(host, case):
    file = CHECKOUT / f"tests/data/worker-answers/{host}/{case}.jsonl"
    first_line, _, out = file.read_text(encoding="utf-8").partition("\n")
    ending = json.loads(first_line)
    return Recording(out, ending["code"], ending["stderr"])


def events_of(host, case):
    return common.json_events(recording(host, case).out)


def read_output(host, out, code=0, err=""):
    return backends.read_answer(Backend(host), code, out, err)


def read(host, case):
    return read_output(host, *recording(host, case))


@pytest.mark.parametrize(
    ("host", "skip_permissions", "expected"),
    [
        ("claude", False, f"{CLAUDE} --permission-mode acceptEdits --allowedTools Bash,Read"),
        ("claude", True, f"{CLAUDE} --dangerously-skip-permissions"),
        ("codex", False, CODEX.format("--sandbox workspace-write")),
        ("codex", True, CODEX.format("--dangerously-bypass-approvals-and-sandbox")),
        ("openclaw", False, OPENCLAW),
        ("openclaw", True, OPENCLAW),
    ],
)
def test_a_builders_command_line(host, skip_permissions, expected):
    program, *arguments = command_line(Backend(host), "implementer", skip_permissions)
    assert Path(program).stem == host
    assert arguments == expected.split()


@pytest.mark.parametrize("skip_permissions", [False, True])
@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("claude", CLAUDE_REVIEWER),
        ("codex", CODEX.format("--sandbox workspace-write")),
        ("openclaw", OPENCLAW),
    ],
)
def test_skipping_permissions_gives_a_reviewer_nothing_more(host, skip_permissions, expected):
    assert command_line(Backend(host), "verifier", skip_permissions)[1:] == expected.split()


def test_codexs_reviewing_agents_have_a_sandbox_with_a_temporary_folder():
    definition = registry.BY_NAME["codex"].ROLES.definition(
        name="qa", description="", prompt="", read_only=True, comment=""
    )
    assert 'sandbox_mode = "workspace-write"' in definition


@each_host
def test_the_model_is_passed_on(host):
    words = command_line(Backend(host, model="small"), "implementer")
    assert words[words.index("--model") + 1] == "small"


@pytest.mark.parametrize(("name", "host"), [("claude-code", "claude"), ("codex-cli", "codex")])
def test_laizys_names_are_understood(name, host):
    assert backends.configure(name, None, None)["implementer"] == Backend(host)


@each_host
def test_the_answer_is_read(host):
    assert read(host, "done")._replace(cost=0) == Answer("I wrote a.txt.")


@pytest.mark.parametrize(("host", "cost"), [("claude", 0.0012), ("opencode", 0.00022)])
def test_the_cost_is_read(host, cost):
    assert read(host, "done").cost == pytest.approx(cost)


@each_real_host
def test_an_unknown_error_is_an_outage(host):
    answer = read(host, "other-error")
    assert answer.outage
    assert (answer.refusal, answer.failure) == (None, None)


@each_real_host
@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("no-credit", "has no credit"),
        ("usage-limit", "has reached its usage limit"),
        ("bad-model", "cannot use its model"),
        ("bad-key", "is not logged in"),
    ],
)
def test_a_permanent_error_is_a_refusal_with_its_cause(host, case, cause):
    answer = read(host, case)
    assert answer.refusal.startswith(f"{host} {cause} (")
    assert answer.outage is None


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "openclaw", "cursor"])
def test_being_logged_out_is_a_refusal(host):
    answer = read(host, "logged-out")
    assert answer.refusal.startswith(f"{host} is not logged in (")
    assert answer.outage is None


@each_real_host
def test_a_context_overflow_is_the_workers_failure(host):
    answer = read(host, "overflow")
    assert answer.failure.startswith("its context overflowed: ")
    assert (answer.outage, answer.refusal) == (None, None)


def test_an_overflow_that_opencode_got_over_is_no_error():
    answer = read("opencode", "compacted")._replace(cost=0)
    assert answer == Answer("It works.\nREVIEW: accept", has_recovered=True)


@pytest.mark.parametrize(
    "error",
    [
        "503 overloaded",
        "429 Rate limit reached on tokens per min. Add a payment method at /account/billing.",
        "You exceeded your current quota, please check your billing. Please retry in 12.5s.",
        "Server is temporarily limiting requests (not your usage limit)",
        "stream disconnected before completion, request id 7c1e-402-9a",
    ],
)
def test_an_error_that_passes_is_an_outage(error):
    """These are invented."""
    event = json.dumps({"type": "turn.failed", "error": {"message": error}})
    assert read_output("codex", event, code=1) == Answer("", outage=error)


def test_a_cause_is_found_beyond_what_is_quoted():
    error = "details " * 100 + "insufficient_quota"
    event = json.dumps({"type": "turn.failed", "error": {"message": error}})
    assert read_output("codex", event, code=1).refusal.startswith("codex has no credit")


@each_real_host
def test_a_reply_that_speaks_of_an_error_is_no_error(host):
    words = "Credit balance is too low"
    out = recording(host, "done").out.replace("I wrote a.txt.", words)
    assert read_output(host, out)._replace(cost=0) == Answer(words)


@pytest.mark.parametrize(
    ("host", "case", "expected"),
    [
        ("claude", "deny-rule", "claude was denied Bash;"),
        ("claude", "ask-rule", "claude was denied Bash;"),
        ("codex", "denied", "codex's sandbox refused its commands;"),
    ],
)
def test_a_denied_tool_is_noticed(host, case, expected):
    assert read(host, case).denied.startswith(expected)


def test_what_claude_denies_with_no_rule_is_no_reason_to_stop():
    denials = events_of("claude", "ampersand")[-1]["permission_denials"]
    assert [denial["tool_name"] for denial in denials] == ["Bash", "Write"]
    assert read("claude", "ampersand").denied is None


def test_a_refusal_by_the_sandbox_of_macos_is_noticed():
    """The recording is from Linux, with Seatbelt's message put in."""
    refusal = "sandbox-exec: sandbox_apply: Operation not permitted"
    out = recording("codex", "denied").out.replace("Read-only file system", refusal)
    assert read_output("codex", out).denied.startswith("codex's sandbox refused its commands;")


def test_codex_ending_before_its_turn_fails_is_an_outage():
    without_last_line = recording("codex", "other-error").out.splitlines()[:-1]
    assert "mock error" in read_output("codex", "\n".join(without_last_line), code=1).outage


@pytest.mark.parametrize("host", ["claude", "copilot"])
def test_a_verdict_is_kept_when_a_background_shell_wakes_the_worker(host):
    assert read(host, "woken").text == "It works.\nREVIEW: accept\nThe shell ended."


def moments_of_having_answered(host, case):
    """The events after which the loop would end the worker, if it then printed no more."""
    has_answered = launch(Backend(host), "qa").has_answered
    events = events_of(host, case)
    return [index for index in range(len(events)) if has_answered(events[: index + 1])]


@pytest.mark.parametrize(
    ("host", "reply", "end"),
    [("claude", "assistant", "result"), ("copilot", "assistant.message", "assistant.idle")],
)
def test_a_worker_has_answered_when_only_a_shell_is_left(host, reply, end):
    kinds = [event["type"] for event in events_of(host, "woken")]
    moments = moments_of_having_answered(host, "woken")
    assert moments[0] == kinds.index(end)
    last_reply = max(i for i, kind in enumerate(kinds) if kind == reply)
    assert last_reply not in moments


@pytest.mark.parametrize(
    ("host", "end_of_turn", "end_of_agent"),
    [
        ("claude", {"type": "result"}, "task_notification"),
        ("copilot", {"type": "assistant.idle"}, "subagent.completed"),
    ],
)
def test_a_worker_whose_subagent_is_running_has_not_answered(host, end_of_turn, end_of_agent):
    has_answered = launch(Backend(host), "qa").has_answered
    events = events_of(host, "subagent")
    kinds = [event.get("subtype", event["type"]) for event in events]
    assert not has_answered([*events[: kinds.index(end_of_agent)], end_of_turn])
    assert has_answered(events)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot", "opencode"])
def test_output_that_starts_in_the_middle_of_a_line_is_read(host):
    assert read_output(host, recording(host, "done").out[10:]).text == "I wrote a.txt."


@each_host
def test_a_failure_with_no_events_is_a_refusal(host):
    answer = read_output(host, "", code=2, err="unknown option\n")
    assert answer.refusal == f"{host} did not start work (exit 2: unknown option)"


def test_openclaws_answer_is_read_when_it_is_spread_over_lines():
    """So it prints it. The recordings hold each object on one line."""
    out = json.dumps(events_of("openclaw", "done")[0], indent=2)
    assert read_output("openclaw", out).text == "I wrote a.txt."


def test_openclaws_timeout_is_no_outage():
    """This is from its documentation."""
    out = json.dumps({"status": "timeout", "error": {"message": "slow"}})
    assert read_output("openclaw", out, code=2) == Answer("")
