"""Answering a host's call: whether the gates matter to it, and in which projects.

Most calls find no ledger, so nothing slow is imported until one is found.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.hooks.payload import read_payload, real_folder
from gate_check.hosts import registry
from gate_check.hosts.protocol import Event, Payload, StopDecision
from gate_check.ledger import layout


def answer(
    event: Event, host: str | None, scope: str | None, provide_libraries: Callable[[], None]
) -> str:
    """Read the payload and return what to print, if anything. A failure never blocks."""
    hooks = registry.hooks_of_sender({}, host)
    try:
        payload = read_payload(host)
        if not payload or _is_exempt(event, payload):
            return ""
        hooks = registry.HOOKS_BY_NAME[payload.host]
        roots = _roots(payload)
        if not roots:
            return ""
        provide_libraries()
        from gate_check.hooks import stop
        from gate_check.system import interrupts

        # A host that ends the hook must not leave git running.
        with interrupts.calling(interrupts.raise_keyboard_interrupt):
            if event is Event.STOP:
                return hooks.stop_answer(stop.answer(payload, roots, scope))
            reminder = stop.reminder(payload, roots, scope)
        if not reminder:
            return ""
        return hooks.session_start_answer(reminder)
    except Exception as error:
        message = (
            f"gate-check: the hook failed, so it is not blocking ({str(error)[:400]}); "
            "run `gate-check doctor`"
        )
        return hooks.stop_answer(StopDecision(user_message=message))


def note_prompt(host: str | None, provide_libraries: Callable[[], None]) -> None:
    """It says nothing, even of a failure: a host would add that to the user's prompt."""
    from gate_check.hooks import prompt

    with suppress(Exception):
        payload = read_payload(host)
        if not payload or caller.worker_role():
            return
        roots = []
        with suppress(GateCheckError):
            roots = _roots(payload)
        prompt.note(payload, roots, provide_libraries)


def _is_exempt(event: Event, payload: Payload) -> bool:
    """Whether the session is left alone, whatever its gates say."""
    if caller.worker_role():
        return True  # the loop judges its own workers
    if event is Event.STOP:
        return payload.planning or payload.is_subagent or payload.was_interrupted
    # A new session has forgotten nothing.
    return payload.source not in ("resume", "compact", "clear")


def _roots(payload: Payload) -> list[Path]:
    """The project where the agent is, then the one where its session began."""
    folders = [payload.cwd or ".", *payload.other_folders]
    for variable in registry.project_variables():
        if os.environ.get(variable):
            folders.append(os.environ[variable])
    roots = []
    for folder in folders:
        root = _root_from(folder)
        if root and root not in roots:
            roots.append(root)
    return roots


def _root_from(start: str) -> Path | None:
    folder = real_folder(start)
    if not folder:
        return None
    return layout.find_root(folder)
