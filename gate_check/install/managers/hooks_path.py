"""A script of the user's in the folder that core.hooksPath names."""

import os

from gate_check.install.git_hook import HookFile
from gate_check.install.managers.manager import EditByHand, Manager, our_command, switched_off_by


class HooksPath(Manager):
    @property
    def call(self) -> str:
        return HookFile(self.file).call

    @property
    def entry_text(self) -> str:
        if not self.call:
            return ""
        rest_of_file = HookFile(self.file).text.partition(self.call)[2]
        return self.call + rest_of_file.partition("\n")[0]

    def how_to_add(self, options: str) -> EditByHand:
        remedy = self._add_the_line(options)
        if not os.path.lexists(self.file):
            remedy = f"create it, executable and starting with #!/bin/sh, and {remedy}"
        message = f"core.hooksPath is set, so that file is yours to edit; {remedy}"
        return EditByHand(message, self.file)

    def why_not_run(self) -> str | None:
        script = HookFile(self.file)
        # husky 8 names .husky itself as the folder, and runs each script there with `sh -e`.
        is_old_husky = "/husky.sh" in script.text
        if is_old_husky and os.environ.get("HUSKY") == "0":
            return switched_off_by("HUSKY")
        return script.why_git_skips_it or script.why_our_answer_is_lost(stops_on_error=is_old_husky)

    def _add_the_line(self, options: str) -> str:
        # Last, so that it judges what a formatter has made of the files.
        return f"last, but before any exec or exit, add: {our_command(options)} || exit 1"
