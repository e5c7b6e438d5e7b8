"""Files that hold both the product's settings and the test runner's, such as `package.json`."""

import codecs
import importlib
from collections.abc import Callable

from gate_check.base.errors import GateCheckError

# Takes the product's text and the runner's, either of which may be absent. Gives the spliced text,
# or None if their runner's parts mean the same. Raises ValueError if it cannot tell.
Splicer = Callable[[str | None, str | None], str | None]

# The module in `formats/`, and the function, for each file. The parsers are slow to import.
_SPLICERS = {
    "package.json": ("package_json", "splice"),
    ".npmrc": ("node_settings", "splice_npmrc"),
    "pnpm-workspace.yaml": ("node_settings", "splice_pnpm_workspace"),
    "pyproject.toml": ("toml_tables", "splice_pyproject"),
    "Cargo.toml": ("toml_tables", "splice_cargo"),
    "bunfig.toml": ("toml_tables", "splice_bunfig"),
    "setup.cfg": ("ini_sections", "splice"),
    "tox.ini": ("ini_sections", "splice"),
    "Makefile": ("recipes", "splice_makefile"),
    "makefile": ("recipes", "splice_makefile"),
    "GNUmakefile": ("recipes", "splice_makefile"),
    "justfile": ("recipes", "splice_justfile"),
    "Justfile": ("recipes", "splice_justfile"),
    ".justfile": ("recipes", "splice_justfile"),
    "pom.xml": ("pom", "splice"),
    "build.gradle": ("code_blocks", "splice_gradle"),
    "build.gradle.kts": ("code_blocks", "splice_gradle"),
    "vite.config.js": ("code_blocks", "splice_vite"),
    "vite.config.mjs": ("code_blocks", "splice_vite"),
    "vite.config.cjs": ("code_blocks", "splice_vite"),
    "vite.config.ts": ("code_blocks", "splice_vite"),
    "vite.config.mts": ("code_blocks", "splice_vite"),
    "vite.config.cts": ("code_blocks", "splice_vite"),
}


class CannotSplitError(GateCheckError):
    """The runner's part of a file cannot be told from the product's."""


def is_shared(name: str) -> bool:
    return name.rpartition("/")[2] in _SPLICERS


def with_runner_part(name: str, product: bytes | None, runner: bytes | None) -> bytes | None:
    """The file with the product's part of `product`, and the runner's part of `runner`.

    None is a file that is absent. If the two runner's parts mean the same, this is `product`.
    """
    if product == runner:
        return product
    module, function = _SPLICERS[name.rpartition("/")[2]]
    formats = importlib.import_module(f"gate_check.runners.formats.{module}")
    splice: Splicer = getattr(formats, function)
    try:
        product_text = _decoded(product)
        runner_text = _decoded(runner)
        if product_text == runner_text:
            return product
        spliced = splice(product_text, runner_text)
        if spliced is None:
            return product
        return spliced.encode("utf-8", "surrogateescape")
    except (ValueError, RecursionError) as error:
        message = f"cannot tell the test runner's settings from the rest ({error}); compare by hand"
        raise CannotSplitError(message, name) from error


def tasks_in(name: str, data: bytes | None) -> dict[str, list[str]]:
    """The lines of each npm script, or make or just recipe. Empty for any other file."""
    module, function = _SPLICERS[name.rpartition("/")[2]]
    try:
        text = _decoded(data)
        if module == "package_json":
            from gate_check.runners.formats import package_json

            return package_json.tasks(text)
        if module == "recipes":
            from gate_check.runners.formats import recipes

            return recipes.tasks(text or "", is_just=function == "splice_justfile")
    except (ValueError, RecursionError):
        pass
    return {}


def _decoded(data: bytes | None) -> str | None:
    if data is None:
        return None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16")
    else:
        text = data.decode("utf-8-sig", "surrogateescape")
    return text.replace("\r\n", "\n")
