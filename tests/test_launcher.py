"""How scripts/gate-check finds its libraries. A script stands in for uv, so nothing is fetched."""

import os
import shutil
import sys
import zlib
from importlib.machinery import EXTENSION_SUFFIXES

import pytest

from gate_check import __version__
from tests.support import CHECKOUT, COVERAGE_VARIABLE, posix_only

pytestmark = posix_only

ONE_LINE = '[project]\ndependencies = ["click>=8", "absent-library>=1"]\n'
SEVERAL_LINES = """\
[project]
dependencies = [
    "click>=8",  # not "argparse"
    'absent-library>=1',
]
"""
ALREADY_INSTALLED = '[project]\ndependencies = [\n    "click>=8,<99",\n]\n'
FAKE_UV = """\
#!/bin/sh
# Called as: uv pip install --quiet --target FOLDER REQUIREMENT... --python ...
echo "$@" >>"$HOME/uv-calls"
mkdir "$5"
"""
PARSED_REQUIREMENTS = "gate_check/__pycache__/requirements.cache"


@pytest.fixture
def clone(folder):
    """A copy of the launcher and the package, which still needs a pyproject.toml."""
    for name in ("gate_check", "scripts"):
        ignore = shutil.ignore_patterns("requirements.cache")
        shutil.copytree(CHECKOUT / name, folder.root / name, ignore=ignore)
    folder.write("../bin/uv", FAKE_UV).chmod(0o755)
    folder.env["PATH"] = f"{folder.base}/bin{os.pathsep}{folder.env['PATH']}"
    folder.env["PYTHONPATH"] = ""
    folder.env["GATE_CHECK_CACHE_DIR"] = str(folder.home / "cache")
    return folder


def launch(clone):
    return clone.call([sys.executable, "scripts/gate-check", "--version"])


def uv_calls(clone):
    if not clone.exists("../home/uv-calls"):
        return []
    return clone.read("../home/uv-calls").splitlines()


def imports_tomllib(clone):
    command = [sys.executable, "-X", "importtime", "scripts/gate-check", "--version"]
    return "tomllib" in clone.call(command, env={COVERAGE_VARIABLE: ""}).exits(0).err


def test_dependencies_on_several_lines_are_installed(clone):
    clone.write("pyproject.toml", SEVERAL_LINES)
    assert __version__ in launch(clone).exits(0).out
    (call,) = uv_calls(clone)
    assert "/libraries click>=8 absent-library>=1 --python" in call


def test_only_a_change_of_dependencies_installs_again(clone):
    clone.write("pyproject.toml", ONE_LINE)
    launch(clone).exits(0)
    clone.write("pyproject.toml", SEVERAL_LINES + "[tool.other]\n")
    launch(clone).exits(0)
    assert len(uv_calls(clone)) == 1
    clone.edit("library>=1", "library>=2", "pyproject.toml")
    launch(clone).exits(0)
    assert "absent-library>=2" in uv_calls(clone)[1]


def test_the_folder_that_an_earlier_release_installed_is_used(clone):
    key = (["click>=8", "absent-library>=1"], sys.platform, EXTENSION_SUFFIXES)
    tag = zlib.crc32(repr(key).encode())
    (clone.home / f"cache/libraries-{tag:08x}").mkdir(parents=True)
    clone.write("pyproject.toml", SEVERAL_LINES)
    launch(clone).exits(0)
    assert uv_calls(clone) == []


def test_with_the_libraries_installed_nothing_is_written_to_the_home(clone):
    clone.write("pyproject.toml", ALREADY_INSTALLED)
    launch(clone).exits(0)
    assert not list(clone.home.iterdir())


@pytest.mark.parametrize("requirement", ["click>=99", "click>=1,<2"], ids=["too-old", "too-new"])
def test_an_installed_library_of_the_wrong_version_is_not_used(clone, requirement):
    clone.write("pyproject.toml", f'[project]\ndependencies = ["{requirement}"]\n')
    launch(clone).exits(0)
    assert len(uv_calls(clone)) == 1


@pytest.mark.parametrize("text", [ONE_LINE, ALREADY_INSTALLED], ids=["cached", "installed"])
def test_an_unchanged_pyproject_is_parsed_once(clone, text):
    clone.write("pyproject.toml", text)
    assert imports_tomllib(clone)
    assert not imports_tomllib(clone)


def test_a_cache_that_is_cut_short_is_not_believed(clone):
    clone.write("pyproject.toml", ONE_LINE)
    launch(clone).exits(0)
    os.truncate(clone.root / PARSED_REQUIREMENTS, len("click>=8"))
    assert imports_tomllib(clone)
    assert len(uv_calls(clone)) == 1


def test_a_cache_that_cannot_be_written_is_done_without(clone):
    clone.write("pyproject.toml", ALREADY_INSTALLED)
    (clone.root / PARSED_REQUIREMENTS).mkdir(parents=True)
    assert launch(clone).exits(0).err == ""


def test_a_broken_pyproject_is_named(clone):
    clone.write("pyproject.toml", "[project\n")
    assert "pyproject.toml" in launch(clone).exits(2).err


def test_a_failed_installation_gives_the_cause_and_leaves_nothing(clone):
    clone.write("pyproject.toml", ONE_LINE)
    clone.append("echo no route to the index >&2; exit 1\n", "../bin/uv")
    assert "no route to the index; run it once with network" in launch(clone).exits(2).err
    assert not list((clone.home / "cache").iterdir())
