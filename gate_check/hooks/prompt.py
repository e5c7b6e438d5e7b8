"""The prompt hook: it keeps what the user asked, and marks where a turn begins.

Most calls find no ledger, so nothing slow is imported until one is found.
"""

import re
import time
from collections.abc import Callable
from pathlib import Path

from gate_check.hooks.payload import real_folder
from gate_check.hosts import registry
from gate_check.hosts.protocol import HOOK_TIMEOUT_SECONDS, Payload
from gate_check.storage import prompts
from gate_check.storage.prompts import Conversation, Prompt
from gate_check.system import worktree

# How `messages.for_the_agent` begins. Other hooks' reasons may come before it.
_OUR_BLOCK = (
    r"(?m)^\s*gate-check(?:(?: \[scope [^\]]*\])?: not done\.| could not check the gates:) "
)


def note(payload: Payload, roots: list[Path], provide_libraries: Callable[[], None]) -> None:
    if not payload.prompt:
        return
    if registry.HOOKS_BY_NAME[payload.host].submits_a_block_as_a_prompt:
        if re.search(_OUR_BLOCK, payload.prompt.text):
            return
    earlier = prompts.load(payload.session)
    if _was_just_kept(payload.prompt.text, earlier):
        return
    kept = earlier.prompts
    if payload.prompt.text.strip():
        kept = [*kept, _as_kept(payload.prompt.text, payload.cwd, is_plan=payload.prompt.is_plan)]
    if not payload.prompt.begins_a_turn:
        prompts.save(payload.session, earlier._replace(prompts=kept))
        return

    # It is saved first, so that a project which is slow to list cannot lose it.
    conversation = Conversation(kept, earlier.turns + 1, dict.fromkeys(map(str, roots), ""))
    conversation = conversation._replace(origins=_origins(payload))
    prompts.save(payload.session, conversation)
    prompts.delete_old()
    if roots:
        provide_libraries()
        from gate_check.hooks import turns

        marks = turns.begin(roots, payload.session)
        has_edits = earlier.follows_unseen_edits or marks != earlier.marks
        is_unseen = bool(earlier.turns) and not earlier.has_stopped and has_edits
        conversation = conversation._replace(marks=marks, follows_unseen_edits=is_unseen)
        prompts.save(payload.session, conversation)


def _was_just_kept(text: str, conversation: Conversation) -> bool:
    """By another copy of this hook."""
    if not conversation.prompts or conversation.has_stopped:
        return False
    latest = conversation.prompts[-1]
    is_recent = time.time() - latest.time < HOOK_TIMEOUT_SECONDS
    return is_recent and prompts.shortened(Prompt(text, 0)).text == latest.text


def _origins(payload: Payload) -> tuple[str, ...]:
    if not registry.BY_NAME[payload.host].SESSION_IS_FOUND_BY_PROCESS:
        return ()
    from gate_check.agents import origins

    return origins.of_hook(payload.host, real_folder(payload.cwd or "."))


def _as_kept(text: str, cwd: str, *, is_plan: bool) -> Prompt:
    prompt = prompts.shortened(Prompt(text, time.time(), is_plan))
    folder = real_folder(cwd or ".")
    if folder:
        top = worktree.find_top(folder)
        if top:
            return prompt._replace(top=str(top), log_size=worktree.reflog_size(top))
    return prompt
