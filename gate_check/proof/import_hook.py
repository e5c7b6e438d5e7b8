"""Makes a Python that has the original installed as editable import the copy instead.

This file is copied to `sitecustomize.py`, in a folder on PYTHONPATH. So it runs in the project's
own Python, which may be old, just after the `.pth` files have been read.
"""

from __future__ import annotations

import importlib
import os
import sys

PLACES_FILE = "places"  # the original, the copy, and the scratch folder around the copy
SEEN_FILE = "seen"  # the import paths of the Pythons that this has run in


def _redirect_imports(own_folder: str) -> None:
    with open(os.path.join(own_folder, PLACES_FILE), "rb") as places:
        original, copy, scratch = os.fsdecode(places.read()).split("\0")

    def moved(path: str) -> str:
        real_path = os.path.realpath(path)
        if os.path.isabs(path) and _is_in(real_path, original) and not _is_in(real_path, scratch):
            return copy + real_path[len(original) :]
        return path

    sys.path[:] = map(moved, sys.path)
    for name, module in list(sys.modules.items()):
        mapping: dict[str, str] = {}
        if name.startswith("__editable__"):  # setuptools
            mapping = getattr(module, "MAPPING", {})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)
        elif name == "editables.redirector":  # hatchling and pdm
            mapping = module.RedirectingFinder._redirections
        for package in mapping:
            mapping[package] = moved(mapping[package])

    libraries = [path for path in sys.path if path.endswith("-packages")]
    with open(os.path.join(own_folder, SEEN_FILE), "ab") as seen:
        seen.write(b"".join(os.fsencode(path) + b"\0" for path in libraries))


def _is_in(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def _run_the_hidden_sitecustomize(own_folder: str) -> None:
    sys.path[:] = [path for path in sys.path if path != own_folder]
    this = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


if __name__ == "sitecustomize":
    _redirect_imports(os.path.dirname(__file__))
    _run_the_hidden_sitecustomize(os.path.dirname(__file__))
