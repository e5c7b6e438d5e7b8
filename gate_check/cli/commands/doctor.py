"""`gate-check doctor`."""

from gate_check.base.text import plural
from gate_check.cli import options, output
from gate_check.install import doctor
from gate_check.ledger import discovery
from gate_check.loop import backends

_STYLES = {"ok": "green", "note": "dim", "problem": "red"}


@options.command("doctor")
@options.backends
@options.root
@options.as_json
def command(root: str | None, as_json: bool, **backend_options: str | None) -> int:
    """Try git, the shell, each installed hook and the backends.

    Exits 1, with a remedy, if anything is wrong. A backend is required only if it is named.
    """
    folder = discovery.find_root(root)
    findings = list(doctor.examine(folder))
    chosen = backends.configure(**backend_options) if any(backend_options.values()) else None
    for backend in (
        dict.fromkeys(chosen.values()) if chosen else map(backends.Backend, backends.HOSTS)
    ):
        fault = backends.probe(backend, folder)
        level = "ok" if not fault else "problem" if chosen else "note"
        findings.append(
            doctor.Finding(
                f"backend {backend.kind}", level, fault or "starts (its login was not tried)"
            )
        )
    problems = sum(finding.level == "problem" for finding in findings)
    if as_json:
        output.print_json(
            {"ok": not problems, "findings": [finding._asdict() for finding in findings]}
        )
    else:
        for subject, level, message in findings:
            output.say(output.Styled(f"{level.upper():8}", _STYLES[level]), f"{subject}: {message}")
        output.say(plural(problems, "problem") if problems else "No problems.")
    return 1 if problems else 0
