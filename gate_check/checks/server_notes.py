"""What the user is told about the processes that checks left running."""

from collections.abc import Sequence

from gate_check.base.text import join_limited
from gate_check.checks.left_running import LeftProcess, Tracker
from gate_check.ledger.model import Ledger, stem
from gate_check.system import process_table
from gate_check.system.process_table import Process


def still_running(gate_id: str, processes: list[Process]) -> str:
    return (
        f"{gate_id} left {_names(processes)} running, and `--reverify` starts it again; "
        f"to end it now: kill {_pids(processes)}"
    )


def after_run(tracker: Tracker, ledgers: Sequence[Ledger], run_ids: set[str]) -> list[str]:
    """What a run has ended or spared. `run_ids` are the gates that it ran."""
    notes = []
    for gate_id, processes in _by_gate(tracker.ended, ledgers).items():
        if gate_id in run_ids:
            notes.append(f"{_ended(gate_id, processes)}, to run that gate again")
        else:
            notes.append(
                f"{_ended(gate_id, processes)}, as it may have served old code; "
                "a gate that needs it must run together with the gate that starts it"
            )
    return notes + _spared(tracker.spared, ledgers)


def after_proof(
    ended: list[LeftProcess], spared: list[LeftProcess], ledgers: Sequence[Ledger]
) -> list[str]:
    notes = []
    for gate_id, processes in _by_gate(ended, ledgers).items():
        notes.append(f"{_ended(gate_id, processes)}; a run with `--reverify` starts it again")
    return notes + _spared(spared, ledgers)


def after_close(left_running: list[LeftProcess], ledgers: Sequence[Ledger]) -> list[str]:
    notes = []
    for gate_id, processes in _by_gate(left_running, ledgers).items():
        notes.append(
            f"{gate_id} left {_names(processes)} running; to end it: kill {_pids(processes)}"
        )
    return notes


def _ended(gate_id: str, processes: list[Process]) -> str:
    return f"ended what {gate_id} had left running ({_names(processes)}; pid {_pids(processes)})"


def _spared(spared: list[LeftProcess], ledgers: Sequence[Ledger]) -> list[str]:
    alive = [left for left in spared if process_table.is_alive(left.process)]
    notes = []
    for gate_id, processes in _by_gate(alive, ledgers).items():
        notes.append(
            f"did not end what {gate_id} had left running ({_names(processes)}), as someone may "
            "be working in its terminal. It may serve old code; "
            f"to end it: kill {_pids(processes)}"
        )
    return notes


def _by_gate(
    left_running: list[LeftProcess], ledgers: Sequence[Ledger]
) -> dict[str, list[Process]]:
    """The processes by qualified gate id. `ledgers` supply the names that this call uses."""
    name_by_path = {ledger.path: ledger.name for ledger in ledgers}
    processes_by_id: dict[str, list[Process]] = {}
    for process, origin, _call in left_running:
        ledger_name = name_by_path.get(origin.ledger, stem(origin.ledger))
        processes_by_id.setdefault(f"{ledger_name}:{origin.gate}", []).append(process)
    return processes_by_id


def _names(processes: list[Process]) -> str:
    return join_limited(dict.fromkeys(process.name for process in processes))


def _pids(processes: list[Process]) -> str:
    return " ".join(dict.fromkeys(str(process.pid) for process in processes))
