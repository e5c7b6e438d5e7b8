"""`gate-check doctor`."""

from gate_check.base.text import plural
from gate_check.cli import options, output
from gate_check.install import doctor
from gate_check.install.findings import Level
from gate_check.ledger import discovery

_STYLES = {Level.OK: "green", Level.NOTE: "dim", Level.PROBLEM: "red"}


@options.command("doctor")
@options.backends
@options.root
@options.as_json
def command(
    backend: str | None,
    backend_command: str | None,
    backend_config: str | None,
    root: str | None,
    as_json: bool,
) -> int:
    """Try git, the shell, each installed hook and the backends.

    Exits 1, with a remedy, if anything is wrong. A backend is required only if it is named.
    """
    folder = discovery.find_root(root)
    findings = doctor.examine(folder)
    findings += doctor.examine_backends(folder, backend, backend_command, backend_config)
    problems = sum(finding.level is Level.PROBLEM for finding in findings)
    if as_json:
        listed = [finding._asdict() for finding in findings]
        output.print_json({"ok": not problems, "findings": listed})
    else:
        for finding in findings:
            label = output.Styled(f"{finding.level.upper():8}", _STYLES[finding.level])
            output.say(label, f"{finding.subject}: {finding.message}")
        if problems:
            output.say(plural(problems, "problem"))
        else:
            output.say("No problems.")
    return 1 if problems else 0
