"""Bare `install` and `uninstall`: which parts they take, for which hosts."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.hosts import registry, settings
from gate_check.hosts.protocol import Host
from gate_check.install import actions, agent_hooks, git_exclude, git_hook, hook_lines, managers
from gate_check.install.actions import InstallOptions, Part
from gate_check.install.agent_hooks import Reach
from gate_check.install.managers.manager import ALLOW_UNMET
from gate_check.system import environment, installation, worktree


class Plan(NamedTuple):
    steps: list[InstallOptions]
    notes: list[str]  # on what is left out


def to_install(options: InstallOptions, *, is_host_named: bool) -> Plan:
    hosts = _chosen_hosts(options, is_host_named) or list(filter(_is_present, registry.ALL))
    plan = _for_hosts(hosts, options)
    for step in list(plan.steps):
        file = _committed_file(step)
        if file:
            plan.steps.remove(step)
            plan.notes.append(f"{file} is committed, so it got no hook. Add --shared or --global.")
    if not hosts:
        names = registry.names_in_prose()
        plan.notes.append(f"No agent host was found ({names}). Name one with --host.")
    elif _is_at_home(options):
        plan.notes.append("No hook was installed. Run this in a project, or add --global.")

    top = worktree.find_top(Path.cwd())
    if not top:
        plan.notes.append("No commit hook was installed, since this folder is outside git.")
    elif _has_a_moved_shim(top):
        allow_unmet = ALLOW_UNMET in _commit_hooks_text(top)
        plan.steps.append(replace(options, part=Part.PRE_COMMIT, allow_unmet=allow_unmet))
    elif _commit_hooks_text(top):
        plan.notes.append("The commit hook is already installed, and stays as it is.")
    else:
        plan.steps.append(replace(options, part=Part.PRE_COMMIT, allow_unmet=True))
    return plan


def to_uninstall(options: InstallOptions, *, is_host_named: bool) -> Plan:
    hosts = _chosen_hosts(options, is_host_named) or list(registry.ALL)
    steps, notes = _for_hosts(hosts, options)
    steps = [step for step in steps if step.part is Part.SKILL or _may_be_installed(step)]

    top = worktree.find_top(Path.cwd())
    text = _commit_hooks_text(top) if top else ""
    others = [host for host in registry.ALL if host.HOOKS and host not in hosts]
    is_needed = any(_may_be_installed(replace(options, host=host)) for host in others)
    if ALLOW_UNMET in text and not is_needed:
        steps.append(replace(options, part=Part.PRE_COMMIT))
    elif text:
        remedy = installation.command("uninstall", "pre-commit")
        notes.append(f"The commit hook stays. To remove it too, run: {remedy}")
    return Plan(steps, notes)


def _chosen_hosts(options: InstallOptions, is_host_named: bool) -> list[Host]:
    if is_host_named or caller.hosts():
        return [options.host]
    return []


def _is_present(host: Host) -> bool:
    return host.home().is_dir() or registry.has_program(host)


def _is_at_home(options: InstallOptions) -> bool:
    """There a project's settings would be the user's own."""
    homes = (Path.cwd(), actions.project_root(), worktree.find_top(Path.cwd()))
    return options.reach is not Reach.GLOBAL and environment.home().resolve() in homes


def _for_hosts(hosts: list[Host], options: InstallOptions) -> Plan:
    plan = Plan([], [])
    for host in hosts:
        plan.steps.append(replace(options, part=Part.SKILL, host=host))
        if not host.HOOKS or _is_at_home(options):
            continue
        step = replace(options, part=Part.STOP_HOOK, host=host)
        file = _file_with_a_chosen_hook(step)
        if file:
            plan.notes.append(f"The Stop hook in {file} is shared or has a scope, so it stays.")
        else:
            plan.steps.append(step)
    return plan


def _file_with_a_chosen_hook(step: InstallOptions) -> Path | None:
    """One that a team has committed, or that was given a scope, is not this command's."""
    assert step.host.HOOKS
    try:
        for file in actions.settings_files(step):
            for hook in agent_hooks.installed(step.host.HOOKS, file):
                is_shared = hook_lines.is_portable(hook.command) and step.reach is Reach.LOCAL
                if hook_lines.is_ours(hook.command) and (is_shared or "--scope" in hook.command):
                    return file
    except GateCheckError:
        pass  # the step will name the fault
    return None


def _committed_file(step: InstallOptions) -> Path | None:
    """It must not get a path of this machine."""
    if step.part is not Part.STOP_HOOK or step.reach is not Reach.LOCAL:
        return None
    try:
        file = actions.settings_files(step)[0]
        if git_exclude.is_tracked(file) and not _may_be_installed(step):
            return file
    except GateCheckError:
        pass  # the step will name the fault
    return None


def _has_a_moved_shim(top: Path) -> bool:
    """Whether our commit hook calls another installation, which may be gone."""
    text = _commit_hooks_text(top)
    is_our_shim = bool(text) and git_hook.place_of_shim(top).has_our_shim
    return is_our_shim and hook_lines.program() not in text and "--root" not in text


def _may_be_installed(step: InstallOptions) -> bool:
    """It does not parse the settings, whose faults are no concern of ours if we are not in them."""
    try:
        contents = [settings.read(file) or b"" for file in actions.settings_files(step)]
    except GateCheckError:
        return False
    return any(re.search(rb"gate.check", data.replace(b"\0", b"")) for data in contents)


def _commit_hooks_text(top: Path) -> str:
    """The entry or script that calls us before a commit. Empty if there is none."""
    try:
        manager = managers.find(top)
        if manager and manager.has_entry:
            return manager.entry_text
        hook = git_hook.place_of_shim(top)
        if not manager and hook.call:
            return hook.text
        return git_hook.configured_name(top) or ""
    except GateCheckError:
        return ""  # installing it will name the fault
