"""What a lint rule says about one gate."""

from typing import NamedTuple


class Advice(NamedTuple):
    rule: str
    message: str
    better: str  # a line to write in place of the faulty one
