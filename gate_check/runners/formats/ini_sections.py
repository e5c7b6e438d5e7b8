"""`setup.cfg` and `tox.ini`: pytest's section, and the commands of tox's test environments."""

import configparser
import io

from gate_check.runners.formats import task_names

_PYTEST_SECTIONS = ("pytest", "tool:pytest")
_TOX_KEYS = ("commands", "setenv", "set_env", "changedir", "ignore_errors", "ignore_outcome")


def splice(product_text: str | None, runner_text: str | None) -> str | None:
    product = _parse(product_text)
    runner = _parse(runner_text)
    before = _meaning(product)

    for section in _PYTEST_SECTIONS:
        product.remove_section(section)
        if runner.has_section(section):
            product[section] = runner[section]

    # An environment that is new runs nothing that was agreed.
    known = runner
    if runner_text is None:
        known = product
    for section in known.sections():
        if section.startswith("testenv") and not task_names.builds_or_lints(section):
            _take_commands(product, runner, section)

    if _meaning(product) == before:
        return None
    text = io.StringIO()
    product.write(text)
    return text.getvalue()


class _Parser(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def _parse(text: str | None) -> _Parser:
    # No section has an empty name, so `[DEFAULT]` is kept as it is.
    parser = _Parser(strict=False, default_section="")
    try:
        parser.read_string(text or "")
    except configparser.Error as error:
        raise ValueError("it is not a valid INI file") from error
    return parser


def _take_commands(product: _Parser, runner: _Parser, section: str) -> None:
    for key in _TOX_KEYS:
        if runner.has_option(section, key):
            product.read_dict({section: {key: runner[section][key]}})
        elif product.has_section(section):
            product.remove_option(section, key)


def _meaning(parser: _Parser) -> dict[str, dict[str, list[str]]]:
    meaning = {}
    for section in parser.sections():
        meaning[section] = {key: value.split() for key, value in parser.items(section)}
    return meaning
