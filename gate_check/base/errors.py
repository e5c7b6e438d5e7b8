"""Expected failures, each with its place."""

from typing import NamedTuple


class Problem(NamedTuple):
    message: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        if not place:
            return self.message
        return f"{place}: {self.message}"

    def as_json(self) -> dict[str, object]:
        return {"file": self.file, "line": self.line, "message": self.message}


class GateCheckError(Exception):
    """Bad input or a system fault. A message gives the cause, then a remedy."""

    def __init__(self, message: str, file: object = None, line: int | None = None) -> None:
        if file is not None:
            file = str(file)
        self.problems = [Problem(message, file, line)]

    @classmethod
    def of(cls, problems: list[Problem]) -> "GateCheckError":
        """One error for several problems."""
        error = cls("")
        error.problems = problems
        return error

    def __str__(self) -> str:
        return "; ".join(map(str, self.problems))


def cause(error: OSError) -> str:
    """The system's words for a fault, without its number or file name."""
    return error.strerror or str(error)
