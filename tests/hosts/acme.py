"""A made-up host that differs from the real ones wherever it can. See test_new_host.py."""

import json

from gate_check.base.errors import GateCheckError
from gate_check.hosts import common
from gate_check.hosts.protocol import HOOK_TIMEOUT_SECONDS, Answer, Event, Payload, WorkerCommand
from gate_check.hosts.settings import JsonSettings


class _Hooks(common.DefaultHooks):
    def __init__(self):
        self.event_names = {Event.STOP: "afterTurn", Event.SESSION_START: "onOpen"}
        self.shared_file = ".config/acme/hooks.json"
        self.local_file = self.shared_file
        self.user_file = "hooks.json"
        self.project_variables = ("ACME_PROJECT",)
        self.install_notes = ("restart Acme",)

    def settings_format(self):
        return JsonSettings(self.event_names, _handler, group_key=None)

    def recognises(self, sent):
        return "acme_version" in sent

    def read_payload(self, sent):
        return Payload(
            host=NAME,
            cwd=common.first_text(sent, "workspace"),
            session=common.first_text(sent, "chat"),
            turn="",
            continuing=None,
            source=common.first_text(sent, "opened_by", "source"),
            planning=False,
            awaiting_agents=False,
        )

    def stop_answer(self, decision):
        return json.dumps({"followup": decision.block_reason, "toast": decision.user_message})

    def session_start_answer(self, reminder):
        return json.dumps({"context": reminder})

    def why_disabled(self, file, files_in_force):
        if self.settings_format().load(file).get("paused"):
            return "Acme's hooks are paused"
        return None

    def check_trust(self, file, hook):
        if not (home() / "trusted").exists():
            raise GateCheckError("Acme does not trust the hook")


def _handler(line):
    return {"command": line.posix, "timeout_ms": HOOK_TIMEOUT_SECONDS * 1000}


NAME = "acme"
PROGRAM = "acme-agent"
LAIZY_NAME = None
SKILLS_FOLDER = "abilities"
READS_SHARED_SKILLS = False
SESSION_VARIABLES = ("ACME_CHAT",)
SHELL_VARIABLES = ()
SESSION_IS_FOUND_BY_PROCESS = False
PRIVATE_FILES = (".acme/history.db",)
HOOKS = _Hooks()
ROLES = None


def home():
    return common.home("ACME_HOME", ".acme")


def worker_command(job):
    return WorkerCommand(["review" if job.read_only else "build"])


def read_answer(code, out, err):
    text, _, price = out.rpartition("price:")
    return Answer(text, cost=float(price))
