"""The process that runs JavaScript regexes.

regress cannot be interrupted, so it runs where it can be killed. This file is started as a script,
with the folder that holds regress as its argument. A request is one JSON line and then the text.
An answer is one JSON line.
"""

import json
import signal
import sys


def serve() -> None:
    sys.path.append(sys.argv[1])
    from regress import Regex, RegressError

    print("ready", flush=True)
    while header := sys.stdin.buffer.readline():
        pattern, flags, size, seconds = json.loads(header)
        text = sys.stdin.buffer.read(size).decode("utf-8", "replace")
        if sys.platform != "win32":
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(seconds)  # ends this process, even if its parent is gone
        try:
            match = Regex(pattern, flags).find(text)
            answer = {"start": match.range().start if match else None}
        except RegressError as error:
            answer = {"error": str(error)}
        if sys.platform != "win32":
            signal.alarm(0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve()
