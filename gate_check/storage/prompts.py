"""A session's latest prompts, in the user's private state folder.

The prompt hook calls this on every turn, so it imports nothing slow.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gate_check.base import asking, json_input
from gate_check.base.errors import GateCheckError
from gate_check.system import environment, fs

VERSION = 1
KEPT_SECONDS = 3 * 24 * 3600
LONGEST_PROMPT = 100_000
_FOLDER = "prompts"
_KEPT_ENDING = 20_000  # what is asked often comes after what is pasted
_MOST_PROMPTS = 5
_MOST_SESSIONS = 100
_LARGEST_FILE = 16 << 20


class Prompt(NamedTuple):
    text: str
    time: float  # when it arrived
    is_plan: bool = False  # a plan that the user approved, and did not type
    is_cut: bool = False  # it was too long to keep whole
    top: str = ""  # the worktree that the session was in
    log_size: int = 0  # the size of that worktree's reflog, which says where HEAD was


class Conversation(NamedTuple):
    prompts: list[Prompt]  # the latest, oldest first
    turns: int  # how many the user has begun
    # By root, a digest of each project as the present turn found it. Empty if it is not known.
    marks: dict[str, str]
    has_stopped: bool = False  # the Stop hook has looked at the present turn
    follows_unseen_edits: bool = False  # of a turn that this prompt cut short
    origins: tuple[str, ...] = ()  # see `agents/origins.py`


def folder() -> Path:
    return environment.user_state_folder() / _FOLDER


def load(session_id: str) -> Conversation:
    """Whatever cannot be read is as if it had never been kept."""
    try:
        stored = json_input.parse_object(fs.read(_file(session_id), _LARGEST_FILE))
        if stored and stored.get("version") == VERSION:
            prompts = [_read_prompt(fields) for fields in stored["prompts"]]
            recent = [prompt for prompt in prompts if time.time() - prompt.time < KEPT_SECONDS]
            if recent:
                return Conversation(
                    recent,
                    turns=int(stored["turns"]),
                    marks=dict(stored["marks"]),
                    has_stopped=bool(stored["stopped"]),
                    follows_unseen_edits=bool(stored["unseen_edits"]),
                    origins=tuple(map(str, stored.get("origins", ()))),
                )
    except (GateCheckError, LookupError, TypeError, ValueError, OverflowError):
        pass
    return Conversation([], 0, {})


def session_ids() -> list[str]:
    """Of every conversation that is kept."""
    ids = []
    with suppress(GateCheckError):
        for name in fs.names_in(folder()):
            with suppress(ValueError):
                ids.append(bytes.fromhex(name.removesuffix(".json")).decode())
    return ids


def _read_prompt(fields: dict[str, Any]) -> Prompt:
    return Prompt(
        text=str(fields["text"]),
        time=float(fields["time"]),
        is_plan=bool(fields["plan"]),
        is_cut=bool(fields["cut"]),
        top=str(fields["top"]),
        log_size=int(fields["log_size"]),
    )


def _stored_prompt(prompt: Prompt) -> dict[str, object]:
    return {
        "text": prompt.text,
        "time": prompt.time,
        "plan": prompt.is_plan,
        "cut": prompt.is_cut,
        "top": prompt.top,
        "log_size": prompt.log_size,
    }


def shortened(prompt: Prompt) -> Prompt:
    text = prompt.text
    if len(text) <= LONGEST_PROMPT:
        return prompt
    beginning = text[: LONGEST_PROMPT - _KEPT_ENDING]
    gap = f"[{len(text) - LONGEST_PROMPT} characters were left out here]"
    return prompt._replace(text=f"{beginning}\n{gap}\n{text[-_KEPT_ENDING:]}", is_cut=True)


def _worth_keeping(prompts: list[Prompt]) -> list[Prompt]:
    """Saying "continue" many times must not push out what was asked."""
    if len(prompts) > _MOST_PROMPTS:
        earlier = [prompt for prompt in prompts[:-1] if not asking.is_a_go_ahead(prompt.text)]
        prompts = [*earlier, prompts[-1]]
    return prompts[-_MOST_PROMPTS:]


def save(session_id: str, conversation: Conversation) -> None:
    stored = {
        "version": VERSION,
        "prompts": [_stored_prompt(prompt) for prompt in _worth_keeping(conversation.prompts)],
        "turns": conversation.turns,
        "marks": conversation.marks,
        "stopped": conversation.has_stopped,
        "unseen_edits": conversation.follows_unseen_edits,
        "origins": conversation.origins,
    }
    private = _real_folder()
    os.makedirs(private, mode=0o700, exist_ok=True)
    os.chmod(private, 0o700)
    fs.replace(_file(session_id), json.dumps(stored).encode(), mode=0o600, durable=False)


def delete_old() -> None:
    ages = {}
    with os.scandir(folder()) as files:
        for file in files:
            with suppress(OSError):
                ages[file.path] = time.time() - file.stat(follow_symlinks=False).st_mtime
    for count, path in enumerate(sorted(ages, key=ages.__getitem__), 1):
        if count > _MOST_SESSIONS or ages[path] > KEPT_SECONDS:
            with suppress(OSError):  # another session's hook may have been quicker
                os.unlink(path)


def delete_all() -> bool:
    """Returns whether there were any."""
    names = fs.names_in(_real_folder())
    for name in names:
        (folder() / name).unlink(missing_ok=True)
    with suppress(OSError):
        folder().rmdir()
    return bool(names)


def _real_folder() -> Path:
    """Raises if it is a link."""
    return fs.real_folder(environment.user_state_folder(), _FOLDER)


def _file(session_id: str) -> Path:
    """A digest would be the usual name, but hashlib is slow to import."""
    return folder() / f"{session_id.encode('utf-8', 'replace')[-100:].hex()}.json"
