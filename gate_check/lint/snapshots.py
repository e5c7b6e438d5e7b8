"""The lint rule for a CHECK that rewrites the snapshots that it should compare with."""

import re

from gate_check.base.shell_syntax import commands
from gate_check.lint.advice import Advice

_ANY_RUNNERS_OPTION = (
    r" --(?:updateSnapshot|(?:test-)?update-snapshots?|snapshot-update|force-regen|regen-all)"
    r"(?:=(?:true|all|changed))?(?!\S)"
    r"| --inline-snapshot=(?:create|fix|update)\S*"
    r"|(?<!\S)(?:INSTA_UPDATE=(?:always|force)|UPDATE_(?:SNAPSHOTS?|EXPECT)=(?:1|true)) "
)
# To other programs, these mean other things. mocha's `-u` takes the name of an interface.
_SHORT_OPTION = r" (?:-u|--?update)(?!\S| (?:bdd|tdd|qunit|exports)\b)"
_TAKES_SHORT_OPTION = (
    r"(?<![^\s/])(?:jest|vitest|ava|(?:playwright|go|bun|react-scripts) test"
    r"|(?:npm|pnpm|yarn)(?: run)? test[\w:-]*+)(?!\S)"
)
_COMPARES_AFTERWARDS = r"\bgit (?:diff|status)\b"


def advise(check: str) -> list[Advice]:
    if re.search(_COMPARES_AFTERWARDS, check):
        return []
    for command in commands(check):
        option = _updating_option(command.text)
        if option:
            mended = command.text[: option.start()] + command.text[option.end() :]
            better = check.replace(command.text, mended.rstrip().removesuffix(" --"), 1)
            message = f"`{option[0].strip()}` rewrites the snapshots, so none of them can fail"
            return [Advice("rewrites-snapshots", message, f"CHECK: {better}")]
    return []


def _updating_option(command: str) -> re.Match[str] | None:
    option = re.search(_ANY_RUNNERS_OPTION, command)
    runner = re.search(_TAKES_SHORT_OPTION, command)
    if runner and not option:
        return re.compile(_SHORT_OPTION).search(command, runner.end())
    return option
