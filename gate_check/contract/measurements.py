"""What the runs of one ledger have shown during its task."""

from dataclasses import dataclass, field
from typing import Annotated

from gate_check.base.records import Stored


@dataclass(eq=False, repr=False)
class Measurements:
    # The agreed tests that had changed by the last run.
    changed_tests: Annotated[list[str], Stored("changed_tests")] = field(default_factory=list)
