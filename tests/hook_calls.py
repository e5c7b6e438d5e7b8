"""Calls the hooks as an agent's host does."""

import json

# What the hook says when something other than the state of the gates decided its answer.
_NOT_ABOUT_THE_GATES = ("could not check", "releasing after", "not blocking")


def stop(sandbox, session="a", *arguments, env=None, **payload):
    """The hook's answer, which is {} if it says nothing."""
    sent = {"session_id": session, "cwd": str(sandbox.root), "stop_hook_active": False, **payload}
    stdin = json.dumps(sent, ensure_ascii=False).encode()
    out = sandbox.run("hook", "stop", *arguments, stdin=stdin, env=env).exits(0).out
    if not out:
        return {}
    answer = json.loads(out)
    assert answer.keys() <= {"decision", "reason", "systemMessage"}
    assert out.count("\n") <= 1
    assert ('"decision":"block"' in out) == ("reason" in answer)
    return answer


def blocks(*arguments, **payload):
    """Whether the gates block the stop. Fails if the hook could not check them, or gave up."""
    answer = stop(*arguments, **payload)
    for text in _NOT_ABOUT_THE_GATES:
        assert text not in json.dumps(answer)
    return "decision" in answer


def prompt(sandbox, text, session="a", env=None, **payload):
    """Sends a prompt, to which the hook must say nothing."""
    sent = {"session_id": session, "cwd": str(sandbox.root), "prompt": text, **payload}
    done = sandbox.run("hook", "prompt", stdin=json.dumps(sent).encode(), env=env)
    assert done.exits(0).text == ""


def in_session(sandbox, session="a"):
    """The same project, as that session's shell sees it."""
    agent = sandbox.at(".")
    agent.env = sandbox.env | {"CLAUDE_CODE_SESSION_ID": session}
    return agent


def reminder(sandbox, source, session="a"):
    sent = {"session_id": session, "cwd": str(sandbox.root), "source": source}
    return sandbox.run("hook", "session-start", stdin=json.dumps(sent).encode()).exits(0).out
