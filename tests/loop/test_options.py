"""Choosing the loop's backends."""

import json

import pytest

from tests.support import posix_only

pytestmark = posix_only

# Each case is the arguments, and a part of the error.
BAD_OPTIONS = {
    "an unknown backend": (["--backend", "acme"], "no backend called acme"),
    "a backend that is not installed": (["--backend", "codex"], "not on the PATH"),
    "a missing program": (["--backend-command", "no-such-program --go"], "no-such-program"),
    "a config that is not JSON": (["--backend-config", "{"], "not JSON"),
    "a missing config": (["--backend-config", "missing.json"], "missing.json"),
    "a misspelt role": (["--backend-config", '{"implementor": "codex"}'], "implementor"),
    "a misspelt key": (
        ["--backend-config", '{"qa": {"backend": "codex", "modle": "x"}}'],
        "entry for qa",
    ),
    "a bad duration": (["--backend-command", "true", "--stall", "soon"], "--stall"),
}


@pytest.mark.parametrize(("arguments", "error"), BAD_OPTIONS.values(), ids=BAD_OPTIONS)
def test_a_bad_option_is_refused_before_anything_is_written(folder, arguments, error):
    assert error in folder.run("loop", "a task", *arguments, env={"PATH": "/bin"}).exits(2).err
    assert not list(folder.root.iterdir())


FAKE_OPENCLAW = r"""#!/bin/sh
echo "$@" >>../args
test "$1" = --version || echo done >src/a
printf '%s\n' '{"ok": true, "final": "fine\nREVIEW: accept", "costUsd": 0.25}'
"""


def test_laizys_config_chooses_by_role_and_openclaw_is_called_as_documented(job):
    job.write("../bin/openclaw", FAKE_OPENCLAW).chmod(0o755)
    config = {
        "implementer": {"backend": "openclaw", "preferredRuntime": "subagent"},
        "watchdog": "laizy-watchdog",
    }
    options = ["--completion-promise", "it works", "--backend-config", json.dumps(config)]
    env = {"PATH": f"{job.base}/bin:{job.env['PATH']}"}
    done = job.run("loop", "--approve", "--json", *options, env=env).exits(0)
    assert done.json["cost"] == 0.5
    assert f"agent exec --message-file - --cwd {job.root} --json" in job.read("../args")
