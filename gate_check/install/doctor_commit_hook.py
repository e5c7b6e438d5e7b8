"""Whether git would run the commit hook in this worktree, and whether it then refuses."""

import re
from pathlib import Path

from gate_check.install import git_hook, hook_lines, managers, trial
from gate_check.install.findings import Diagnosis, Level
from gate_check.install.git_hook import HookFile
from gate_check.install.managers.framework import Framework
from gate_check.install.managers.lefthook import Lefthook
from gate_check.install.managers.manager import ALLOW_UNMET, Manager
from gate_check.system import git, installation

_CALL_OF_A_MANAGER = r"(?m)^[^#\n]*\b(?:lefthook|pre.commit) run\b"


def examine(top: Path) -> Diagnosis:
    manager = managers.find(top)
    if manager and manager.has_entry:
        return _managed(manager)
    hook = git_hook.place_of_shim(top)
    if not manager and hook.call:
        return _in_gits_folder(top, hook)

    configured = git_hook.configured_name(top)
    if configured:
        return Level.OK, f"run by hook.{configured} in git's configuration (it was not tried)"
    remedy = installation.command("install", "pre-commit")
    if git_hook.set_aside_by_lefthook(top).has_our_shim:
        return Level.PROBLEM, f"lefthook has set it aside, so it never runs; run: {remedy}"
    if manager and hook.call:
        return Level.PROBLEM, f"{manager.DISPLACES_OUR_SHIM}; run: {remedy}"
    for other in (Lefthook(top), Framework(top)):
        if not manager or not other.has_entry:
            continue
        if re.search(_CALL_OF_A_MANAGER, HookFile(manager.file).text):
            return Level.NOTE, f"{manager.file} may run it through {other.file}; it was not tried"
        return Level.PROBLEM, f"git runs {manager.file}, and not {other.file}; run: {remedy}"
    return Level.NOTE, f"not installed: {remedy}"


def _managed(manager: Manager) -> Diagnosis:
    fault = manager.why_not_run()
    if fault:
        return Level.PROBLEM, fault
    if isinstance(manager, Framework):
        return Level.OK, "run by the pre-commit framework (it was not tried)"
    # The file may have come with a clone, so only a command that is known to be ours is run.
    program = manager.call.removesuffix(" hook pre-commit")
    if program not in ("gate-check", hook_lines.program()):
        return Level.NOTE, f"{manager.file} calls another installation, so it was not run"
    remedy = f"put gate-check on your PATH, or call it there as: {hook_lines.program()}"
    return _try(manager.file, manager.call, remedy)


def _in_gits_folder(top: Path, hook: HookFile) -> Diagnosis:
    # Under the pre-commit framework these are two files, and one runs the other.
    fault = git_hook.usual(top).why_git_skips_it or hook.why_git_skips_it
    if not fault and not hook.has_our_shim:
        fault = hook.why_our_answer_is_lost()
    if fault:
        return Level.PROBLEM, fault
    words = ["install", "pre-commit"]
    if ALLOW_UNMET in hook.text:
        words.append(ALLOW_UNMET)
    return _try(hook.file, hook.call, f"run: {installation.command(*words)}")


def _try(file: Path, call: str, remedy: str) -> Diagnosis:
    with trial.scratch_project() as folder:
        git.run(folder, "init", "-q")
        result = trial.run(call, folder)
    if result.code != 1 or trial.GATE_ID not in result.err:
        return Level.PROBLEM, f"{file} did not refuse a false tick ({result.summary}); {remedy}"
    caveat = "it writes nothing, so there is no record of when it last fired"
    return Level.OK, f"{file}: works ({caveat})"
