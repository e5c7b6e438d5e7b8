"""What a ledger commits to, and how a later version of it differs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from gate_check.base import digests, globs
from gate_check.base.records import Stored
from gate_check.base.text import join_limited, shorten
from gate_check.evidence import line_format
from gate_check.inputs.index import InputIndex
from gate_check.inputs.snapshot import Listing
from gate_check.ledger import unlazy_calls
from gate_check.ledger.model import Gate, Ledger

REMOVED, CHANGED, TESTS_CHANGED = "removed", "changed", "tests-changed"
# Without PROTECT:, these are taken to be the tests and what runs them.
TEST_GLOBS = (
    "**/{test,tests,__tests__,spec,e2e,testdata,__snapshots__}/**",
    "{test_*,*_test.*,*_spec.*,*.test.*,*.spec.*,*Test.*,*Tests.*}",
    "**/{check,checks,verify,test,tests}{,[-_.]*}.{py,sh,js,mjs,cjs,ts}",
    "**/{conftest.py,pytest.ini,tox.ini,noxfile.py,setup.cfg,pyproject.toml,package.json,Cargo.toml}",
    "**/{Makefile,justfile,Rakefile,CMakeLists.txt,pom.xml,build.gradle*,phpunit.xml*,.mocharc*}",
    "{jest,vitest,playwright,cypress}.config.*",
)
Keys = dict[str, str]


@dataclass(eq=False, repr=False)
class Terms:
    header: Annotated[Keys, Stored("header")] = field(default_factory=dict)
    gates: Annotated[dict[str, Keys], Stored("gates")] = field(default_factory=dict)
    protected: Annotated[Listing, Stored("protected")] = field(default_factory=dict)


class Change(NamedTuple):
    id: str  # a gate's, or a header key
    kind: str
    detail: str
    fingerprint: str  # tells this change from a later one to the same thing


@dataclass(eq=False, repr=False)
class Amendments:
    """Each AMENDED: line explains one change, and is then spent."""

    granted: Annotated[dict[str, list[str]], Stored("granted")] = field(
        default_factory=dict
    )  # by id: the change's fingerprint, and the reason
    spent: Annotated[list[str], Stored("spent")] = field(default_factory=list)

    @classmethod
    def before(cls, ledger: Ledger) -> "Amendments":
        """Lines that are there from the start explain nothing."""
        return cls(spent=_amended_lines(ledger))

    def explain(self, changes: Iterable[Change], ledger: Ledger) -> list[tuple[Change, str | None]]:
        fresh = dict(
            text.split(" ", 1) for text in Counter(_amended_lines(ledger)) - Counter(self.spent)
        )
        known = {
            (name, *granted[:1]): granted[-1] for name, granted in self.granted.items() if granted
        }
        return [
            (change, known.get((change.id, change.fingerprint)) or fresh.get(change.id))
            for change in changes
        ]

    def spend(self, explained: list[tuple[Change, str | None]], ledger: Ledger) -> None:
        for change, reason in explained:
            if reason and self.granted.get(change.id) != [change.fingerprint, reason]:
                self.granted[change.id] = [change.fingerprint, reason]
                own = Counter(
                    text for text in _amended_lines(ledger) if text.startswith(f"{change.id} ")
                )
                self.spent += (own - Counter(self.spent)).elements()


def _amended_lines(ledger: Ledger) -> list[str]:
    return [f"{one.id} {one.reason}" for one in ledger.statements if one.key == "AMENDED"]


class Disclosure(NamedTuple):
    kind: str
    gate: str
    detail: str
    file: str
    explanation: str | None = None

    @property
    def needs_explaining(self) -> bool:
        return self.explanation is None and self.kind != TESTS_CHANGED


def of_gate(gate: Gate) -> Keys:
    """Every key but EVIDENCE, by meaning and not by form. A manual gate's title is all that defines it."""
    keys = {
        "title": None if gate.check else " ".join(gate.title.split()),
        "CHECK": gate.check and unlazy_calls.modernised(gate.check),
        "EXPECT": gate.expect,
        "CWD": gate.cwd,
        "INPUTS": _joined(gate.inputs or ()),
        "TIMEOUT": gate.timeout and f"{gate.timeout}s",
        "BY": gate.by,
        "REGRESSION": gate.regression,
    }
    return {key: value for key, value in keys.items() if value}


