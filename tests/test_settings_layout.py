"""Whatever the layout of a settings file, an install only adds, and an uninstall undoes it."""

import json
import random

import pytest

from gate_check.hosts import claude
from gate_check.hosts.protocol import Event, HookLine
from gate_check.install import agent_hooks

COMMANDS = {event: f"gate-check hook {event.word} || exit 1" for event in Event}
SCALARS = [
    "1.0e3",
    "-0",
    "1E+400",
    "0.10",
    "12345678901234567890123",
    "null",
    "true",
    '""',
    '"é😀"',
    r'"\u00e9\/\ud83d"',
    r'"]}, \"hooks\": {\\"',
]
SPACES = [
    [""],
    ["", " "],
    ["\n  ", "\n    ", " "],
    ["\r\n\t", "\r\n", ""],
    ["", " ", "\t", "\n", "\r\n", "\r", "\n\n   "],
]


class RandomSettings:
    """Writes valid settings, with random white space wherever JSON allows it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.spaces = self.random.choice(SPACES)

    def spaced(self, text):
        return self.random.choice(self.spaces) + text + self.random.choice(self.spaces)

    def joined(self, items):
        return ",".join(map(self.spaced, items)) or self.spaced("")

    def array(self, make_item):
        items = [make_item() for _ in range(self.random.randrange(3))]
        return f"[{self.joined(items)}]"

    def object(self, optional, required=None):
        count = self.random.randint(0, len(optional))
        members = self.random.sample(list(optional.items()), count)
        if required:
            members.insert(self.random.randint(0, count), required)
        items = [self.spaced(f'"{key}"') + ":" + self.spaced(value) for key, value in members]
        return "{" + self.joined(items) + "}"

    def scalar(self):
        return self.random.choice(SCALARS)

    def handler(self):
        return self.object({"command": '"notify"', "timeout": self.scalar()})

    def group(self):
        return self.object({"matcher": '""'}, required=("hooks", self.array(self.handler)))

    def document(self):
        events = {name: self.array(self.group) for name in ("Stop", "SessionStart", "PostToolUse")}
        hooks_key = self.random.choice(["hooks", r"\u0068ooks"])
        members = {
            hooks_key: self.object(events),
            "allow": self.array(self.scalar),
            "env": self.object({"hooks": self.scalar()}),
        }
        return self.random.choice(["", "\ufeff"]) + self.spaced(self.object(members))


def edited(text, commands):
    lines = {event: HookLine(event, *[command] * 3) for event, command in commands.items()}
    new_text, _ = agent_hooks.edit(claude.HOOKS.settings_format(), text, lines)
    return new_text


def parsed(text):
    return json.loads(text.removeprefix("\ufeff"))


def with_our_hooks(settings):
    names = ("Stop", "SessionStart", "UserPromptSubmit", "PostToolUse")
    for event, name in zip(Event, names, strict=True):
        group = {"hooks": [{"type": "command", "command": COMMANDS[event], "timeout": 30}]}
        if name == "PostToolUse":
            group = {"matcher": "ExitPlanMode", **group}
        settings.setdefault("hooks", {}).setdefault(name, []).append(group)
    return settings


def is_subsequence(short, long):
    remaining = iter(long)
    return all(character in remaining for character in short)


def test_any_layout_survives_an_install_a_move_and_an_uninstall():
    moved = {event: f"/moved/{command}" for event, command in COMMANDS.items()}
    for seed in range(400):
        original = RandomSettings(seed).document()
        installed = edited(original, COMMANDS)
        assert parsed(installed) == with_our_hooks(parsed(original)), seed
        assert is_subsequence(original, installed), seed
        assert edited(installed, COMMANDS) == installed, seed
        assert edited(installed, {}) == original, seed
        assert edited(edited(installed, moved), {}) == original, seed


@pytest.mark.parametrize(("indent", "line_end"), [(2, "\n"), (4, "\r\n"), ("\t", "\n")])
def test_our_entries_follow_the_files_indent_and_line_ends(indent, line_end):
    def written(settings):
        return json.dumps(settings, indent=indent).replace("\n", line_end)

    settings = {"hooks": {"Stop": [{"hooks": [{"command": "notify"}]}]}, "model": "m"}
    assert edited(written(settings), COMMANDS) == written(with_our_hooks(settings))


def test_a_new_file_is_indented_and_goes_away_again():
    installed = edited(None, COMMANDS)
    assert installed == json.dumps(with_our_hooks({}), indent=2) + "\n"
    assert edited(installed, {}) is None


def test_what_the_user_adds_after_an_install_is_kept():
    installed = edited(None, COMMANDS).replace("\n}\n", ',\n  "allow": [1, 2]\n}\n')
    assert edited(installed, {}) == '{\n  "allow": [1, 2]\n}\n'


def test_repeats_of_our_hook_go_and_its_neighbours_stay():
    ours = {"command": "gate-check hook stop"}
    theirs = {"command": "notify"}
    groups = [{"hooks": [ours, theirs, ours]}, {"matcher": "", "hooks": [ours]}]
    text = json.dumps({"hooks": {"Stop": groups}})
    (group,) = parsed(edited(text, COMMANDS))["hooks"]["Stop"]
    assert [handler["command"] for handler in group["hooks"]] == [COMMANDS[Event.STOP], "notify"]
    assert parsed(edited(text, {})) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}
