"""A status as JUnit XML: a suite for each ledger, and a case for each gate and other blocker."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from gate_check import REPORT_MARK
from gate_check.base.errors import GateCheckError
from gate_check.base.text import mask, visible
from gate_check.coordination.wave_format import WaveState
from gate_check.evidence import run_history
from gate_check.ledger import keys
from gate_check.status.model import Blocker, Effect, ProjectStatus
from gate_check.system import fs

_JUNIT_STARTS = (b"", b"<?xml", b"<test")


class _Case(NamedTuple):
    suite: str
    name: str
    blocker: Blocker | None = None  # None for a case that passes
    lines: tuple[str, ...] = ()
    seconds: float = 0
    skipped: str = ""  # why it neither passes nor fails


def refuse_to_overwrite(path: Path) -> None:
    """`--junit GATES.md` is an easy slip."""
    is_something_else = path.suffix.lower() == ".md"
    if os.path.lexists(path):
        start = fs.read(path, 1 << 30, allow_hard_links=True).lstrip()[:5]
        is_something_else = is_something_else or start not in _JUNIT_STARTS
    if is_something_else:
        remedy = "give --junit a name such as gates.xml"
        raise GateCheckError(f"is not a JUnit file, so it is left alone; {remedy}", path)


def write(path: Path, status: ProjectStatus) -> None:
    root = ElementTree.Element("testsuites", name="gate-check")
    suites: dict[str, ElementTree.Element] = {}
    cases = [*_gate_cases(status), *_other_cases(status)]
    # Jenkins refuses a file that has no case.
    for case in cases or [_Case("gate-check", "gates", skipped="there is no gate to check here")]:
        if case.suite not in suites:
            suites[case.suite] = ElementTree.SubElement(root, "testsuite", name=_text(case.suite))
        suites[case.suite].append(_element(case))
    for element in (root, *suites.values()):
        tags = Counter(child.tag for child in element.iter())
        element.set("tests", str(tags["testcase"]))
        element.set("failures", str(tags["failure"]))
        element.set("errors", str(tags["error"]))
        element.set("skipped", str(tags["skipped"]))
        seconds = sum(float(child.get("time", 0)) for child in element.iter("testcase"))
        element.set("time", f"{seconds:.3f}")
    ElementTree.indent(root)
    body = ElementTree.tostring(root, "unicode")
    document = f'<?xml version="1.0" encoding="utf-8"?>\n{REPORT_MARK}\n{body}\n'
    path.parent.mkdir(parents=True, exist_ok=True)
    fs.replace(path, document.encode())


def _gate_cases(status: ProjectStatus) -> Iterator[_Case]:
    blocker_of = {blocker.gate_status: blocker for blocker in status.blockers}
    history_of = cache(run_history.load)
    for gate_status in status.gates:
        ledger = gate_status.ledger
        gate = gate_status.gate
        blocker = blocker_of.get(gate_status)
        values = {key: gate.value(key) for key in keys.IN_JUNIT} | {"EVIDENCE": gate.evidence}
        lines = [f"{key}: {value}" for key, value in values.items() if value]
        last = history_of(ledger).last_run(gate)
        if last and blocker:
            lines += last.excerpt
        seconds = last.seconds if last else 0
        case = _Case(ledger.name, f"{gate_status.id}: {gate.title}", blocker, tuple(lines), seconds)
        if gate_status.was_red_before and not blocker:
            case = case._replace(skipped=gate_status.reason)
        yield case


def _other_cases(status: ProjectStatus) -> Iterator[_Case]:
    for scoped in status.waves:
        if scoped.wave.state is WaveState.COMPLETE:
            yield _Case(scoped.scope, scoped.id)
    for blocker in status.blockers:
        if blocker.effect is Effect.ERROR:
            yield _Case(blocker.suite, blocker.file or "gate-check", blocker)
        elif not blocker.gate_status and blocker.effect is not Effect.UNEXPLAINED:
            yield _Case(blocker.suite, blocker.id, blocker)


def _element(case: _Case) -> ElementTree.Element:
    """A handoff is a failure here, as it is for the exit code."""
    element = ElementTree.Element("testcase", classname=_text(case.suite), name=_text(case.name))
    element.set("time", f"{case.seconds:.3f}")
    blocker = case.blocker
    lines = list(case.lines)
    if blocker:
        lines.insert(0, blocker.reason)  # GitLab shows only the body
    if case.skipped:
        child = ElementTree.SubElement(element, "skipped", message=_text(case.skipped))
    elif blocker is None:
        child = ElementTree.SubElement(element, "system-out")
    elif blocker.effect is Effect.ERROR:
        message = _text(str(blocker.problem))
        child = ElementTree.SubElement(element, "error", type="error", message=message)
    else:
        message = _text(blocker.reason)
        child = ElementTree.SubElement(element, "failure", type=str(blocker.state), message=message)
    child.text = "\n".join(map(_text, lines))
    return element


def _text(text: str) -> str:
    return visible(mask(text))
