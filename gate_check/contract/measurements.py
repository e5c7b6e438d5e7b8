"""What the runs of one ledger have shown during its task.

`tests` is always an `agreed_tests.digest`: it stands for one base and one version of the tests.
"""

from typing import Annotated

from gate_check.base import digests
from gate_check.base.records import Stored
from gate_check.base.review_item import ReviewItem
from gate_check.base.structs import Struct, field
from gate_check.evidence import line_format
from gate_check.evidence.run_history import Outcome, ProofVerdict
from gate_check.ledger.model import Gate


class Failure(Struct):
    inputs: Annotated[list[str], Stored("inputs")]  # their digests; none if they are not bound
    tests: Annotated[str, Stored("tests")]
    outcome: Annotated[Outcome, Stored("outcome")]
    # Whether a test ran and said so. None if no runner was recognised.
    is_by_a_test: Annotated[bool | None, Stored("by_a_test")] = None
    # The listing of the changed sources that held tests of their own, if there were any.
    sources: Annotated[str, Stored("sources")] = ""


class Proof(Struct):
    """What became of a gate without the work."""

    tests: Annotated[str, Stored("tests")]
    verdict: Annotated[ProofVerdict, Stored("verdict")]
    detail: Annotated[str, Stored("detail")] = ""


class Seen(Struct):
    """One definition's runs."""

    failures: Annotated[list[Failure], Stored("failures")] = field(default_factory=list)
    is_flaky: Annotated[bool, Stored("flaky")] = False
    # The tests with which it passed while nothing else had changed.
    passed_before_work: Annotated[str | None, Stored("passed_before_work")] = None
    # The tests that its runner said had failed, when it last passed all the same.
    failing_at_pass: Annotated[list[str], Stored("failing_at_pass")] = field(default_factory=list)
    proof: Annotated[Proof | None, Stored("proof")] = None


class Count(Struct):
    """How many tests one command has run."""

    base: Annotated[str | None, Stored("base")]
    most: Annotated[int, Stored("most")]
    tests_at_most: Annotated[str, Stored("tests_at_most")]
    # In its last run, if that passed. None also if no runner was recognised then.
    at_pass: Annotated[int | None, Stored("at_pass")] = None

    @property
    def has_fallen(self) -> bool:
        return self.at_pass is not None and self.at_pass < self.most


class Trial(Struct):
    """One check's run in a copy of the project."""

    outcome: Annotated[Outcome, Stored("outcome")]
    detail: Annotated[str, Stored("detail")]
    excerpt: Annotated[list[str], Stored("excerpt")] = field(default_factory=list)
    ran: Annotated[int | None, Stored("ran")] = None  # None if no runner was recognised
    # The tests that failed, and the files of tests that could not be loaded.
    failed: Annotated[int, Stored("failed")] = 0
    unloadable: Annotated[int, Stored("unloadable")] = 0
    failed_names: Annotated[list[str], Stored("failed_names")] = field(default_factory=list)
    # The agreed files that it changed, as `jest -u` does.
    rewrote: Annotated[list[str], Stored("rewrote")] = field(default_factory=list)
    output_blob: Annotated[str, Stored("output_blob")] = ""  # it is not always kept

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASSED


class Replay(Struct):
    """What the agreed tests made of the work."""

    files: Annotated[str, Stored("files")]  # a digest of all that it saw
    tests: Annotated[str, Stored("tests")]
    # The agreed tests that fail, and the lines that changed.
    weakened: Annotated[list[str], Stored("weakened")] = field(default_factory=list)
    lines: Annotated[list[str], Stored("lines")] = field(default_factory=list)
    # The changed files that no gate could try in their agreed form.
    untried: Annotated[list[str], Stored("untried")] = field(default_factory=list)
    # The commands whose lost tests were found to pass.
    regained: Annotated[list[str], Stored("regained")] = field(default_factory=list)
    timed_out: Annotated[list[str], Stored("timed_out")] = field(default_factory=list)  # gate ids
    review: Annotated[list[ReviewItem], Stored("review")] = field(default_factory=list)


class Measurements(Struct):
    # As of the last run: the tests, and the agreed ones among them that had changed.
    tests: Annotated[str, Stored("tests")] = ""
    changed_tests: Annotated[list[str], Stored("changed_tests")] = field(default_factory=list)
    seen: Annotated[dict[str, Seen], Stored("seen")] = field(default_factory=dict)  # by definition
    counts: Annotated[dict[str, Count], Stored("counts")] = field(default_factory=dict)
    trials: Annotated[dict[str, Trial], Stored("trials")] = field(default_factory=dict)
    replay: Annotated[Replay | None, Stored("replay")] = None
    # The `AMENDED: TESTS` reasons that have been used, and the failing tests that they explained.
    used_reasons: Annotated[list[str], Stored("used_reasons")] = field(default_factory=list)
    explained: Annotated[list[str], Stored("explained")] = field(default_factory=list)
    # The rules that a worker of the loop broke, where a person let it go on.
    pardoned: Annotated[list[str], Stored("pardoned")] = field(default_factory=list)

    def seen_of(self, gate: Gate) -> Seen:
        return self.seen.get(line_format.definition(gate)) or Seen()

    def count_of(self, gate: Gate) -> Count | None:
        if not self.counts:
            return None
        return self.counts.get(command_key(gate))


def command_key(gate: Gate) -> str:
    """A count outlives a change of the gate's id or its `EXPECT:`."""
    return digests.of_values(gate.check, gate.cwd)[:24]
