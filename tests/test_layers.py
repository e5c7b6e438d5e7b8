"""What may import what: in the source, and in a running process."""

import ast
import graphlib
import re

import pytest

from tests.support import CHECKOUT, GOOD, loaded_by

PACKAGE = CHECKOUT / "gate_check"
# Lowest first. A module may import from its own package, and from those before it.
LAYERS = [
    "base",
    "runners",
    "system",
    "storage",
    "hosts",
    "agents",
    "ledger",
    "inputs",
    "evidence",
    "contract",
    "coordination",
    "tree",
    "status",
    "checks",
    "proof",
    "lint",
    "review",
    "tasks",
    "finishing",
    "ci",
    "render",
    "hooks",
    "loop",
    "install",
    "cli",
]
ONLY_USER = {"click": "cli", "markdown_it": "ledger"}
RUNS_CHECKS = {"gate_check.system.processes", "gate_check.checks.execute"}


def source_files():
    """The file of each module, by the module's full name."""
    files = {}
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = path.relative_to(CHECKOUT).with_suffix("").parts
        files[".".join(parts).removesuffix(".__init__")] = path
    return files


MODULES = source_files()


def is_only_for_type_checking(statement):
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING"


def imports_of(module, *, at_run_time=False):
    """The modules that a module imports, at its top or inside a function."""
    tree = ast.parse(MODULES[module].read_bytes())
    if at_run_time:
        tree.body = [node for node in tree.body if not is_only_for_type_checking(node)]
    imported = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                if submodule in MODULES:
                    imported.add(submodule)
                else:
                    imported.add(node.module)
    return sorted(imported)


def layer_of(module):
    if module == "gate_check":
        return "__init__"
    return module.split(".")[1]


def test_every_package_is_a_layer():
    packages = {layer_of(module) for module, path in MODULES.items() if path.parent != PACKAGE}
    assert packages == set(LAYERS)


def test_no_module_is_outside_the_packages():
    assert {path.name for path in PACKAGE.glob("*.py")} == {"__init__.py", "__main__.py"}


def test_imports_point_down():
    order = ["__init__", *LAYERS, "__main__"]
    for module in MODULES:
        allowed = order[: order.index(layer_of(module)) + 1]
        for imported in imports_of(module):
            if imported in MODULES:
                assert layer_of(imported) in allowed, f"{module} imports {imported}"


def test_a_library_is_imported_only_by_the_package_that_wraps_it():
    for module in MODULES:
        for imported in imports_of(module):
            library = imported.partition(".")[0]
            if library in ONLY_USER:
                assert layer_of(module) == ONLY_USER[library], f"{module} imports {imported}"


def test_imports_form_no_cycle():
    graph = {}
    for module in MODULES:
        graph[module] = imports_of(module, at_run_time=True)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


@pytest.mark.parametrize(
    "command",
    [
        "--status",
        "lint",
        "tree",
        "next",
        "report",
        "show G1",
        "log",
        "hook stop",
        "hook prompt",
        "hook pre-commit",
    ],
)
def test_reading_never_imports_the_code_that_runs_checks(repo, command):
    repo.ledger(GOOD)
    assert loaded_by(repo, "--approve") >= RUNS_CHECKS
    assert not RUNS_CHECKS & loaded_by(repo, command)


@pytest.mark.parametrize("event", ["stop", "prompt"])
def test_with_no_ledger_a_hook_imports_nothing_heavy(repo, event):
    modules = loaded_by(repo, f"hook {event}")
    assert "gate_check.cli.hook" in modules
    assert not {"click", "markdown_it", "subprocess", "dataclasses"} & modules


@pytest.mark.parametrize("command", ["--reverify", "--status --json", "hook stop"])
def test_the_commonest_calls_import_nothing_heavy(repo, command):
    repo.ledger(GOOD)
    repo.pass_all()
    assert not {"click", "markdown_it", "dataclasses"} & loaded_by(repo, command)


def test_no_test_module_imports_another():
    for path in (CHECKOUT / "tests").rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        assert not re.search(r"^from tests[.\w]*\.test_", text, re.MULTILINE), path
