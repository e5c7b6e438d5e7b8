"""Ledgers that hold a request."""

from tests.hook_calls import in_session, prompt
from tests.support import gate

THREE_PARTS = ("Write a.txt.", "Write b.txt.", "I lost a file to this yesterday.")
REQUEST = " ".join(THREE_PARTS)


def request_block(*texts):
    """A `REQUEST:` block whose requirements are R1, R2 and so on."""
    lines = [f"R{number}: {text}" for number, text in enumerate(texts, 1)]
    return "\n".join(["REQUEST:", "", "```text", *lines, "```"])


def file_gate(gate_id, name, covers=None):
    """A gate that fails until the file is written."""
    return gate(gate_id, f"test -f {name}", title=f"{name} is written", COVERS=covers)


def begin(sandbox, text=REQUEST):
    """The user asks, and the agent runs `init`. Returns the agent's view of the project."""
    prompt(sandbox, text)
    agent = in_session(sandbox)
    agent.run("init").exits(0)
    return agent


def write_gates(sandbox, *parts):
    """Replace the template's gates, and keep the request."""
    sandbox.write("GATES.md", sandbox.read().partition("<!--\nOne")[0] + "\n".join(parts) + "\n")


def begin_covered(sandbox):
    """A task with THREE_PARTS, whose two gates have been seen to fail."""
    agent = begin(sandbox)
    gates = (file_gate("G1", "a.txt", "R1"), file_gate("G2", "b.txt", "R2"))
    write_gates(agent, "CONTEXT: R3\n", *gates)
    agent.run("--approve").exits(1)
    return agent


def do_the_work(agent):
    agent.write("a.txt", "a\n")
    agent.write("b.txt", "b\n")
    agent.pass_all()


def asked(sandbox, *arguments):
    """The text of each requirement, by its id."""
    return {one["id"]: one["text"] for one in sandbox.status(*arguments)["requirements"]}
