"""The options of `loop`, and the checked settings that are made from them."""

from dataclasses import dataclass
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.checks import resolve
from gate_check.checks.execute import require_failing_shell
from gate_check.checks.options import DEFAULT_TIMEOUT, RunOptions
from gate_check.loop import backends
from gate_check.loop.backends import Backend
from gate_check.loop.situation import DEFAULT_STALL, Limits

DEFAULT_BUDGET = 30 * 60
DEFAULT_LAUNCHES = 60


@dataclass(frozen=True)
class LoopOptions:
    """What the user asked for. None stands for the default, and times are in seconds."""

    approve: bool = False
    backend: str | None = None
    backend_command: str | None = None
    backend_config: str | None = None
    workers: int = 1
    budget: int | None = None
    max_launches: int | None = None
    stall: int | None = None
    completion_promise: str | None = None
    skip_permissions: bool = False
    jobs: int | None = None
    timeout: int | None = None
    shell: str | None = None


@dataclass(frozen=True)
class Settings:
    backends: dict[str, Backend]  # by role
    limits: Limits
    run_options: RunOptions
    budget: int
    promise: str | None
    skip_permissions: bool

    @classmethod
    def from_options(cls, options: LoopOptions, root: Path) -> "Settings":
        """Fill in the defaults, and refuse a backend or a shell that cannot start."""
        by_role = backends.configure(
            options.backend, options.backend_command, options.backend_config
        )
        for backend in dict.fromkeys(by_role.values()):
            fault = backends.probe(backend, root)
            if fault:
                raise GateCheckError(fault)
        shell = resolve.shell(options.shell)
        require_failing_shell(shell, root)
        return cls(
            backends=by_role,
            limits=Limits(
                workers=options.workers,
                stall=options.stall or DEFAULT_STALL,
                launches=options.max_launches or DEFAULT_LAUNCHES,
                shell=shell,
            ),
            run_options=RunOptions(
                approve=options.approve,
                jobs=options.jobs or 1,
                timeout=options.timeout or DEFAULT_TIMEOUT,
                shell=shell,
                fail_on_missing_cwd=True,
            ),
            budget=options.budget or DEFAULT_BUDGET,
            promise=options.completion_promise,
            skip_permissions=options.skip_permissions,
        )
