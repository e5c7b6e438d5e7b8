"""What a check's command says about the tests that it runs. This is only lexical."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from gate_check.base.shell_syntax import simple_commands
from gate_check.runners import known_words as known

_MOST_WORDS = 200  # of one command. It bounds how deep programs can nest


def words(command: str) -> list[str]:
    """The words of all of a check's commands, unquoted."""
    return [word for simple in simple_commands(command) for word in simple]


def asks_for_no_tests(command: str) -> bool:
    """Whether it tells a runner to build, list or measure, and not to run tests."""
    calls = list(_calls(command))
    asking = [call for call in calls if _asks_for_none(call)]
    others = [call for call in calls if call not in asking]
    # In `mvn -DskipTests install && mvn test`, tests are still wanted.
    return bool(asking) and not any(_is_test_call(call, lambda _: False) for call in others)


def selection_varies(command: str) -> bool:
    """Whether history chooses the tests, so that a count says nothing of the next one."""
    for call in _calls(command):
        program = _name(call[0])
        arguments = call[1:]
        if any(argument.partition("=")[0] in known.VARYING_OPTIONS for argument in arguments):
            return True
        if program == "jest" and {"-o", "-f"} & set(arguments):
            return True
        if program == "vitest" and "related" in arguments:
            return True
        if "nx" in call and any(argument.startswith("affected") for argument in arguments):
            return True
        if program in known.TASK_TOOLS and re.search(
            r"(?:--filter|-F)[= ]\S*\[", " ".join(arguments)
        ):
            return True  # the packages that changed since a commit
    return bool(re.search(r"(?:\$\(|`)\s*git (?:diff|status)|git diff [^|;&]{0,200}\|", command))


def runs_tests(command: str, is_test_file: Callable[[str], bool]) -> bool:
    """Whether it executes tests, and does not just read them."""
    for call in _calls(command):
        if _is_test_call(call, is_test_file) and not _asks_for_none(call):
            return True
    return False


def scripts_run_by(command: str) -> list[str]:
    """The files that it executes, as written. A module is given as a file."""
    scripts = []

    def note_script(word: str) -> bool:
        scripts.append(word)
        return False

    for call in _calls(command):
        _is_test_call(call, note_script)
    return scripts


def _calls(command: str, depth: int = 0) -> Iterator[list[str]]:
    """Each program that a command starts, behind any wrappers, with its arguments."""
    for simple in simple_commands(command):
        call = _unwrapped(simple[:_MOST_WORDS])
        if not call:
            continue
        if _name(call[0]) in known.SHELLS and depth < 3:
            scripts = [text for flag, text in pairwise(call) if re.fullmatch(r"-[a-z]*c", flag)]
            if scripts:
                yield from _calls(scripts[0], depth + 1)
                continue
        yield call


def _name(program: str) -> str:
    """A program's name, without its folder, version or Windows ending."""
    name = program.replace("\\", "/").rpartition("/")[2].lower()
    name = re.sub(r"\.(?:exe|cmd|bat)$|(?<=.)@.*", "", name)
    name = re.sub(r"^(python|pypy)[\d.]+$", r"\1", name)
    return {"mvnw": "mvn", "gradlew": "gradle", "gmake": "make"}.get(name, name)


def _operand(call: list[str], start: int) -> int:
    """The place of the first word from `start` that is no option, nor an option's value."""
    with_value = known.OPTIONS_WITH_VALUE - known.PLAIN_FLAGS.get(_name(call[start - 1]), set())
    place = start
    while place < len(call):
        if call[place] in with_value:
            place += 2
        elif re.fullmatch(r"[-+].*|[\d.]*\d[smh]?", call[place]):
            place += 1
        else:
            break
    return min(place, len(call))


def _unwrapped(call: list[str]) -> list[str]:
    start = 0
    while start < len(call):
        name = _name(call[start])
        operand = _operand(call, start + 1)
        following = "".join(call[operand : operand + 1])
        if re.match(r"\w+=", call[start]):
            start += 1
        elif name in known.WRAPPERS:
            start = operand
        elif name in known.WRAPPERS_WITH_VERB and following in ("run", "exec", "dlx", "x"):
            start = _operand(call, operand + 1)
            if name in known.TASK_TOOLS and following == "run":
                return [name, *call[start:]]
        elif name in ("python", "py", "pypy") and "-m" in call[start:operand]:
            start = operand
        else:
            break
    return call[start:]


def _asks_for_none(call: list[str]) -> bool:
    name = _name(call[0])
    arguments = call[1:]
    if not _is_test_call(call, lambda _: False) and name not in known.TASK_TOOLS | known.VERB_TOOLS:
        return False
    if any(re.fullmatch(known.NO_TESTS_OPTION, argument) for argument in arguments):
        return True
    if name in known.RUNNERS and {"--version", "--help"} & set(arguments):
        return True
    if (name, *arguments[:1]) in (("cargo", "bench"), ("vitest", "bench"), ("vitest", "list")):
        return True
    pairs = [*pairwise(arguments), *(argument.partition("=")[::2] for argument in arguments)]
    for option, value in pairs:
        if name == "gradle" and option in ("-x", "--exclude-task"):
            if value.rpartition(":")[2] in ("test", "check"):
                return True
        if name == "go" and option in ("-run", "--run", "-test.run") and value in known.NO_GO_TEST:
            return True
    return name == "go" and "-c" in arguments


def _is_test_call(call: list[str], is_test_file: Callable[[str], bool]) -> bool:
    name = _name(call[0])
    operands = call[_operand(call, 1) :]
    if name in known.RUNNERS or _is_test_program(call[0], is_test_file):
        return True
    if name in known.INTERPRETERS:
        options = call[1 : len(call) - len(operands)]
        if name in ("node", "tsx") and "--test" in call:
            return True
        only_checks_syntax = {"-c", "--check", "-l", "-e"} & set(
            options
        ) and name not in known.SHELLS
        if only_checks_syntax or (name in known.SHELLS and "-n" in call[1:2]):
            return False
        if operands and _is_test_call(operands, is_test_file):
            return True
    if name in known.VERB_TOOLS:
        return bool(operands) and _is_test_task(name, operands[0])
    if name in known.TASK_TOOLS:
        return _has_test_task(name, operands, is_test_file)
    return False


def _is_test_program(program: str, is_test_file: Callable[[str], bool]) -> bool:
    if not re.search(r"[./\\]", program):  # `test -f` is the shell's own
        return False
    if is_test_file(program):
        return True
    is_module = re.fullmatch(r"\w+(?:\.\w+)+", program)
    return bool(is_module) and is_test_file(program.replace(".", "/") + ".py")


def _has_test_task(tool: str, operands: list[str], is_test_file: Callable[[str], bool]) -> bool:
    if not operands:
        return False
    if tool in ("npm", "pnpm", "yarn", "bun", "deno", "hatch", "pdm", "pixi", "rye"):
        # One task or program, and then its own arguments.
        if _is_test_task(tool, operands[0]):
            return True
        return _is_test_call(_unwrapped(operands) or [""], is_test_file)
    for before, operand in pairwise(["", *operands]):
        if before not in known.OPTIONS_WITH_VALUE and _is_test_task(tool, operand):
            return True
    return False


def _is_test_task(tool: str, task: str) -> bool:
    task = task.removeprefix("--target=")
    if task in known.OTHER_TEST_TASKS.get(tool, ()):
        return True
    return (
        len(task) < 100
        and bool(re.fullmatch(known.TEST_TASK, task))
        and not re.search(known.READING_TASK, task)
    )
