"""`gate-check install` and `gate-check uninstall`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from gate_check.base.errors import GateCheckError, cause
from gate_check.cli import options, output
from gate_check.install import agent_hooks, git_hook, skill
from gate_check.ledger import layout
from gate_check.system import fs, installation, worktree

_TAKES = {
    "skill": {"host", "roles"},
    "stop-hook": {"host", "shared", "global", "scope"},
    "pre-commit": {"allow_unmet"},
}
_where = options.together(
    click.argument("what", type=click.Choice(list(_TAKES))),
    click.option(
        "--host", type=click.Choice(["claude", "codex", "openclaw"]), help="Default: claude."
    ),
    click.option(
        "--roles", is_flag=True, help="skill: also the loop's roles, as the host's own agents."
    ),
    click.option(
        "--shared", is_flag=True, help="stop-hook: in the project's settings that are committed."
    ),
    click.option("--global", is_flag=True, help="stop-hook: for all of your projects."),
    click.option("--scope", metavar="ID", help="stop-hook: watch this scope."),
    click.option(
        "--allow-unmet",
        is_flag=True,
        help="pre-commit: refuse only a false tick or a broken ledger.",
    ),
)


@options.command("install")
@_where
def command(what: str, **given: Any) -> int:
    """Install the skill, the Stop hook or the commit hook.

    Safe to repeat, and what others have put there is kept. Exits 1 if it must refuse. `gate-check doctor` then
    tries each for real.
    """
    return _carry_out(what, given, removing=False)


@options.command("uninstall")
@_where
def uninstall(what: str, **given: Any) -> int:
    """Undo an install."""
    return _carry_out(what, given, removing=True)


def _carry_out(what: str, given: dict[str, Any], *, removing: bool) -> int:
    for name in sorted(name for name, value in given.items() if value and name not in _TAKES[what]):
        raise click.UsageError(f"--{name.replace('_', '-')} does not apply to {what}")
    if given["shared"] and given["global"]:
        raise click.UsageError("--shared cannot be combined with --global")
    if given["host"] == "openclaw" and (what != "skill" or given["roles"]):
        raise click.UsageError("--host openclaw takes only the skill, without --roles")
    if given["scope"]:
        layout.valid_id("scope", given["scope"])
    step = {"skill": _skill, "stop-hook": _stop_hook, "pre-commit": _pre_commit}[what]
    try:
        for line in step(given | {"host": given["host"] or "claude"}, removing):
            output.say(line)
    except (GateCheckError, OSError) as error:
        why = (
            f"{error.filename}: {cause(error)}; make it writable"
            if isinstance(error, OSError)
            else error
        )
        output.complain(f"Refusing to touch {why}")
        return 1
    return 0


def _said(what: str, place: Path, *, changed: bool, removing: bool) -> str:
    if removing:
        return f"Removed {what} from {place}" if changed else f"Nothing to remove from {place}"
    return f"Installed {what} into {place}" if changed else f"Already installed in {place}"


def _skill(given: dict[str, Any], removing: bool) -> Iterator[str]:
    host, agents = given["host"], agent_hooks.host_home(given["host"]) / "agents"
    if removing:
        if host != "openclaw" and skill.uninstall_roles(host):
            yield _said("the roles", agents, changed=True, removing=True)
    elif given["roles"]:
        skill.refuse_foreign_roles(host)
    changed = skill.uninstall(host) if removing else skill.install(host)
    yield _said("the gate-check skill", skill.folder(host), changed=changed, removing=removing)
    if given["roles"] and not removing:
        yield _said("the roles", agents, changed=skill.install_roles(host), removing=False)


def _project() -> Path:
    return layout.find_root(Path.cwd()) or worktree.find_top(Path.cwd()) or Path.cwd()


def _stop_hook(given: dict[str, Any], removing: bool) -> Iterator[str]:
    host, reach = (
        given["host"],
        "global" if given["global"] else "shared" if given["shared"] else "local",
    )
    file = agent_hooks.settings_file(host, _project(), reach)
    wanted = {} if removing else agent_hooks.handlers(given["scope"], portable=given["shared"])
    outcome = agent_hooks.update(file, wanted)
    yield _said("the gate-check Stop hook", file, changed=outcome.changed, removing=removing)
    if removing:
        return
    yield f"  command: {wanted['Stop']['command']}"
    if outcome.replaced_unlazy:
        yield "  note: it replaces unlazy's Stop hook, which was in this file"
    if given["shared"]:
        is_portable = wanted["Stop"]["command"].startswith("gate-check ")
        caveat = (
            "everyone needs gate-check on their PATH"
            if is_portable
            else "the path is for this machine only"
        )
        yield f"  warning: {caveat}"
    elif reach == "local":
        yield f"  note: the path is for this machine only, so keep {fs.label(file, _project())} out of git"
    if host == "codex":
        yield "  note: Codex skips a hook, silently, until you trust it. Start `codex` here and review it (/hooks)"
    yield f"  check it with: {installation.command('doctor')}"


def _pre_commit(given: dict[str, Any], removing: bool) -> Iterator[str]:
    top = worktree.find_top(Path.cwd())
    if not top:
        raise GateCheckError(
            "is not in a git worktree; run this inside the repository, or `git init` first",
            Path.cwd(),
        )
    place = git_hook.locate(top)
    words = ["--allow-unmet"] if given["allow_unmet"] else []
    words += [] if _project() == top else ["--root", fs.label(_project(), top)]
    changed = git_hook.uninstall(place) if removing else git_hook.install(place, words)
    yield _said("the gate-check commit hook", place.file, changed=changed, removing=removing)
