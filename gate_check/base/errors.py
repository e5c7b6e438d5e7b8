"""Expected failures, each with its place."""

from typing import NamedTuple


class Problem(NamedTuple):
    message: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message

    def as_json(self) -> dict[str, object]:
        return {"file": self.file, "line": self.line, "message": self.message}


class GateCheckError(Exception):
    """Bad input or a system fault. A message gives the cause, then a remedy."""

    def __init__(self, message: str, file: object = None, line: int | None = None) -> None:
        self.problems = [Problem(message, None if file is None else str(file), line)]

    @classmethod
    def of(cls, problems: list[Problem]) -> "GateCheckError":
        error = cls("")
        error.problems = problems
        return error

    def __str__(self) -> str:
        return "; ".join(map(str, self.problems))


def cause(error: OSError) -> str:
    return error.strerror or str(error)
