"""A Makefile or justfile: the test recipes, those that they call, and the variables they use."""

import re
from dataclasses import dataclass

from gate_check.runners.formats import task_names

_VARIABLE = (
    r"(?:(?:export|override|set|alias)\s++)*+([\w.-]++)\s*+(?::{0,3}|[?+!])="
    r"|(?:(?:export|override)\s++)*+define\s++([\w.-]++)"
)
_CONDITION = r"ifn?(?:eq|def)\b"
_USE = r"\$[({](?:call\s++)?([\w.-]++)|\{\{\s*+([\w-]++)"
_CALL = r"(?:\$[({]MAKE[)}]|\bmake\b|\bjust\b)([^;&|\n]*+)"
# These reach every recipe, though none names them.
_ALWAYS_USED = ("SHELL", ".SHELLFLAGS", "shell", "PYTEST_ADDOPTS", "GOFLAGS")


@dataclass
class _Entry:
    """A rule with its recipe, an assignment, or any other line."""

    lines: list[str]
    conditions: list[str]  # the `ifeq` and `else` lines that it is under
    names: list[str]  # a rule's targets, or a variable's name after a `$`


def splice_makefile(product: str | None, runner: str | None) -> str | None:
    return _splice(product, runner, is_just=False)


def splice_justfile(product: str | None, runner: str | None) -> str | None:
    return _splice(product, runner, is_just=True)


def tasks(text: str, is_just: bool) -> dict[str, list[str]]:
    lines = {}
    for name, entries in _by_name(_parse(text, is_just)).items():
        lines[name] = [line for entry in entries for line in entry.lines]
    return lines


def _splice(product_text: str | None, runner_text: str | None, is_just: bool) -> str | None:
    product = _parse(product_text or "", is_just)
    runner = _parse(runner_text or "", is_just)
    # A target that is new runs nothing that was agreed, unless an old one calls it.
    known = runner
    if runner_text is None:
        known = product
    steering = _steering_names(known, is_just)

    new = _by_name(product)
    old = _by_name(runner)
    changed = {name for name in steering if _meaning(new.get(name)) != _meaning(old.get(name))}
    # Beside a folder `test`, a target `test` that is not phony does nothing.
    no_longer_phony = (steering & _phony(runner)) - _phony(product)
    if not changed and not no_longer_phony:
        return None

    lines = _replaced(product, runner, changed)
    if no_longer_phony:
        lines.append(".PHONY: " + " ".join(sorted(no_longer_phony)))
    return "\n".join(lines) + "\n"


def _parse(text: str, is_just: bool) -> list[_Entry]:
    entries: list[_Entry] = []
    conditions: list[str] = []
    rule = None
    lines = iter(text.replace("\\\n", "\0").split("\n"))
    for joined in lines:
        line = joined.replace("\0", "\\\n")
        code = joined.replace("\0", " ").strip()
        if not code or (code.startswith("#") and not code.startswith("#!")):
            continue
        if rule and (line[0] == "\t" or (is_just and line[0] == " ")):
            rule.lines.append(line)
            continue

        is_conditional = not is_just and re.match(rf"{_CONDITION}|else\b|endif\b", code)
        if is_conditional:
            conditions = _conditions_after(code, conditions)
            entries.append(_Entry([line], [], []))
            rule = _continued(rule, entries, conditions)
            continue
        entry = _Entry([line], conditions, _names(code, is_just))
        entries.append(entry)
        rule = None
        if entry.names and not entry.names[0].startswith("$"):
            rule = entry
        elif entry.names and "define" in code.split()[:2]:
            for body in lines:
                entry.lines.append(body.replace("\0", "\\\n"))
                if body.strip() == "endef":
                    break
    return [entry for entry in entries if entry.lines]


def _continued(rule: _Entry | None, entries: list[_Entry], conditions: list[str]) -> _Entry | None:
    """A recipe may go on after an `ifeq`, `else` or `endif`."""
    if rule is None:
        return None
    entries.append(_Entry([], conditions, rule.names))
    return entries[-1]


def _conditions_after(code: str, conditions: list[str]) -> list[str]:
    if code.startswith("if"):
        return [*conditions, code]
    if not conditions:
        raise ValueError("it has an else or endif with no if")
    if code.startswith("else"):
        return [*conditions[:-1], f"{conditions[-1]}\n{code}"]
    return conditions[:-1]


