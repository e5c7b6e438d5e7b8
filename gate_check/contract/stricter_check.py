"""Rewrites of a `CHECK:` that can only make it fail more often, such as most that lint suggests."""

from gate_check.base.shell_syntax import Command, commands

_PIPEFAIL = "set -o pipefail"
_SHOW_ALL = ("cat", "tee")
_SHOW_PART = ("head", "tail")
# With any of these, the operators do not say all that there is to say about the exit status.
_BEYOND_READING = ("\n", "#", "<<", "\\", "trap ", "exit", "exec ", "set +", "set -e")
_KEYWORDS = ("if", "for", "while", "until", "case")


def is_stricter(old: str, new: str, *, has_expect: bool) -> bool:
    """False wherever that is not plain. With an `EXPECT:`, more output could help it to pass."""
    old_steps = commands(old)
    new_steps = commands(new)
    if not old_steps or not new_steps or not _is_plain(new, new_steps):
        return False
    if new in _without_a_hidden_failure(old, old_steps, has_expect=has_expect):
        return True
    added = new_steps[len(old_steps) :]
    if has_expect or not added or not new.startswith(f"{old} && "):
        return False
    return all(step.before in ("&&", "|") for step in added)


def _is_plain(check: str, steps: list[Command]) -> bool:
    if any(text in check for text in _BEYOND_READING):
        return False
    if "&" in check.replace("&&", "").replace(">&", ""):
        return False
    return all(step.program not in _KEYWORDS for step in steps)


def _without_a_hidden_failure(check: str, steps: list[Command], *, has_expect: bool) -> list[str]:
    rewrites = []
    last = steps[-1]
    if len(steps) > 1:
        rest = check[: steps[-2].stop]
        cannot_fail = last.text in ("true", ":") or last.program == "echo"
        if last.before == "||" or (last.before == ";" and cannot_fail):
            rewrites.append(rest)
        if last.before == ";" or (last.before == "||" and cannot_fail and not has_expect):
            rewrites.append(f"{rest} && {last.text}")
        if last.before == "|" and "!" not in check:
            if last.program in _SHOW_ALL or (last.program in _SHOW_PART and not has_expect):
                rewrites.append(rest)
    if "!" not in check and "||" not in check and "$?" not in check:
        rewrites += [f"{_PIPEFAIL}; {check}", f"{_PIPEFAIL} && {check}"]
    if all(step.before in ("", "&&") for step in steps):
        for step in steps:
            if step.text.startswith("! "):
                exact = f"{{ {step.text.lstrip('! ')}; test $? -eq 1; }}"
                rewrites.append(check[: step.start] + exact + check[step.stop :])
    return rewrites
