"""What this clone's own default branch gained while the task lived on another branch."""

from pathlib import Path

from gate_check.contract import reflog
from gate_check.contract.start import Start
from gate_check.ledger import layout, retired
from gate_check.system import git

REMOTE = "refs/remotes/origin/"
_USUAL_NAMES = ("main", "master", "trunk")
_OPEN_LEDGERS = (
    f":(glob)**/{layout.ROOT_LEDGER}",
    f":(glob)**/{layout.LEDGER_FOLDER}/*.md",
    f":(glob,exclude)**/{'/'.join(retired.PARENT)}/**",
)


def commits_beside_the_task(top: Path, base: str, start: Start, head: str) -> set[str]:
    """Those that `head` holds. There are none if a ledger was being worked on there."""
    branch = git.branch(top)
    default = _name(top)
    if not branch or not default or branch == default:
        return set()
    own_log = reflog.of_branch(top, branch)
    tip = git.line(top, "merge-base", default, head, allow=(1, 128))
    if not own_log or not tip or tip == base:
        return set()

    # The task may have begun on the default branch, and have made commits before it left.
    known = [base, own_log[0].new]
    moves = [move for move in reflog.moves(top) if move.time >= int(start.time)]
    if moves and moves[-1].source == default:
        known.append(moves[-1].old)
    commits = git.line(top, "rev-list", "--ignore-missing", tip, "--not", *known).split()
    if not commits:
        return set()
    changes = ("rev-list", "-1", "--ignore-missing", tip, "--not", *known, "--", *_OPEN_LEDGERS)
    if git.line(top, *changes):
        return set()
    return set(commits) - {entry.new for entry in own_log if entry.made_a_commit}


def possible_names(top: Path) -> list[str]:
    """The name that origin's HEAD gives, if it gives one, and then the usual ones."""
    remote_head = git.line(top, "symbolic-ref", "-q", f"{REMOTE}HEAD", allow=(1, 128))
    if remote_head:
        return [remote_head.removeprefix(REMOTE), *_USUAL_NAMES]
    return list(_USUAL_NAMES)


def _name(top: Path) -> str | None:
    for name in possible_names(top):
        if reflog.of_branch(top, f"refs/heads/{name}"):
            return f"refs/heads/{name}"
    return None
