"""Enough of a hook manager's settings to find our entry and the keys around it.

It is no YAML parser: it goes by indentation, and keeps anchors and `{...}` as text.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.system import fs

ITEM = "-"  # the key of each item of a list

_LARGEST = 1 << 20
_KEY_AND_VALUE = r"""["']?([\w.-]+)["']?:(?:\s+(.*))?"""
_QUOTED = r""""((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)'"""
_COMMENT = r"(?:^|\s)#.*"


@dataclass
class Node:
    key: str = ""
    value: str = ""
    children: list["Node"] = field(default_factory=list)

    def get(self, key: str) -> "Node | None":
        for child in self.children:
            if child.key == key:
                return child
        return None

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def text_of(self, key: str) -> str:
        """All the values under a key, one on each line. Empty if there is no such key."""
        child = self.get(key)
        if not child:
            return ""
        return "\n".join(node.value for node in child.walk() if node.value)

    def words_of(self, key: str) -> set[str]:
        return set(re.findall(r"[\w-]+", self.text_of(key)))


def read(file: Path) -> Node:
    """A file that is missing or does not parse has no keys. Its manager reports the fault."""
    try:
        text = fs.read_through_links(file, _LARGEST).decode("utf-8-sig", "replace")
        if file.suffix == ".toml":
            return _from_data("", tomllib.loads(text))
        if file.suffix in (".json", ".jsonc"):
            return _from_data("", json.loads(_as_plain_json(text)))
    except (GateCheckError, ValueError, RecursionError):
        return Node()
    return _from_yaml(text)


def _as_plain_json(text: str) -> str:
    """Without comments and trailing commas. A string is matched first, so that it is kept."""
    string = r'("(?:[^"\\]|\\.)*")'
    text = re.sub(rf"(?s){string}|//[^\n]*|/\*.*?\*/", r"\1", text)
    return re.sub(rf"{string}|,(?=\s*[]}}])", r"\1", text)


def _from_data(key: str, data: object) -> Node:
    if isinstance(data, dict):
        return Node(key, children=[_from_data(name, value) for name, value in data.items()])
    if isinstance(data, list):
        return Node(key, children=[_from_data(ITEM, item) for item in data])
    if isinstance(data, str):
        return Node(key, data)
    return Node(key, json.dumps(data))


def _from_yaml(text: str) -> Node:
    root = Node()
    open_nodes: list[tuple[float, Node]] = [(-1, root)]

    def add(depth: float, node: Node) -> None:
        while open_nodes[-1][0] >= depth:
            open_nodes.pop()
        open_nodes[-1][1].children.append(node)
        open_nodes.append((depth, node))

    for line in text.splitlines():
        rest = line.lstrip()
        if rest == ITEM or rest.startswith(f"{ITEM} "):
            # An item may start in the same column as the key of its list.
            add(len(line) - len(rest) + 0.5, Node(ITEM))
            rest = rest.removeprefix(ITEM).lstrip()
        if not rest or rest.startswith("#"):
            continue
        pair = re.fullmatch(_KEY_AND_VALUE, rest)
        if pair:
            node = Node(pair[1], _scalar(pair[2] or ""))
        else:
            node = Node(value=_scalar(rest))
        add(len(line) - len(rest), node)
    return root


def _scalar(text: str) -> str:
    quoted = re.match(rf"(?:{_QUOTED})\s*(?:#.*)?$", text)
    if not quoted:
        return re.sub(_COMMENT, "", text).strip()
    if quoted[1] is not None:
        return re.sub(r'\\(["\\])', r"\1", quoted[1])
    return quoted[2].replace("''", "'")
