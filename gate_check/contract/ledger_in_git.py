"""One ledger's file, as commits hold it."""

import os
from collections.abc import Sequence
from pathlib import Path

from gate_check.ledger import parse, source
from gate_check.ledger.model import Ledger
from gate_check.system import git

_MOST_COMMITS = 50


class LedgerInGit:
    """It reads each commit's version once."""

    def __init__(self, top: Path, root: Path, key: str) -> None:
        self.top = top
        self.key = key
        self.path = root / key
        self.name = git.name_of(Path(os.path.normpath(self.path)), top)
        self._contents: dict[str, bytes | None] = {}
        self._parsed: dict[bytes, Ledger] = {}

    def contents(self, commits: Sequence[str]) -> list[bytes | None]:
        """None for a commit that lacks the file, or that git lacks."""
        unread = [commit for commit in dict.fromkeys(commits) if commit not in self._contents]
        found = {}
        if self.name.isprintable():
            found = git.blobs_at_hand(self.top, [f"{commit}:{self.name}" for commit in unread])
        for commit in unread:
            self._contents[commit] = found.get(f"{commit}:{self.name}")
        return [self._contents[commit] for commit in commits]

    def at(self, commit: str) -> Ledger | None:
        (data,) = self.contents([commit])
        if data is None or len(data) > source.LARGEST:
            return None
        if data not in self._parsed:
            self._parsed[data] = parse.parse(data, self.path, self.key)
        return self._parsed[data]

    def has_title(self, commit: str, title: str) -> bool:
        version = self.at(commit)
        return version is not None and version.title == title and not version.closed

    def any_has_title(self, commits: Sequence[str], title: str) -> bool:
        self.contents(commits)
        return any(self.has_title(commit, title) for commit in commits)

    def commits_that_change_it(self, *revisions: str) -> list[str]:
        """The latest of them, newest first."""
        listing = ("--literal-pathspecs", "rev-list", f"-{_MOST_COMMITS}", *revisions)
        return git.line(self.top, *listing, "--", self.name, allow=(128,)).split()

    def commit_called(self, revision: str) -> str | None:
        return git.line(self.top, "rev-parse", "-q", "--verify", revision, allow=(1, 128)) or None
