"""`.npmrc` and `pnpm-workspace.yaml`: the lines that say how scripts run, and in which packages."""

import re

_NPMRC = (
    r"(?m)^[ \t]*+(?:script-shell|node-options|workspaces?|include-workspace-root|if-present)"
    r"(?:\[\])?[ \t]*+=.*\n?"
)
_HOW_PNPM_RUNS = "scriptShell|nodeOptions|bail"


def splice_npmrc(product: str | None, runner: str | None) -> str | None:
    return _splice(_NPMRC, product or "", runner or "")


def splice_pnpm_workspace(product: str | None, runner: str | None) -> str | None:
    keys = _HOW_PNPM_RUNS
    if runner is not None:  # a first list of packages leaves out none that was agreed
        keys += "|packages"
    block = rf"(?m)^(?:{keys}):.*(?:\n(?:[ \t#-].*)?(?=\n|\Z))*+\n?"
    return _splice(block, product or "", runner or "")


def _splice(runner_part: str, product: str, runner: str) -> str | None:
    agreed = "".join(part.rstrip("\n") + "\n" for part in re.findall(runner_part, runner))
    if "\n".join(re.findall(runner_part, product)).split() == agreed.split():
        return None
    return agreed + re.sub(runner_part, "", product)
