import sys
from collections.abc import Callable


def main(provide_libraries: Callable[[], None] = lambda: None) -> int:
    arguments = sys.argv[1:]
    try:
        provide_libraries()
        from gate_check.cli import main as command_line

        return command_line.main(arguments)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
