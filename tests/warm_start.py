"""Starts gate-check by forking a process that has already imported it. Linux only.

Importing and compiling regexes take most of a short call's time. The child is still a process of
its own, with its own folder, environment and pipes. Set GATE_CHECK_TEST_COLD=1 to start Python
afresh for every call.
"""

import gc
import importlib
import json
import os
import pickle
import pkgutil
import re
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time

IS_ON = sys.platform == "linux" and not os.environ.get("GATE_CHECK_TEST_COLD")
# Under `scripts/test --coverage`, each Python process that has this variable measures itself.
COVERAGE_VARIABLE = "COVERAGE_PROCESS_CONFIG"
_READ_AS_PYTHON_STARTS = ("PYTHON", "LANG", "LC_", "TZ")
_LARGEST_REQUEST = 1 << 16
_LARGEST_INPUT = 1 << 15  # it fits in a pipe, so writing it never waits


class Server:
    """It serves the calls whose environment would start Python just as its own did."""

    def __init__(self, env):
        self._start_variables = _start_variables(env)
        self._in_use = threading.Lock()
        self._socket, its_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with its_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(its_end.fileno())],
                env=self._start_variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,  # so Python sets its streams up for pipes
                stderr=subprocess.PIPE,
                pass_fds=[its_end.fileno()],
            )

    def run(self, arguments, cwd, env, stdin, timeout):
        """A `CompletedProcess`, or None if the call needs a fresh Python."""
        request = json.dumps({"arguments": arguments, "cwd": str(cwd), "env": env}).encode()
        if len(request) > _LARGEST_REQUEST or len(stdin) > _LARGEST_INPUT:
            return None
        if _start_variables(env) != self._start_variables:
            return None
        if not self._in_use.acquire(blocking=False):
            return None
        try:
            return self._run(request, arguments, stdin, timeout)
        finally:
            self._in_use.release()

    def _run(self, request, arguments, stdin, timeout):
        in_read, in_write = os.pipe()
        out_read, out_write = os.pipe()
        err_read, err_write = os.pipe()
        os.write(in_write, stdin)
        socket.send_fds(self._socket, [request], [in_read, out_write, err_write])
        for descriptor in (in_read, in_write, out_write, err_write):
            os.close(descriptor)
        pid = int(self._socket.recv(32))
        try:
            out, err = _read_to_the_end([out_read, err_read], timeout)
        except BaseException:
            os.kill(pid, signal.SIGKILL)
            raise
        finally:
            os.close(out_read)
            os.close(err_read)
            code = int(self._socket.recv(32))
        return subprocess.CompletedProcess(arguments, code, out, err)


def _start_variables(env):
    variables = {name: env[name] for name in env if name.startswith(_READ_AS_PYTHON_STARTS)}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # nothing is left to compile
    return variables


def _read_to_the_end(pipes, timeout):
    deadline = time.monotonic() + timeout
    outputs = {pipe: bytearray() for pipe in pipes}
    with selectors.DefaultSelector() as selector:
        for pipe in pipes:
            selector.register(pipe, selectors.EVENT_READ)
        while selector.get_map():
            ready = selector.select(deadline - time.monotonic())
            assert ready, f"gate-check ran for over {timeout} s"
            for key, _ in ready:
                data = os.read(key.fd, 1 << 16)
                outputs[key.fd] += data
                if not data:
                    selector.unregister(key.fd)
    return [bytes(output) for output in outputs.values()]


class _RegexCache:
    """The server compiles each regex that a second child needs, so later ones inherit it."""

    def __init__(self, report):
        self._seen = set()
        self._report = report  # a file, in which each child lists what it compiled

    def report_at_exit(self):
        """For the child, which ends with `os._exit`."""
        inherited = set(re._cache)
        exit_now = os._exit

        def report_and_exit(code):
            pickle.dump(set(re._cache) - inherited, self._report)
            exit_now(code)

        os._exit = report_and_exit

    def learn(self):
        self._report.seek(0)
        try:
            compiled = pickle.load(self._report)
        except (EOFError, pickle.UnpicklingError):
            compiled = set()  # it was killed
        self._report.seek(0)
        self._report.truncate()
        for _, pattern, flags in compiled & self._seen:
            re.compile(pattern, flags)
        self._seen |= compiled


def _become_gate_check(request, streams):
    from gate_check import __main__

    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.argv[:] = [__main__.__file__, *request["arguments"]]
    if COVERAGE_VARIABLE in os.environ:
        import coverage

        coverage.process_startup()
    __main__.run()


def _serve(connection, regexes):
    import gate_check

    for module in pkgutil.walk_packages(gate_check.__path__, "gate_check."):
        if not module.name.endswith(("regex_child", "import_hook")):  # these are scripts
            importlib.import_module(module.name)
    gc.freeze()
    while True:
        request, streams, _, _ = socket.recv_fds(connection, _LARGEST_REQUEST, 3)
        if not request:
            return
        pid = os.fork()
        if pid == 0:
            connection.close()
            regexes.report_at_exit()
            _become_gate_check(json.loads(request), streams)
        for descriptor in streams:
            os.close(descriptor)
        connection.send(b"%d" % pid)
        _, status = os.waitpid(pid, 0)
        connection.send(b"%d" % os.waitstatus_to_exitcode(status))
        regexes.learn()


if __name__ == "__main__":
    with tempfile.TemporaryFile(buffering=0) as regex_report:
        _serve(socket.socket(fileno=int(sys.argv[1])), _RegexCache(regex_report))
