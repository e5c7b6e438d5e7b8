"""Settings that are code: Gradle's `test { }`, and Vite's `test: { }`."""

import re
from typing import NamedTuple

# A quote that is not closed on its line, as in a regex, is a token of its own.
_TOKEN = r"""(?sx)
    //[^\n]* | /\*.*?(?:\*/|\Z) | \"\"\".*?(?:\"\"\"|\Z) | '''.*?(?:'''|\Z)
    | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | `(?:[^`\\]|\\.)*+` | \\. | [\w$]+ | \S
"""
_CLOSERS = {"{": "}", "(": ")", "[": "]"}
_GRADLE_TEST = (
    r'test(?:\{|\.)|tasks\.test\b|tasks\.\w+(?:<Test>|\((?:"test"|Test\b))|tasks\["test"\]'
)


class _Node(NamedTuple):
    """A token, or a pair of brackets with all that is between them."""

    text: str  # the token, or the opening bracket
    start: int
    end: int
    children: list["_Node"]


class _Block(NamedTuple):
    inside: tuple[str, ...]  # the names of the blocks around it
    nodes: list[_Node]

    def source(self, text: str) -> str:
        return text[self.nodes[0].start : self.nodes[-1].end]


def splice_gradle(product: str | None, runner: str | None) -> str | None:
    product = product or ""
    runner = runner or ""
    new = _gradle_blocks(_parse(product), product, ())
    old = _gradle_blocks(_parse(runner), runner, ())
    if _meanings(new) == _meanings(old):
        return None
    for block in reversed(new):
        product = product[: block.nodes[0].start] + product[block.nodes[-1].end :]
    # Gradle lets a block be opened again.
    for block in old:
        opening = "".join(f"{name} {{\n" for name in block.inside)
        product += f"\n{opening}{block.source(runner)}" + "\n}" * len(block.inside) + "\n"
    return product


def splice_vite(product: str | None, runner: str | None) -> str | None:
    product = product or "export default {}\n"
    runner = runner or "export default {}\n"
    new_config = _vite_config(_parse(product))
    old_config = _vite_config(_parse(runner))
    new = _test_members(new_config)
    old = _test_members(old_config)
    if _meanings(new) == _meanings(old):
        return None
    if new_config is None:
        raise ValueError("it exports no object that is written out")

    wanted = "...{}"  # nothing, but it fits between commas
    if old:
        wanted = old[-1].source(runner)
    if not new:
        at = new_config.start + 1
        return f"{product[:at]} {wanted},{product[at:]}"
    for block in reversed(new):
        product = product[: block.nodes[0].start] + wanted + product[block.nodes[-1].end :]
    return product


def _parse(text: str) -> list[_Node]:
    stack = [_Node("", 0, 0, [])]
    for match in re.finditer(_TOKEN, text):
        token = match[0]
        if token.startswith(("//", "/*")):
            continue
        if token in _CLOSERS:
            stack.append(_Node(token, match.start(), 0, []))
        elif token in _CLOSERS.values():
            opened = stack.pop()
            if _CLOSERS.get(opened.text) != token:
                raise ValueError("its brackets do not match")
            stack[-1].children.append(opened._replace(end=match.end()))
        else:
            stack[-1].children.append(_Node(token, match.start(), match.end(), []))
    if len(stack) > 1:
        raise ValueError("its brackets do not match")
    return stack[0].children


def _gradle_blocks(nodes: list[_Node], text: str, inside: tuple[str, ...]) -> list[_Block]:
    blocks = []
    for statement in _statements(nodes, text):
        last = statement[-1]
        if re.match(_GRADLE_TEST, "".join(map(_spelling, statement))):
            blocks.append(_Block(inside, statement))
        elif last.text == "{":
            name = text[statement[0].start : last.start].strip()
            blocks.extend(_gradle_blocks(last.children, text, (*inside, name)))
    return blocks


def _statements(nodes: list[_Node], text: str) -> list[list[_Node]]:
    statements: list[list[_Node]] = []
    end = None
    for node in nodes:
        if end is None or ("\n" in text[end : node.start] and node.text not in ("{", ".")):
            statements.append([])
        statements[-1].append(node)
        end = node.end
    return statements


def _vite_config(nodes: list[_Node]) -> _Node | None:
    """The outermost object with a `test` member, or else the one that is plainly exported."""
    exported = None
    level = [nodes]
    while level:
        deeper = []
        for siblings in level:
            for index, node in enumerate(siblings):
                if node.text == "{" and _test_members(node):
                    return node
                if index and siblings[index - 1].text in ("default", "defineConfig"):
                    exported = exported or _object_in(node)
                if node.text != "[":  # a plugin's rule may have a `test` too
                    deeper.append(node.children)
        level = deeper
    return exported


def _object_in(node: _Node) -> _Node | None:
    """The object of `{ }`, `({ })` or `(() => ({ }))`."""
    if node.text == "{":
        return node
    if node.text != "(" or not node.children:
        return None
    if len(node.children) == 1 or node.children[-1].text == "(":
        return _object_in(node.children[-1])
    return None


def _test_members(config: _Node | None) -> list[_Block]:
    if config is None:
        return []
    blocks = []
    for member in _between_commas(config.children):
        is_pair = len(member) > 2 and member[1].text == ":"
        if is_pair and member[0].text.strip("\"'") == "test":
            blocks.append(_Block((), member))
    return blocks


def _between_commas(nodes: list[_Node]) -> list[list[_Node]]:
    items: list[list[_Node]] = [[]]
    for node in nodes:
        if node.text == ",":
            items.append([])
        elif node.text != ";":
            items[-1].append(node)
    return [item for item in items if item]


def _meanings(blocks: list[_Block]) -> list[tuple[tuple[str, ...], str]]:
    return sorted((block.inside, _item_spelling(block.nodes)) for block in blocks)


def _item_spelling(nodes: list[_Node]) -> str:
    words = list(map(_spelling, nodes))
    if words[1:2] == [":"]:
        words[0] = words[0].strip('"')
    return " ".join(words)


def _spelling(node: _Node) -> str:
    """The same for code that differs only in layout, quotes and the order of an object's keys."""
    if node.text in _CLOSERS:
        items = list(map(_item_spelling, _between_commas(node.children)))
        if node.text == "{":
            items.sort()
        return node.text + ",".join(items) + _CLOSERS[node.text]
    if node.text[0] == "'":
        return f'"{node.text[1:-1]}"'
    return node.text
