"""What `doctor` reports."""

from enum import StrEnum
from typing import NamedTuple


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


class Finding(NamedTuple):
    subject: str
    level: Level
    message: str


# A finding's level and message, from a check that does not name its subject.
Diagnosis = tuple[Level, str]
