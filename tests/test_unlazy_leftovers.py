"""What unlazy leaves in a project: calls of its scripts, its file names and its hook."""

import json
import shlex

import pytest

from tests.support import GATE_CHECK, GOOD, gate, posix_only

SCRIPT = "node ~/.claude/skills/unlazy/scripts/gate-check.mjs"
HOOK = "node ~/.claude/skills/unlazy/scripts/stop-hook.mjs"
SETTINGS = ".claude/settings.local.json"

CALLS = {
    "timeout-then-status": f"{SCRIPT} --timeout 120 --status part.md",
    "status-then-timeout": f"{SCRIPT} --status part.md --timeout 120",
    "in-a-code-span": f"`{SCRIPT} --status part.md --timeout 120`",
    "quoted": f'{SCRIPT} --timeout "${{LIMIT:-9}}" --status "part.md" 2>&1 | tail -1',
    "two-calls": f"{SCRIPT} --timeout 9 part.md && {SCRIPT} --timeout 9 --status part.md",
    "milliseconds": f"{SCRIPT} --timeout 600000 part.md",
    "fraction": f"{SCRIPT} --timeout 90.5 part.md",
    "no-limit": f"{SCRIPT} --timeout 0 part.md",
    "file-named-like-a-command": f"{SCRIPT} tree --status",
    "continued": f"\n  ```sh\n  {SCRIPT} --timeout \\\n    120 \\\n    --status part.md\n  ```",
}


@posix_only
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_rewritten_call_works(folder, call):
    for name in ("part.md", "tree"):
        folder.write(name, "- [x] G1: seen\n  EVIDENCE: by eye\n")
    folder.ledger(gate("G1", call, "ALL MET"))
    folder.run("lint", "--fix").exits(0)
    assert ".mjs" not in folder.read()
    folder.pass_all()


def test_a_timeout_of_another_command_is_kept(folder):
    folder.ledger(gate("G1", f"{SCRIPT} --status a.md && probe --timeout 5", "ALL MET"))
    folder.run("lint", "--fix").exits(0)
    assert "CHECK: gate-check --status a.md && probe --timeout 5\n" in folder.read()


def test_fix_quotes_the_note_that_it_replaces(folder):
    noted = gate("G1", f"{SCRIPT} --status a.md", "ALL MET", EVIDENCE="Ana saw it on Monday")
    folder.ledger(noted.replace("[ ]", "[x]"))
    out = folder.run("lint", "--fix").exits(0).out
    assert 'evidence note of G1 with pending (was "Ana saw it on Monday")' in out


def tree_of(sandbox):
    return {node["name"]: node for node in sandbox.run("tree", "--json").json["nodes"]}


def test_a_leaf_hangs_from_the_node_with_its_number(repo):
    for name in ("node-2", "leaf-2.1", "node-2.1", "leaf-2.1.1"):
        repo.ledger(GOOD, name=f"gates/{name}.md")
    repo.pass_all()
    parents = {name: node["parent"] for name, node in tree_of(repo).items()}
    assert parents == {
        "node-2": None,
        "node-2.1": "node-2",
        "leaf-2.1": "node-2.1",
        "leaf-2.1.1": "node-2.1",
    }


@pytest.mark.parametrize(
    ("need", "needed"),
    [("2.1", "node-2.1-all"), ("node-2.1", "node-2.1-all"), ("leaf-2.1", "leaf-2.1-part")],
)
def test_a_need_tells_a_leaf_from_the_node_with_its_number(folder, need, needed):
    for name in ("leaf-2.1-part", "node-2.1-all"):
        folder.ledger(GOOD, name=f"gates/{name}.md")
    folder.ledger(f"NEEDS: {need}", GOOD, name="gates/leaf-3.md")
    assert tree_of(folder)["leaf-3"]["needs"] == [needed]


def write_stop_hooks(sandbox, *commands):
    handlers = [{"type": "command", "command": command} for command in commands]
    sandbox.write(SETTINGS, json.dumps({"hooks": {"Stop": [{"hooks": handlers}]}}))


def test_uninstall_removes_unlazys_hook_and_no_other(folder):
    write_stop_hooks(folder, HOOK, "say done")
    out = folder.run("uninstall", "stop-hook").exits(0).out
    assert out.startswith("Removed unlazy's Stop hook")
    (group,) = json.loads(folder.read(SETTINGS))["hooks"]["Stop"]
    assert [handler["command"] for handler in group["hooks"]] == ["say done"]


@pytest.mark.parametrize("action", ["install", "uninstall"])
def test_a_users_command_that_calls_unlazys_hook_is_kept_and_named(folder, action):
    write_stop_hooks(folder, f"say done; {HOOK}")
    assert f"say done; {HOOK}" in folder.run(action, "stop-hook").exits(0).out
    assert f"say done; {HOOK}" in folder.read(SETTINGS)


@posix_only
@pytest.mark.parametrize(
    "names", [[], ["pre-commit"], ["pre-commit", "pre-commit.before-gate-check"]]
)
def test_installing_the_commit_hook_on_a_full_disk_changes_nothing(repo, names):
    repo.sh("rm -r .git/hooks")
    for name in names:
        repo.write(f".git/hooks/{name}", "#!/bin/sh\necho mine\n").chmod(0o755)
    paths = sorted((repo.root / ".git").rglob("*"))
    contents = repo.bytes_under(".git")
    done = repo.sh(f"ulimit -f 0; {shlex.join(GATE_CHECK)} install pre-commit").exits(1)
    assert "hooks/pre-commit: cannot update the file" in done.err
    assert sorted((repo.root / ".git").rglob("*")) == paths
    assert repo.bytes_under(".git") == contents
