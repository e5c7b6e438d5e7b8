"""`pom.xml`: how Surefire and Failsafe are configured, and the properties that they read."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

_PLUGINS = ("maven-surefire-plugin", "maven-failsafe-plugin")
_PROPERTIES = ("skipTests", "skipITs", "test", "groups", "excludedGroups", "testFailureIgnore")
_PROPERTY_PREFIXES = ("maven.test.", "surefire.", "failsafe.")
_IDENTIFYING_TAGS = ("id", "groupId", "artifactId", "version")


class _Setting(NamedTuple):
    parents: list[Element]  # from the root down
    element: Element


def splice(product_text: str | None, runner_text: str | None) -> str | None:
    product = _parse(product_text)
    new = list(_settings([product]))
    old = list(_settings([_parse(runner_text)]))
    if sorted(map(_meaning, new)) == sorted(map(_meaning, old)):
        return None

    for setting in new:
        setting.parents[-1].remove(setting.element)
    for setting in old:
        parent = product
        for step in setting.parents[1:]:
            parent = _child_like(step, parent)
        parent.append(setting.element)
    return ElementTree.tostring(product, encoding="unicode") + "\n"


def _parse(text: str | None) -> Element:
    try:
        root = ElementTree.fromstring(text or "<project/>")
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from error
    # Maven needs no namespace, and refuses the prefixes that ElementTree would write.
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    root.attrib.clear()
    return root


def _settings(parents: list[Element]) -> Iterator[_Setting]:
    for child in parents[-1]:
        if _is_setting(child, parents[-1]):
            yield _Setting(parents, child)
        else:
            yield from _settings([*parents, child])


def _is_setting(element: Element, parent: Element) -> bool:
    if parent.tag == "properties":
        if element.tag.endswith("version"):
            return False
        return element.tag in _PROPERTIES or element.tag.startswith(_PROPERTY_PREFIXES)
    if parent.tag == "plugin" and element.tag in ("configuration", "executions"):
        return _identity(parent)[1] in _PLUGINS
    return False


def _identity(element: Element) -> tuple[str, str]:
    name = ""
    if element.tag in ("plugin", "profile"):
        name = element.findtext("artifactId") or element.findtext("id") or ""
    return element.tag, name.strip()


def _child_like(model: Element, parent: Element) -> Element:
    """The child that stands where `model` did. It is made if there is none."""
    for child in parent:
        if _identity(child) == _identity(model):
            return child
    child = ElementTree.SubElement(parent, model.tag)
    child.extend([part for part in model if part.tag in _IDENTIFYING_TAGS])
    return child


def _meaning(setting: _Setting) -> str:
    place = [_identity(parent) for parent in setting.parents]
    return f"{place} {_content(setting.element)}"


def _content(element: Element) -> str:
    text = " ".join((element.text or "").split())
    children = " ".join(sorted(map(_content, element)))
    return f"<{element.tag} {sorted(element.attrib.items())}>{text}{children}</>"