def _names(code: str, is_just: bool) -> list[str]:
    variable = re.match(_VARIABLE, code)
    if variable:
        return ["$" + (variable[1] or variable[2])]
    head, colon, _ = code.partition(":")
    if not colon or head.startswith("["):
        return []
    if is_just:
        return head.removeprefix("@").split()[:1]
    # A computed target is marked, so as not to be taken for a variable.
    return [target.replace("$", "%") for target in head.split()]


def _by_name(entries: list[_Entry]) -> dict[str, list[_Entry]]:
    found: dict[str, list[_Entry]] = {}
    for entry in entries:
        for name in entry.names:
            found.setdefault(name, []).append(entry)
    return found


def _words_after_colon(entry: _Entry) -> list[str]:
    return re.findall(r"[\w./%-]+", entry.lines[0].partition(":")[2].partition("#")[0])


def _phony(entries: list[_Entry]) -> set[str]:
    declarations = _by_name(entries).get(".PHONY", [])
    return {name for entry in declarations for name in _words_after_colon(entry)}


def _steering_names(entries: list[_Entry], is_just: bool) -> set[str]:
    by_name = _by_name(entries)
    # Any other target is a file, and how it is built is the product's business.
    tasks = _phony(entries)
    if is_just:
        tasks = set(by_name)
    waiting = []
    for name in by_name:
        if re.fullmatch(r"[\w-]+", name) and task_names.runs_tests(name):
            waiting.append(name)
    if waiting:
        waiting.append(".IGNORE")
        waiting.extend(f"${name}" for name in _ALWAYS_USED)

    steering = set()
    while waiting:
        name = waiting.pop()
        if name in steering or task_names.builds_or_lints(name):
            continue
        steering.add(name)
        for entry in by_name.get(name, []):
            text = "\n".join([*entry.conditions, *entry.lines])
            waiting.extend(f"${make or just}" for make, just in re.findall(_USE, text))
            called = " ".join(re.findall(_CALL, text)).split()
            if not name.startswith("$"):
                called += _words_after_colon(entry)
            waiting.extend(tasks.intersection(called))
    return steering


def _meaning(entries: list[_Entry] | None) -> list[str]:
    meaning = []
    for entry in entries or []:
        head, *recipe = entry.lines
        if not head.startswith("\t"):
            head = re.sub(r"[:?+!]{0,4}=|:", r" \g<0> ", re.split(r"(?<!\\)#", head)[0], count=1)
        for line in (*entry.conditions, head, *recipe):
            words = line.replace("\\\n", " ").split()
            meaning.append(" ".join(words).removeprefix("@"))
    return meaning


def _replaced(product: list[_Entry], runner: list[_Entry], changed: set[str]) -> list[str]:
    """The product's lines, with the runner's definitions of the changed names for its own."""
    missing = [entry for entry in runner if changed.intersection(entry.names)]
    lines: list[str] = []
    outside_conditions = 0  # the last place in `lines` that is under no condition
    for entry in product:
        if not changed.intersection(entry.names):
            lines.extend(entry.lines)
            if entry.names and not entry.conditions:
                outside_conditions = len(lines)
        elif entry.names[0].startswith("$"):
            # A variable keeps its place, since `:=` reads what is set by then.
            written = _written([old for old in missing if old.names == entry.names])
            missing = [old for old in missing if old.names != entry.names]
            if not entry.conditions:
                outside_conditions = len(lines)
            lines[outside_conditions:outside_conditions] = written
            outside_conditions += len(written)
        elif not entry.lines[0].startswith("\t") and not changed.issuperset(entry.names):
            others = " ".join(name for name in entry.names if name not in changed)
            lines.append(f"{others}:{entry.lines[0].partition(':')[2]}")
            lines.extend(entry.lines[1:])
        elif not changed.issuperset(entry.names):
            lines.extend(entry.lines)
    variables = [entry for entry in missing if entry.names[0].startswith("$")]
    rules = [entry for entry in missing if not entry.names[0].startswith("$")]
    return [*lines, *_written(variables), *_written(rules)]


def _written(entries: list[_Entry]) -> list[str]:
    lines = []
    for entry in entries:
        lines += [*entry.conditions, *entry.lines]
        lines += ["endif"] * len(entry.conditions)
    return lines
