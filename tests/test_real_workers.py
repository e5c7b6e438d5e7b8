"""The loop with each real client as its worker, offline, against a scripted model."""

import shlex

import pytest

from tests.clients import background_step, needs_clients, try_session
from tests.clients import shell_step as shell
from tests.hosts import provider_errors
from tests.support import CHECKOUT, GATE_CHECK, gate, posix_only

pytestmark = [posix_only, needs_clients]
CHECK = gate("G1", "grep mended app.txt", "mended")
ACCEPT = {"text": "It works.\nREVIEW: accept"}
DONE = {"text": "done"}
OUR_COMMAND = f"PYTHONPATH={shlex.quote(str(CHECKOUT))} {shlex.join(GATE_CHECK)}"


def loop(repo, host, steps, *, then="true"):
    script = f"{OUR_COMMAND} loop --approve --backend {host} && {then}"
    return try_session(repo, script, steps)


def mend(host):
    return shell(host, "echo mended >app.txt")


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot", "opencode", "openclaw"])
def test_a_reviewer_uses_scratch_files_and_leaves_a_server_running(repo, host):
    repo.ledger(gate("G1", BY="qa"))
    scratch = "echo scratched >$TMPDIR/note && tr a-z A-Z <$TMPDIR/note"
    steps = [shell(host, scratch), background_step(host, "sleep 5000"), ACCEPT]
    done, requests = loop(repo, host, steps)
    assert "ORCHESTRATION COMPLETE" in done.exits(0).out
    assert "died" not in done.out
    assert len(requests) == len(steps)
    assert "SCRATCHED" in requests[1]
    assert repo.states() == ["attested"]


@pytest.mark.parametrize("host", ["claude", "copilot"])
def test_a_builders_background_shell_is_ended_with_it(repo, host):
    repo.ledger(CHECK)
    server = background_step(host, "touch $SCRATCH/started; sleep 5000")
    wait = shell(host, "until test -e $SCRATCH/started; do sleep 0.1; done")
    steps = [server, wait, mend(host), DONE]
    done, _ = loop(repo, host, steps, then="! pgrep -x sleep")
    assert "ORCHESTRATION COMPLETE" in done.exits(0).out
    assert "died" not in done.out


def test_a_command_that_ends_in_an_ampersand_does_not_stop_the_loop(repo):
    repo.ledger(CHECK)
    steps = [shell("claude", "sleep 5000 &"), DONE, mend("claude"), DONE]
    done, requests = loop(repo, "claude", steps)
    assert "ORCHESTRATION COMPLETE" in done.exits(0).out
    assert "a command that ends in & is denied" in requests[0]
    assert "This command uses `&`" in requests[1]


@pytest.mark.parametrize(
    ("host", "error", "cause"),
    [
        ("claude", "no-credit", "claude has no credit (Credit balance is too low)"),
        ("codex", "usage-limit", "codex has reached its usage limit"),
    ],
)
def test_a_permanent_error_stops_the_loop_and_spends_no_attempt(repo, host, error, cause):
    repo.ledger(CHECK)
    done, _ = loop(repo, host, [provider_errors.step(host, error)])
    assert cause in done.exits(1).out
    assert done.out.count("started (") == 1
    assert "the backend is down" not in done.out
    done, _ = loop(repo, host, [mend(host), DONE])
    assert "attempt 1" in done.exits(0).out


def test_a_context_overflow_spends_an_attempt(repo):
    repo.ledger(CHECK)
    overflow = provider_errors.step("codex", "overflow") | {"repeat": False}
    done, _ = loop(repo, "codex", [overflow, mend("codex"), DONE])
    assert "its context overflowed" in done.exits(0).out
    assert "attempt 2" in done.out
    assert "the backend is down" not in done.out


def test_opencodes_verdict_counts_after_it_has_compacted_its_context(repo):
    repo.ledger(gate("G1", BY="qa"))
    overflow = provider_errors.step("opencode", "overflow") | {"repeat": False}
    done, _ = loop(repo, "opencode", [overflow, ACCEPT])
    assert "died" not in done.exits(0).out
    assert repo.states() == ["attested"]


def test_openclaw_builds_and_is_given_the_budget(repo):
    repo.ledger(CHECK)
    # OpenClaw renames its process, so its arguments are noted on the way in.
    wrapper = '#!/bin/sh\necho "$@" >$SCRATCH/arguments\nexec $HOSTS_PREFIX/bin/openclaw "$@"\n'
    repo.write("../bin/openclaw", wrapper).chmod(0o755)
    done, _ = loop(repo, "openclaw --budget 45m", [mend("openclaw"), DONE])
    assert "ORCHESTRATION COMPLETE" in done.exits(0).out
    assert "--timeout 2700" in repo.read("../arguments")
    assert repo.git("status", "--porcelain").split() == ["M", "app.txt", "??", "GATES.md"]
