import sys
from collections.abc import Callable


def main(provide_libraries: Callable[[], None] = lambda: None) -> int:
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


if __name__ == "__main__":
    sys.exit(main())
