"""A session's latest prompts, in the user's private state folder.

The prompt hook calls this on every turn, so it imports nothing slow.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

from gate_check.base import json_input
from gate_check.system import environment

VERSION = 1
_MOST_PROMPTS = 5


class Prompt(NamedTuple):
    text: str
    time: float  # when it arrived
    cwd: str = ""
    is_plan: bool = False  # a plan that the user approved, and did not type
    is_cut: bool = False  # it was too long to keep whole
    head: str = ""  # the commit that was checked out in `cwd`, if that is known


def folder() -> Path:
    return environment.user_state_folder() / "prompts"


def latest(session_id: str) -> list[Prompt]:
    """Oldest first. Whatever cannot be read is as if it had never been kept."""
    try:
        stored = json_input.parse_object(_file(session_id).read_bytes())
    except OSError:
        return []
    if not stored or stored.get("version") != VERSION:
        return []
    return [Prompt(**fields) for fields in stored["prompts"]]


def keep(session_id: str, prompt: Prompt) -> None:
    prompts = [*latest(session_id), prompt][-_MOST_PROMPTS:]
    stored = {"version": VERSION, "prompts": [one._asdict() for one in prompts]}
    os.makedirs(folder(), mode=0o700, exist_ok=True)
    descriptor = os.open(_file(session_id), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with open(descriptor, "w", encoding="ascii") as file:
        json.dump(stored, file)


def _file(session_id: str) -> Path:
    return folder() / f"{session_id.encode('utf-8', 'replace').hex()[:200]}.json"
