"""What gate-check needs to know about a host. A host is a module that fits `Host`.

The Stop hook and `--status` import every host, so a host imports anything slow where it is used.
"""

from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from gate_check.hosts.settings import InstalledHook, SettingsFormat

Json = dict[str, Any]

HOOK_TIMEOUT_SECONDS = 30


class Event(Enum):
    """When a host calls us."""

    STOP = "stop"
    SESSION_START = "session-start"
    PROMPT = "prompt"
    PLAN_APPROVED = "plan-approved"

    @property
    def word(self) -> str:
        """What follows `gate-check hook`."""
        if self is Event.PLAN_APPROVED:
            return "prompt"
        return str(self.value)


class UserPrompt(NamedTuple):
    """What a person typed, or approved."""

    text: str
    is_plan: bool = False
    begins_a_turn: bool = True


class Payload(NamedTuple):
    """What a host sent to a hook. A text that it did not send is empty."""

    host: str
    cwd: str
    session: str
    turn: str
    continuing: bool | None  # whether a Stop hook has blocked in this turn, if the host says
    source: str  # why the session started: `resume`, `compact`, `clear`, or anything else
    planning: bool
    awaiting_agents: bool
    prompt: UserPrompt | None = None
    stop_id: str = ""  # the same for each copy of the hook that one stop reaches
    other_folders: tuple[str, ...] = ()  # of the same workspace as `cwd`
    is_subagent: bool = False
    was_interrupted: bool = False  # by the user or by an error, so nobody has said "done"
    is_provisional: bool = False  # the agent may not be stopping, so nothing is to be recorded


class HookLine(NamedTuple):
    """One call of a hook, spelt for each shell."""

    event: Event
    posix: str  # on Windows, cmd.exe can read it too
    powershell: str
    native: str  # for a host that takes one line, and gives it to PowerShell on Windows


class StopDecision(NamedTuple):
    """What the Stop hook has to say."""

    block_reason: str | None = None  # for the agent; None lets it stop
    user_message: str | None = None


class WorkerJob(NamedTuple):
    """What the loop wants of a worker."""

    root: Path
    model: str | None
    brief: Path  # it is on standard input too
    read_only: bool  # it must leave the project as it is, but may write scratch files elsewhere
    skip_permissions: bool
    budget: int  # in seconds. The loop enforces it, so a host's own limit must not be shorter


class WorkerCommand(NamedTuple):
    arguments: list[str]  # the words after the program
    variables: dict[str, str] | None = None
    # For a program that stays alive while a background shell does: whether the events that it has
    # printed show that nothing else is left.
    has_answered: Callable[[list[Json]], bool] | None = None


class Answer(NamedTuple):
    """What a worker said, and how it ended."""

    text: str  # its last reply, or each final reply if it was woken again
    cost: float = 0
    outage: str | None = None  # the service failed, not the worker
    refusal: str | None = None  # nothing will work until a person acts
    denied: str | None = None  # the same, if the worker also got nothing done
    failure: str | None = None  # the worker could not go on, which spends its attempt
    has_recovered: bool = False  # its exit code is for an error that it got over


class Hooks(Protocol):
    """How a host's hooks are installed, called and checked. See `common.DefaultHooks`."""

    event_names: dict[Event, str]  # those that it has
    shared_file: str  # from the project's folder; the settings that are committed
    local_file: str  # the ones that are not, or `shared_file` again if there are none
    user_file: str  # from the host's home
    files_for_the_top: tuple[str, ...]  # those that serve every subfolder only from git's top
    project_variables: tuple[str, ...]  # each may name the folder where the session began
    install_notes: tuple[str, ...]  # on trust
    asks_trust_in_every_hook: bool  # and not only in a project's
    line_names_the_host: bool
    submits_a_block_as_a_prompt: bool
    uses_powershell: bool  # on Windows

    def project_folder(self, root: Path) -> Path:
        """The folder whose settings the host reads when it works in `root`."""

    def settings_format(self) -> "SettingsFormat":
        """How hooks are written in the settings."""

    def recognises(self, sent: Json) -> bool:
        """Whether only this host could have sent this payload."""

    def read_payload(self, sent: Json) -> Payload:
        """Read a payload, in which any key may be missing or of the wrong type."""

    def stop_answer(self, decision: StopDecision) -> str:
        """What the Stop hook prints. Empty for nothing."""

    def session_start_answer(self, reminder: str) -> str:
        """What the session-start hook prints so that the agent reads `reminder`."""

    def why_disabled(self, file: Path, files_in_force: list[Path]) -> str | None:
        """Why the host would run no hook from `file`, and the remedy."""

    def check_trust(self, file: Path, hook: "InstalledHook") -> str | None:
        """A note on the host's trust in one of our hooks. Raises GateCheckError if it has none."""


class Roles(Protocol):
    """How the loop's roles are written as a host's own agents."""

    folder: str  # from the host's home
    suffix: str

    def definition(
        self, *, name: str, description: str, prompt: str, read_only: bool, comment: str
    ) -> str:
        """The text of an agent's file. It must hold `comment`, which marks the file as ours."""


class Host(Protocol):
    NAME: str  # for --host and --backend
    PROGRAM: str
    LAIZY_NAME: str | None  # also accepted as a backend's name
    SKILLS_FOLDER: str  # from the host's home
    READS_SHARED_SKILLS: bool  # those in ~/.agents/skills
    SESSION_VARIABLES: tuple[str, ...]  # in an agent's shell, the first that is set is its session
    SHELL_VARIABLES: tuple[str, ...]  # others that show a shell to be its agent's
    SESSION_IS_FOUND_BY_PROCESS: bool  # a shell may lack the id that its hooks are given
    PRIVATE_FILES: tuple[str, ...]  # in any folder of a project; never a check's inputs
    HOOKS: Hooks | None
    ROLES: Roles | None

    def home(self) -> Path:
        """The folder of the user's own settings."""

    def worker_command(self, job: WorkerJob) -> WorkerCommand:
        """How `PROGRAM` is started as a worker."""

    def read_answer(self, code: int, out: str, err: str) -> Answer:
        """Read a worker's exit code and the end of its output."""
