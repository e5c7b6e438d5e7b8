import ast
import sys

import pytest

from tests.support import CHECKOUT, GOOD

LAYERS = [
    "base",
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
    "tasks",
    "render",
    "hooks",
    "loop",
    "install",
    "cli",
    "__main__",
]
ONLY_USER = {"click": "cli", "markdown_it": "ledger"}
RUNS_CHECKS = {"gate_check.system.processes", "gate_check.checks.execute"}


def rank(module):
    package = [*module.split("."), ""][1]
    return LAYERS.index(package) if package in LAYERS else -1


def test_imports_point_down():
    for path in (CHECKOUT / "gate_check").rglob("*.py"):
        module = ".".join(path.relative_to(CHECKOUT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (
                (prefix + alias.name for alias in node.names)
                if isinstance(node, ast.Import | ast.ImportFrom)
                else ()
            ):
                top = name.partition(".")[0]
                assert top != "gate_check" or rank(name) <= rank(module), f"{module} imports {name}"
                assert top not in ONLY_USER or module.split(".")[1] == ONLY_USER[top], (
                    f"{module} imports {name}"
                )


def imported_by(sandbox, command):
    code = "import sys; from gate_check.__main__ import main; main(); print('\\n', *sys.modules, file=sys.stderr)"
    return set(
        sandbox.call([sys.executable, "-c", code, *command.split()], stdin=b"{}")
        .err.splitlines()[-1]
        .split()
    )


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
        "hook pre-commit",
    ],
)
def test_reading_never_imports_the_code_that_runs_checks(repo, command):
    repo.ledger(GOOD)
    assert imported_by(repo, "--approve") >= RUNS_CHECKS
    assert not RUNS_CHECKS & imported_by(repo, command)


def test_with_no_ledger_the_stop_hook_imports_nothing_heavy(repo):
    modules = imported_by(repo, "hook stop")
    assert "gate_check.cli.hook" in modules
    assert not {"click", "markdown_it", "subprocess", "dataclasses"} & modules
