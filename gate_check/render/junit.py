"""A status as JUnit XML: a suite for each ledger, and a case for each gate."""

import os
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from gate_check import REPORT_MARK
from gate_check.base.errors import GateCheckError
from gate_check.base.text import mask, visible
from gate_check.evidence import run_history
from gate_check.status.verdict import ProjectStatus
from gate_check.system import fs

_STARTS = (b"", b"<?xml", b"<test")


def refuse_to_overwrite(path: Path) -> None:
    """`--junit GATES.md` is an easy slip."""
    is_taken = (
        os.path.lexists(path)
        and fs.read(path, 1 << 30, allow_hard_links=True).lstrip()[:5] not in _STARTS
    )
    if is_taken or path.suffix.lower() == ".md":
        raise GateCheckError(
            "is not a JUnit file, so it is left alone; give --junit a name such as gates.xml", path
        )


def write(path: Path, status: ProjectStatus) -> None:
    """A handoff is a failure here, as it is for the exit code."""
    suites: dict[str, ElementTree.Element] = {}
    root = ElementTree.Element("testsuites", name="gate-check")

    def case(
        suite: str,
        name: str,
        problem: tuple[str, str, str] | None,
        detail: list[str],
        seconds: float = 0,
    ) -> None:
        if suite not in suites:
            suites[suite] = ElementTree.SubElement(root, "testsuite", name=_text(suite))
        element = ElementTree.SubElement(
            suites[suite], "testcase", classname=_text(suite), name=_text(name)
        )
        element.set("time", f"{seconds:.3f}")
        attributes = {"type": problem[1], "message": _text(problem[2])} if problem else {}
        ElementTree.SubElement(
            element, problem[0] if problem else "system-out", attributes
        ).text = "\n".join(map(_text, detail))

    pasts = {ledger: run_history.load(ledger) for ledger in {one.ledger for one in status.gates}}
    for one in status.gates:
        last = pasts[one.ledger].of(one.gate)
        detail = [
            f"{key}: {value}"
            for key in ("CHECK", "EXPECT", "EVIDENCE")
            if (value := one.gate.value(key))
        ]
        problem = None if one.state.is_met else ("failure", one.state.value, one.reason)
        detail += last.excerpt if last and problem else []
        case(
            one.ledger.name,
            f"{one.id}: {one.gate.title}",
            problem,
            detail,
            last.seconds if last else 0,
        )
    for scope, wave in status.waves:
        case(
            scope,
            f"dispatch:{wave.id}",
            None if wave.state == "complete" else ("failure", wave.state, wave.summary),
            [],
        )
    for change in status.unexplained if status.strict else ():
        case("contract", change.gate, ("failure", change.kind, change.detail), [])
    for error in status.errors:
        case("errors", error.file or "gate-check", ("error", "error", str(error)), [])
    for element in (root, *suites.values()):
        tags = Counter(child.tag for child in element.iter())
        element.attrib |= {
            "tests": str(tags["testcase"]),
            "failures": str(tags["failure"]),
            "errors": str(tags["error"]),
        }
    ElementTree.indent(root)
    document = f'<?xml version="1.0" encoding="utf-8"?>\n{REPORT_MARK}\n{ElementTree.tostring(root, "unicode")}\n'
    path.parent.mkdir(parents=True, exist_ok=True)
    fs.replace(path, document.encode())


def _text(text: str) -> str:
    return visible(mask(text))
