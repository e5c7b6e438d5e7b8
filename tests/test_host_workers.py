"""How each host's worker is started, and how its output is read. No client is needed.

The transcripts are what the clients in tests/hosts/install.sh printed against the scripted model,
without machine paths and without Claude's lists of tools and tokens.
"""

import json
from pathlib import Path

import pytest

from gate_check.hosts.protocol import Answer
from gate_check.loop import backends
from gate_check.loop.backends import Backend
from tests.support import CHECKOUT

CLAUDE = "--print --output-format stream-json --verbose"
CLAUDE_REVIEWER = (
    f"{CLAUDE} --permission-mode dontAsk --disallowedTools Write,Edit,NotebookEdit "
    "--allowedTools Read,Grep,Glob,Bash,WebFetch,WebSearch"
)
CODEX = "exec --json {} --skip-git-repo-check -C project -"
OPENCLAW = "agent exec --message-file - --cwd project --json"


@pytest.fixture(autouse=True)
def clients_on_the_path(tmp_path, monkeypatch):
    """They are only looked for, never started."""
    for program in ("claude", "codex", "openclaw"):
        for name in (program, f"{program}.exe"):
            (tmp_path / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))


def command_line(backend, role, skip_permissions=False):
    paths = (Path("project"), Path("brief.md"))
    return backends.launch(backend, role, *paths, skip_permissions=skip_permissions).command


def transcript(name):
    return (CHECKOUT / f"tests/hosts/transcripts/{name}.jsonl").read_text(encoding="utf-8")


def read(host, out, code=0, err=""):
    return backends.read_answer(Backend(host), code, out, err)


@pytest.mark.parametrize(
    ("host", "skip_permissions", "expected"),
    [
        ("claude", False, f"{CLAUDE} --permission-mode acceptEdits --allowedTools Bash"),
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
        ("codex", CODEX.format("--sandbox read-only")),
        ("openclaw", OPENCLAW),
    ],
)
def test_skipping_permissions_gives_a_reviewer_nothing_more(host, skip_permissions, expected):
    assert command_line(Backend(host), "verifier", skip_permissions)[1:] == expected.split()


@pytest.mark.parametrize("host", ["claude", "codex", "openclaw"])
def test_the_model_is_passed_on(host):
    words = command_line(Backend(host, model="small"), "implementer")
    assert words[words.index("--model") + 1] == "small"


@pytest.mark.parametrize(("name", "host"), [("claude-code", "claude"), ("codex-cli", "codex")])
def test_laizys_names_are_understood(name, host):
    assert backends.configure(name, None, None)["implementer"] == Backend(host)


def test_claudes_answer_and_cost():
    answer = read("claude", transcript("claude-done"))
    assert answer == Answer("I wrote a.txt.", cost=pytest.approx(0.0006))


def test_codexs_answer_despite_a_warning():
    assert read("codex", transcript("codex-done")) == Answer("I wrote a.txt.")


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_an_api_error_is_an_outage(host):
    answer = read(host, transcript(f"{host}-api-error"), code=1)
    assert "mock error" in answer.outage
    assert answer.refusal is None


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_being_logged_out_is_a_refusal(host):
    answer = read(host, transcript(f"{host}-logged-out"), code=1)
    assert answer.refusal.startswith(f"{host} is not logged in")
    assert answer.outage is None


@pytest.mark.parametrize(
    ("host", "expected"),
    [("claude", "claude was denied Bash;"), ("codex", "codex's sandbox refused its commands;")],
)
def test_a_denied_tool_is_noticed(host, expected):
    assert read(host, transcript(f"{host}-denied")).denied.startswith(expected)


def test_a_refusal_by_the_sandbox_of_macos_is_noticed():
    """The transcript is from Linux, with Seatbelt's message put in."""
    refusal = "sandbox-exec: sandbox_apply: Operation not permitted"
    output = transcript("codex-denied").replace("Read-only file system", refusal)
    assert read("codex", output).denied.startswith("codex's sandbox refused its commands;")


def test_codex_ending_before_its_turn_fails_is_an_outage():
    without_last_line = transcript("codex-api-error").splitlines()[:-1]
    assert "mock error" in read("codex", "\n".join(without_last_line), code=1).outage


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_output_that_starts_in_the_middle_of_a_line_is_read(host):
    assert read(host, transcript(f"{host}-done")[10:]).text == "I wrote a.txt."


@pytest.mark.parametrize("host", ["claude", "codex", "openclaw"])
def test_a_failure_with_no_events_is_a_refusal(host):
    answer = read(host, "", code=2, err="unknown option\n")
    assert answer.refusal == f"{host} did not start work (exit 2: unknown option)"


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"final": "done", "costUsd": 0.5}, Answer("done", cost=0.5)),
        ({"status": "error", "error": {"message": "busy"}}, Answer("", outage="busy")),
        ({"status": "timeout", "error": {"message": "slow"}}, Answer("")),
    ],
)
def test_openclaws_answer(result, expected):
    """These are written by hand, since OpenClaw is not among the installed clients."""
    assert read("openclaw", json.dumps(result, indent=2)) == expected
