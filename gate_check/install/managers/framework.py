"""The pre-commit framework, when its configuration names our hook."""

import re
from pathlib import Path

from gate_check.install import git_hook
from gate_check.install.managers import outline
from gate_check.install.managers.manager import (
    ALLOW_UNMET,
    EditByHand,
    Manager,
    listed_in,
    switched_off_by,
)
from gate_check.install.managers.outline import Node

_ID = "gate-check"
_ID_IN_BRACES = r"""[{,]\s*id: *["']?gate-check["']?\s*[,}]"""
_STAGES_IN_BRACES = r"\bstages: *\[([^]]*)"
_FILTERS = ("files", "exclude", "types", "types_or", "exclude_types")
_COMMIT_STAGES = {"pre-commit", "commit"}  # the second is its old name


class Framework(Manager):
    ENTRY = f"the hook with `id: {_ID}`"

    def __init__(self, top: Path) -> None:
        super().__init__(top, top / ".pre-commit-config.yaml")
        self._settings = outline.read(self.file)
        hooks = [node for node in self._settings.walk() if _is_ours(node)]
        # It may be listed once for each of several stages.
        at_commit = [hook for hook in hooks if self._runs_at_commit(hook)]
        self._hook = next(iter(at_commit or hooks), Node())

    @property
    def entry_text(self) -> str:
        return " ".join(node.value for node in self._hook.walk() if node.value)

    @property
    def call(self) -> str:
        return git_hook.call_in(self._hook.text_of("entry"))

    def how_to_add(self, options: str) -> EditByHand:
        raise AssertionError("without an entry, our shim is installed beside the framework")

    def how_to_allow_unmet(self) -> str:
        if self._hook.get("args"):
            edit = f"add `{ALLOW_UNMET}` to the `args` of `id: {_ID}`"
        else:
            edit = f"add `args: [{ALLOW_UNMET}]` under `id: {_ID}`"
        return f"{edit} in {self.file}, and stage that file"

    def why_not_run(self) -> str | None:
        if listed_in("SKIP") & {self._hook.text_of("id") or _ID, self._hook.text_of("alias")}:
            return switched_off_by("SKIP")
        if not self._runs_at_commit(self._hook):
            remedy = f"give it `stages: [pre-commit]` in {self.file}"
            return f"the pre-commit framework runs it in another stage; {remedy}"
        # Our own manifest always runs, so only a `repo: local` hook has to say so.
        always_runs = self._hook.text_of("always_run") or str(not self._hook.get("language"))
        is_filtered = any(self._hook.get(key) for key in _FILTERS)
        if is_filtered and always_runs.lower() != "true":
            remedy = f"give it `always_run: true` in {self.file}"
            return f"the pre-commit framework skips it for some commits; {remedy}"
        hook = git_hook.run_by_git(self.top)
        if not hook.is_frameworks:
            remedy = "pre-commit install --hook-type pre-commit"
            return f"the pre-commit framework is not installed for commits; run: {remedy}"
        return hook.why_git_skips_it

    def _runs_at_commit(self, hook: Node) -> bool:
        stages = hook.words_of("stages")
        for node in hook.walk():
            for listed in re.findall(_STAGES_IN_BRACES, node.value):
                stages.update(re.findall(r"[\w-]+", listed))
        # Our own manifest names its stage, so the default holds only for a `repo: local` hook.
        if not stages and hook.get("language"):
            stages = self._settings.words_of("default_stages")
        return not stages or bool(stages & _COMMIT_STAGES)


def _is_ours(node: Node) -> bool:
    if node.text_of("id") == _ID or git_hook.call_in(node.text_of("entry")):
        return True
    return bool(re.search(_ID_IN_BRACES, node.value))
