import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress


def main(provide_libraries: Callable[[], None] = lambda: None) -> int:
    """`provide_libraries` is the launcher's. It raises ImportError if it cannot."""
    arguments = sys.argv[1:]
    try:
        if arguments[:1] == ["hook"]:  # on every stop and commit, so it loads as little as it can
            from gate_check.cli import hook

            return hook.main(arguments[1:], provide_libraries)
        provide_libraries()
        from gate_check.cli import main as command_line

        return command_line.main(arguments)
    except KeyboardInterrupt:
        return 130
    except ImportError as error:
        from gate_check.base.errors import Problem
        from gate_check.cli import output
        from gate_check.system import environment

        remedy = (
            f"; install gate-check again, or for a clone delete {environment.user_cache_folder()}"
        )
        output.failure(
            [Problem(f"{error}{remedy if error.name else ''}")], as_json="--json" in arguments
        )
        return 2


def run(provide_libraries: Callable[[], None] = lambda: None) -> None:
    """For a process this short, collecting garbage and tidying up at exit would be a tenth of its life."""
    gc.set_threshold(100_000)
    code = main(provide_libraries)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(code)


if __name__ == "__main__":
    run()
