"""Bare `install` and `uninstall`: which parts they take, for which hosts."""

from dataclasses import replace
from pathlib import Path

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.hosts import registry
from gate_check.hosts.protocol import Host
from gate_check.install import git_hook, managers
from gate_check.install.actions import InstallOptions, Part
from gate_check.install.agent_hooks import Reach
from gate_check.system import environment, programs, worktree


def steps_to_install(
    options: InstallOptions, *, is_host_named: bool
) -> tuple[list[InstallOptions], list[str]]:
    """The parts to install, and a note on each that is left out."""
    hosts = _chosen_hosts(options, is_host_named) or list(filter(_is_present, registry.ALL))
    notes = []
    if not hosts:
        notes.append(
            f"No agent host was found ({registry.names_in_prose()}). Name one with --host."
        )
    is_at_home = Path.cwd() == environment.home().resolve()
    with_hooks = options.reach is Reach.GLOBAL or not is_at_home
    if hosts and not with_hooks:
        notes.append("No hook was installed. Run this in a project, or add --global.")
    steps = _steps_for(hosts, options, with_hooks=with_hooks)

    top = worktree.find_top(Path.cwd())
    if not top:
        notes.append("No commit hook was installed, since this folder is outside git.")
    elif _has_commit_hook(top):
        notes.append("The commit hook is already installed, and stays as it is.")
    else:
        steps.append(replace(options, part=Part.PRE_COMMIT, allow_unmet=True))
    return steps, notes


def steps_to_uninstall(options: InstallOptions, *, is_host_named: bool) -> list[InstallOptions]:
    hosts = _chosen_hosts(options, is_host_named) or list(registry.ALL)
    steps = _steps_for(hosts, options, with_hooks=True)
    if worktree.find_top(Path.cwd()):
        steps.append(replace(options, part=Part.PRE_COMMIT))
    return steps


def _chosen_hosts(options: InstallOptions, is_host_named: bool) -> list[Host]:
    if is_host_named or caller.hosts():
        return [options.host]
    return []


def _is_present(host: Host) -> bool:
    return host.home().is_dir() or bool(programs.find(host.PROGRAM))


def _steps_for(
    hosts: list[Host], options: InstallOptions, *, with_hooks: bool
) -> list[InstallOptions]:
    steps = []
    for host in hosts:
        steps.append(replace(options, part=Part.SKILL, host=host))
        if with_hooks and host.HOOKS:
            steps.append(replace(options, part=Part.STOP_HOOK, host=host))
    return steps


def _has_commit_hook(top: Path) -> bool:
    try:
        manager = managers.find(top)
        if manager and manager.has_entry:
            return True
        if git_hook.configured_name(top):
            return True
        return not manager and bool(git_hook.place_of_shim(top).call)
    except GateCheckError:
        return False  # installing it will name the fault
