"""The commands that a hook gives to an agent. Each works as printed, and holds only plain names."""

from collections.abc import Sequence
from pathlib import Path

from gate_check.contract.disclosure import Disclosure
from gate_check.hooks.plain_names import WITHHELD, is_plain, path_for, redacted
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.status import advice, closing
from gate_check.status.model import Blocker, ProjectStatus
from gate_check.system import installation

_MOST_LEDGERS_IN_A_COMMAND = 20


class Commands:
    """Writes commands for one project, to be run in the folder where the agent is."""

    def __init__(self, root: Path, agents_folder: Path) -> None:
        self._root = root
        self._folder = agents_folder
        self.cautions: list[str] = []  # what the commands had to leave out

    def root_option(self) -> list[str]:
        is_found = layout.find_root(self._folder) == self._root
        if is_found and layout.find_root(Path.cwd()) == self._root:
            return []
        name = path_for(self._root, self._folder)
        if name:
            return ["--root", name]
        if not is_found:
            self._caution("Run these commands in the folder where this session began.")
        return []

    def arguments(self, project: Project) -> list[str]:
        """The words that find the project's ledgers again."""
        if project.arguments and all(map(is_plain, project.arguments)):
            return [*self.root_option(), *project.arguments]
        root_option = self.root_option()
        if project.arguments:
            list_scopes = installation.command("--list-scopes", *root_option)
            self._caution(f"Add --scope to these commands, with yours from `{list_scopes}`.")
        elif len(layout.scopes(self._root)) > 1:
            # Among several scopes, a bare command would refuse to choose.
            return self.files(project.ledgers[:_MOST_LEDGERS_IN_A_COMMAND])
        return root_option

    def files(self, ledgers: Sequence[Ledger]) -> list[str]:
        names = []
        for ledger in ledgers:
            name = path_for(ledger.path, self._folder)
            if name:
                names.append(name)
            else:
                self._caution(f"Add to these commands the file that is shown as {WITHHELD}.")
        return names

    def path(self, path: Path) -> str | None:
        return path_for(path, self._folder)

    def _caution(self, sentence: str) -> None:
        if sentence not in self.cautions:
            self.cautions.append(sentence)


def for_blockers(status: ProjectStatus, blockers: list[Blocker], commands: Commands) -> list[str]:
    """One sentence for each kind of thing that is in the way."""
    arguments = commands.arguments(status.project)
    show_status = installation.command("--status", *arguments)
    steps = []
    new_blockers = [blocker for blocker in blockers if not status.is_carried_over(blocker)]
    if len(new_blockers) < len(blockers):
        steps.append(_for_carried_over(status, commands, arguments))

    asks_for_finish = any(blocker.asks_for_finish for blocker in new_blockers)
    new_blockers = [blocker for blocker in new_blockers if not blocker.asks_for_finish]
    gates = [blocker.gate_status for blocker in new_blockers if blocker.gate_status]
    changes = [blocker.disclosure for blocker in new_blockers if blocker.disclosure]
    uncovered = [blocker.uncovered for blocker in new_blockers if blocker.uncovered]
    has_others = len(gates) + len(changes) + len(uncovered) < len(new_blockers)
    manual_ids = [gate.id for gate in gates if not gate.gate.check]
    has_long_names = not all(is_plain(blocker.id) for blocker in new_blockers)
    needs_rewriting = any(gate.gate.placeholder or gate.is_vacuous for gate in gates)
    if has_others or has_long_names or needs_rewriting:
        steps.append(f"See what is wrong with `{show_status}`.")
    if uncovered:
        example = redacted(uncovered[0].id)
        steps.append(
            f"For a requirement under REQUEST: in the ledger: {advice.how_to_cover(example)}."
        )
    if changes:
        steps.append(f"For a change: {_for_a_change(status.project, changes[0], commands)}.")
    if any(gate.gate.check and not gate.is_vacuous for gate in gates):
        steps.append(
            f"Finish the work, then run `{installation.command(*arguments)}` "
            "(read a new check with --status, then add --approve)."
        )
    if manual_ids:
        plain_ids = list(filter(is_plain, manual_ids))
        gate_id = plain_ids[0] if plain_ids else "<id>"
        attest = installation.command("attest", gate_id, *arguments)
        steps.append(f'For a manual gate, look, then `{attest} -m "<seen>"`.')
    if asks_for_finish:
        finish = installation.command("finish", *arguments)
        if not all(blocker.is_for_a_standing_gate for blocker in status.blockers):
            steps.append(
                f"Tests have changed, so end with `{finish}`, which replays the agreed ones."
            )
        else:
            steps.append(f'End with `{finish} -m "<note>"`, and give the user its report.')
    return steps


def for_ended_task(status: ProjectStatus, commands: Commands) -> list[str]:
    project = status.project
    if not project.retired_folder:
        files = commands.files(project.ledgers[:_MOST_LEDGERS_IN_A_COMMAND])
        rerun = installation.command(*files)
        changed = "This task was closed, and its files have changed"
        return [f"{changed}: check it again with `{rerun}`.", _to_release(commands.root_option())]
    arguments = commands.root_option()
    if project.scope and is_plain(project.scope):
        arguments += ["--scope", project.scope]
    request = installation.command("request", *arguments)
    finish = installation.command("finish", *arguments)
    return [
        "This task was finished (its ledger is in gates/closed/), and its files have changed.",
        f"If the user has asked for more, reopen it with `{request}` and cover that.",
        f"Check it again with `{finish}`.",
        _to_release(arguments),
    ]


def _to_release(arguments: list[str]) -> str:
    close = installation.command("close", *arguments)
    return f'If the user has moved on to work that may undo it, `{close} -m "<why>"` lets it go.'


def _for_carried_over(status: ProjectStatus, commands: Commands, arguments: list[str]) -> str:
    unlazy = closing.unlazy_advice(status)
    assert unlazy
    if not unlazy.is_whole_project:
        names = [commands.path(ledger.path) for ledger in unlazy.ledgers]
        files = [name for name in names if name]
        if len(files) < len(names):
            show_status = installation.command("--status", *arguments)
            return f"These were {unlazy.summary}. Run them or close them, as `{show_status}` says."
        arguments = files
    return f"These were {unlazy.text(arguments)}"


def _for_a_change(project: Project, disclosure: Disclosure, commands: Commands) -> str:
    path = commands.path(project.root / disclosure.file)
    if path and is_plain(disclosure.file) and is_plain(disclosure.id):
        return advice.how_to_explain(project, disclosure, path)
    return "undo it, or explain it as --status says"
