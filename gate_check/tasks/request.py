"""Adding to a task's request, and putting back what was lost from it."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.base.text import words_of
from gate_check.contract import authors
from gate_check.contract.authors import Author
from gate_check.contract.from_history import LocalContract
from gate_check.contract.reader import ContractReader
from gate_check.coordination import sessions
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery, edit, layout, request_block
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.ledger.source import Splice
from gate_check.status.measure import Needs, measure
from gate_check.storage import journal, store
from gate_check.storage.prompts import Prompt
from gate_check.tasks import splitting


class Piece(NamedTuple):
    id: str  # empty until it is numbered
    text: str


class Passage(NamedTuple):
    """One prompt, plan, spec or statement."""

    author: Author
    pieces: list[Piece]
    is_cut: bool = False
    arrived: float | None = None  # for a prompt or a plan


def of_prompt(prompt: Prompt) -> Passage:
    author = Author.PLAN if prompt.is_plan else Author.USER
    return of_text(prompt.text, author)._replace(is_cut=prompt.is_cut, arrived=prompt.time)


def of_text(text: str, author: Author) -> Passage:
    return Passage(author, [Piece("", piece) for piece in splitting.requirements(text)])


def holder_in(project: Project) -> Ledger:
    """The ledger that takes new requirements: the one that has some, or else the top one."""
    own = [ledger for ledger in project.ledgers if ledger.scope == project.scope] or project.ledgers
    with_requirements = [ledger for ledger in own if ledger.request_fences]
    top = [ledger for ledger in own if ledger.path.name == layout.ROOT_LEDGER]
    return (with_requirements or top or own)[0]


def add(project: Project, holder: Ledger, passages: Sequence[Passage]) -> list[Passage]:
    """Returns those that the task did not hold yet, as they were numbered and stored."""
    others = [ledger for ledger in project.ledgers if ledger.path != holder.path]
    agreed = ContractReader(project, InputIndex(project.ledgers)).agreed_requirements(holder)
    times = [passage.arrived for passage in passages if passage.arrived]
    passages = new_to(project, holder, passages)
    added: list[Passage] = []

    def plan(current: Ledger) -> list[Splice]:
        added[:] = _numbered(passages, current, others, agreed)
        pieces = [piece for passage in added for piece in passage.pieces]
        return _checked(current, request_block.add(current, pieces))

    edit.update(holder, plan)
    holder = edit.reread(holder)
    stored = {requirement.id: requirement.text for requirement in holder.requirements}
    written: dict[str, str] = {}
    with store.tolerated():
        for passage in added:
            texts = {piece.id: stored.get(piece.id, piece.text) for piece in passage.pieces}
            authors.note(holder.root, texts.values(), passage.author)
            written |= texts
        if times:
            authors.note_prompts(holder.root, times)
        if written:
            project = discovery.reread(project)
            LocalContract(project, InputIndex(project.ledgers)).note_requirements(holder, written)
            sessions.note_request(holder)
            journal.add(holder.root, "request", ledger=holder.key, text=", ".join(written))
    return added


def _checked(ledger: Ledger, splices: list[Splice]) -> list[Splice]:
    errors = edit.preview(ledger, splices).errors
    if errors:
        raise GateCheckError(f"cannot take these requirements ({errors[0].message})", ledger.file)
    return splices


def new_to(project: Project, holder: Ledger, passages: Sequence[Passage]) -> list[Passage]:
    """A passage is taken whole, since a sentence that was said before may now mean more.

    A prompt that is typed again is new, unless it was also the last word: it may undo a later one.
    """
    held = {one.words for ledger in (holder, *project.ledgers) for one in ledger.requirements}
    disclosures = ContractReader(project, InputIndex(project.ledgers)).disclosures()
    dropped = {words_of(one.change.was_asked) for one in disclosures if one.explanation}
    taken = authors.load(holder.root).prompts_taken
    new = []
    for passage in passages:
        words = [words_of(edit.in_its_encoding(holder, piece.text)) for piece in passage.pieces]
        if passage.arrived is None:
            is_held = held.issuperset(words)
        elif passage.arrived in taken:
            is_held = (held | dropped).issuperset(words)
        else:
            is_held = [one.words for one in holder.requirements[-len(words) :]] == words
        if not is_held:
            new.append(passage)
            held.update(words)
    return new


def _numbered(
    passages: Sequence[Passage], holder: Ledger, others: list[Ledger], agreed: dict[str, str]
) -> list[Passage]:
    """Words that were lost get their old id back. No other id is ever used twice."""
    present = {one.id.upper() for ledger in (holder, *others) for one in ledger.requirements}
    lost = {words_of(text): name for name, text in agreed.items() if name.upper() not in present}
    taken = present | {name.upper() for name in agreed}
    unused = _unused_ids(taken, {gate.id.upper() for gate in holder.gates})
    numbered = []
    for passage in passages:
        pieces = []
        for own_id, text in passage.pieces:
            if words_of(text) in lost:
                new_id = lost.pop(words_of(text))
            elif own_id and own_id.upper() not in taken:
                new_id = own_id
            else:
                new_id = next(unused)
            taken.add(new_id.upper())
            pieces.append(Piece(new_id, text))
        numbered.append(passage._replace(pieces=pieces))
    return numbered


def _unused_ids(taken: set[str], gate_ids: set[str]) -> Iterator[str]:
    """`taken` may grow meanwhile."""
    numbers = [int(name[1:]) for name in taken if re.fullmatch(r"R[0-9]{1,9}", name)]
    for number in itertools.count(max(numbers, default=0) + 1):
        if f"R{number}" not in taken and f"R{number}" not in gate_ids:
            yield f"R{number}"


def restore(project: Project) -> dict[Ledger, list[str]]:
    """Put back each requirement that was removed or reworded with no reason. Returns their ids."""
    unexplained = measure(project, needs=Needs.NOTHING).unexplained
    restored = {}
    for ledger in project.ledgers:
        changes = [one.change for one in unexplained if one.file == ledger.file]
        texts = {change.subject: change.was_asked for change in changes if change.was_asked}
        if texts:
            _put_back(ledger, texts)
            restored[ledger] = list(texts)
    return restored


def _put_back(ledger: Ledger, texts: dict[str, str]) -> None:
    edit.update(ledger, lambda current: _checked(current, request_block.put_back(current, texts)))
