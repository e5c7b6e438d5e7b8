import gc
import os
import sys
from collections.abc import Callable

from gate_check.system import cleanup


def main(provide_libraries: Callable[[], None] = lambda: None) -> int:
    """`provide_libraries` is the launcher's. It raises ImportError if it cannot."""
    arguments = sys.argv[1:]
    try:
        # A hook runs on every stop and commit, so it loads as little as it can.
        if arguments[:1] == ["hook"]:
            from gate_check.cli import hook

            return hook.main(arguments[1:], provide_libraries)
        provide_libraries()
        from gate_check.cli import entry_point

        return entry_point.main(arguments)
    except KeyboardInterrupt:
        return 130
    except ImportError as error:
        _report_missing_library(error, arguments)
        return 2
    finally:
        cleanup.before_exit()


def _report_missing_library(error: ImportError, arguments: list[str]) -> None:
    from gate_check.base.errors import Problem
    from gate_check.cli import output
    from gate_check.system import environment

    message = str(error)
    if error.name:
        cache = environment.user_cache_folder()
        message += f"; install gate-check again, or for a clone delete {cache}"
    output.failure([Problem(message)], as_json="--json" in arguments)


def run(provide_libraries: Callable[[], None] = lambda: None) -> None:
    """Run `main`, and exit at once.

    For a process this short, collecting garbage and shutting Python down would take a tenth of
    the time.
    """
    gc.set_threshold(100_000)
    code = main(provide_libraries)
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream:
                stream.flush()
        except OSError:
            pass  # its reader has gone
    os._exit(code)


if __name__ == "__main__":
    run()
