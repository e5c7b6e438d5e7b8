"""What recent runs have told this caller, so that the next need not repeat it."""

import os
import sys
import time
from pathlib import Path
from typing import Annotated, NamedTuple

from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.storage import store
from gate_check.system import environment

_FOLDER = "said"
_MOST_CALLERS = 32
# After this long, a thing may have left an agent's context.
_REMEMBERED_SECONDS = 30 * 60


class Remark(NamedTuple):
    digest: str
    at: int  # in seconds since 1970


class Remarks(Struct):
    """The last thing that was said on each topic, by the topic's digest."""

    topics: Annotated[dict[str, Remark], Stored("topics")] = field(default_factory=dict)


class Said:
    """With no root it starts empty and is never saved, so everything is said."""

    def __init__(self, root: Path | None = None, sessions: tuple[str, ...] = ()) -> None:
        self._root = root
        self._name = f"{_FOLDER}/{store.key(*sessions)}.json"
        self._topics: dict[str, Remark] = {}
        self._has_changed = False
        if root:
            stored = store.load(root, self._name, Remarks) or Remarks()
            for topic, remark in stored.topics.items():
                if 0 <= time.time() - remark.at < _REMEMBERED_SECONDS:
                    self._topics[topic] = remark

    def is_news(self, topic: str, *content: str) -> bool:
        """Whether this differs from the last word on the topic. From now on it counts as said."""
        if not self._root:
            return True
        key = store.key(topic)
        digest = store.key(*content)
        last = self._topics.get(key)
        if last and last.digest == digest:
            return False
        self._topics[key] = Remark(digest, int(time.time()))
        self._has_changed = True
        return True

    def save(self) -> None:
        if self._root and self._has_changed:
            store.save(self._root, self._name, Remarks(self._topics))
            store.prune(self._root, _FOLDER, most_files=_MOST_CALLERS)


def to_this_caller(root: Path) -> Said:
    from gate_check.agents import caller  # slow to import, and `--status` has no use for it

    sessions = tuple(caller.session_ids())
    is_a_person = sys.stdout.isatty() and not caller.hosts()
    # An EXPECT may read a nested run's output, so that must not depend on earlier runs.
    # A worker starts with an empty context, though it may inherit its parent's session.
    if is_a_person or environment.is_inside_a_check() or caller.worker_role() or _is_discarded():
        return Said()
    return Said(root, sessions)


def _is_discarded() -> bool:
    if sys.platform == "win32":
        return False  # there, a pipe cannot be told from the null device in this way
    try:
        return os.path.samestat(os.fstat(sys.stdout.fileno()), os.stat(os.devnull))
    except (OSError, ValueError):
        return True
