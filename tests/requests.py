"""Ledgers that hold a request."""

from tests.support import gate

THREE_PARTS = ("Write a.txt.", "Write b.txt.", "I lost a file to this yesterday.")


def request_block(*texts):
    """A `REQUEST:` block whose requirements are R1, R2 and so on."""
    lines = [f"R{number}: {text}" for number, text in enumerate(texts, 1)]
    return "\n".join(["REQUEST:", "", "```text", *lines, "```"])


def file_gate(gate_id, name, covers=None):
    """A gate that fails until the file is written."""
    return gate(gate_id, f"test -f {name}", title=f"{name} is written", COVERS=covers)
