"""How much one ledger may hold. Together, these bound the memory that reading it takes."""

from gate_check.base.errors import GateCheckError

LINES = 200_000
BLOCKS = 100_000  # list items, headings, rules, fences and pieces of HTML
GATES = 25_000
REQUIREMENTS = 2_000
VALUE_CHARACTERS = 1_000_000  # of one line, title or value
# In all lists and statements, with braces expanded, and a statement's reason once for each id.
LIST_ITEMS = 100_000
LIST_CHARACTERS = 4_000_000
PROBLEMS = 1_000  # the errors that are kept, and the warnings


def exceeded(limit: int, what: str, file: str, line: int | None = None) -> GateCheckError:
    message = f"has over {limit:,} {what}; split it, or move its notes to another file"
    return GateCheckError(message, file, line)


class ListBudget:
    """Counts the items of one ledger's lists and statements."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._items = 0
        self._characters = 0

    def spend(self, items: list[str], line: int) -> None:
        """Raises once there are too many items, or too much text in them."""
        self._items += len(items)
        self._characters += sum(map(len, items))
        if self._items > LIST_ITEMS:
            raise exceeded(LIST_ITEMS, "items in its lists and statements", self._file, line)
        if self._characters > LIST_CHARACTERS:
            what = "characters in its lists and statements"
            raise exceeded(LIST_CHARACTERS, what, self._file, line)