def of_header(ledger: Ledger) -> Keys:
    keys = {
        "OWNS": _as_unlazy_splits(ledger.owns),
        "NEEDS": ledger.needs,
        "PROTECT": ledger.protect,
        "INPUTS": ledger.inputs or (),
    }
    return {key: _joined(value) for key, value in keys.items() if value}


def of_ledger(ledger: Ledger, protected: Listing) -> Terms:
    return Terms(of_header(ledger), {gate.id: of_gate(gate) for gate in ledger.gates}, protected)


def proof_key(ledger: Ledger, gate: Gate, files: InputIndex) -> str:
    """What `prove` showed holds for one definition and one state of the tests."""
    return digests.of_values(
        line_format.definition(gate), files.select(ledger, ledger.protect or TEST_GLOBS).digest
    )


def identity(title: str, keys: Keys, header: Keys) -> str:
    """The same for a gate that has moved to another id or ledger, and asks no less there."""
    return digests.of_values(title, keys, header.get("INPUTS"), header.get("PROTECT"))


def _as_unlazy_splits(owns: tuple[str, ...]) -> tuple[str, ...]:
    """Stored contracts hold `OWNS:` split at every comma, inside braces too."""
    pieces = [piece.strip() for glob in owns for piece in glob.split(",")]
    return tuple(globs.normalised(piece) for piece in pieces if piece)


def _joined(items: tuple[str, ...]) -> str:
    return ", ".join(sorted(set(items)))


def changes(then: Terms, now: Terms) -> Iterator[Change]:
    """How `now` departs from `then`. Adding a gate, a protected file or a PROTECT glob is no departure."""
    for gate_id, keys in then.gates.items():
        if gate_id not in now.gates:
            yield Change(gate_id, REMOVED, f"the gate is gone; {describe(keys)}", REMOVED)
        elif (present := now.gates[gate_id]) != keys:
            was_made_manual = "CHECK" in keys and "CHECK" not in present
            detail = (
                f"it is now manual; {describe(keys)}"
                if was_made_manual
                else _difference(keys, present)
            )
            yield Change(gate_id, CHANGED, detail, digests.of_values(present))
    for key in ("OWNS", "NEEDS", "INPUTS"):
        if then.header.get(key) != now.header.get(key):
            yield Change(
                key,
                CHANGED,
                _difference(then.header, now.header, key),
                digests.of_values(now.header.get(key)),
            )
    old_globs, new_globs = (
        set(filter(None, terms.header.get("PROTECT", "").split(", "))) for terms in (then, now)
    )
    narrowed = any(
        glob.startswith("!") == (glob in new_globs) for glob in old_globs ^ new_globs
    ) and bool(old_globs)
    touched = {
        name: now.protected.get(name)
        for name, entry in then.protected.items()
        if now.protected.get(name) != entry
    }
    if narrowed or touched:
        detail = (
            _difference(then.header, now.header, "PROTECT")
            if narrowed
            else f"protected: {join_limited(sorted(touched))}"
        )
        yield Change(
            "PROTECT",
            CHANGED,
            detail,
            digests.of_values(sorted(old_globs - new_globs), sorted(touched.items())),
        )


def is_completed(then: Terms, ledger: Ledger) -> bool:
    """Whether, going by its own text, a ledger still has these gates and has met them all."""
    now = of_ledger(ledger, {}).gates
    is_earned = all(gate.ticked and line_format.is_for(gate) for gate in ledger.gates)
    return is_earned and all(now.get(gate_id) == keys for gate_id, keys in then.gates.items())


def describe(keys: Keys) -> str:
    main = "CHECK" if "CHECK" in keys else "title"
    return f"its {main} was {_quoted(keys.get(main))}"


def _difference(then: Keys, now: Keys, *only: str) -> str:
    different = [key for key in only or {**then, **now} if then.get(key) != now.get(key)]
    return "; ".join(
        f"{key} was {_quoted(then.get(key))}, is now {_quoted(now.get(key))}" for key in different
    )


def _quoted(value: str | None) -> str:
    return "absent" if value is None else f"`{shorten(value, 200)}`"
