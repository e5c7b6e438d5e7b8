"""What a worker's error means: the worker failed, a person must act, or waiting may mend it.

Hosts pass on the words of whichever provider they use, so one table serves them all.
"""

import re
from typing import NamedTuple

from gate_check.base.text import one_line, shorten
from gate_check.hosts.protocol import Answer


class _PermanentError(NamedTuple):
    cause: str  # follows the host's name
    remedy: str
    signs: tuple[str, ...]  # regular expressions, in any case


_LONGEST_ERROR = 4000
_CONTEXT_OVERFLOW = (
    r"(prompt|input) [ia]s too (long|large)",
    r"context[ _](window|length|overflow|limit)",
    r"token count.{0,30} exceeds",
)
# Such a limit lifts within the loop's own waits, though its words may speak of quotas and billing.
_BRIEF_LIMIT = (
    r"per[ _-]?min",
    r"(retry|try again) in [\d.]+ ?(ms|s|seconds?)\b",
    r"not your usage limit",
)
# The first match decides. A login is last, since other errors mention keys and status 403 too.
_PERMANENT_ERRORS = (
    _PermanentError(
        "has no credit",
        "add credit, or choose another backend",
        (
            r"credit balance",
            r"insufficient[ _](quota|credit|balance|funds)",
            r"(out of|no) credits",
            r"credits are depleted",
            r"billing",
            r"payment required",
            r"(?<![\w-])402(?![\w-])",
        ),
    ),
    _PermanentError(
        "has reached its usage limit",
        "wait until it is reset, or choose another backend",
        (
            r"usage[ _]limit",
            r"hit your .{0,20}limit",
            r"(daily|weekly|monthly|session|hour|spend(ing)?) (limit|quota)",
            r"quota[ _]exceeded",
            r"exceeded your .{0,20}quota",
        ),
    ),
    _PermanentError(
        "cannot use its model",
        "name another in its settings, or in --backend-config",
        (
            r"issue with the selected model",
            r"(unknown|invalid|unsupported) model",
            r"model[ _]?not[ _]?found",
            r"\bmodels?\b.{0,100}(not found|does not exist|not supported)",
        ),
    ),
    _PermanentError(
        "is not logged in",
        "log in",
        (
            r"not logged in",
            r"/login",
            r"(log|sign) ?in again",
            r"api[ _-]key",
            r"unauthori[sz]ed",
            r"authenticat",
            r"(?<![\w-])40[13](?![\w-])",
            r"missing environment variable",
        ),
    ),
)


def classify(host: str, answer: Answer) -> Answer:
    """Keep an answer's error as an outage only if waiting may mend it."""
    if not answer.outage:
        return answer
    error = answer.outage[:_LONGEST_ERROR]
    words = _excerpt(error)
    if _shows(error, _CONTEXT_OVERFLOW):
        return answer._replace(outage=None, failure=f"its context overflowed: {words}")
    if not _shows(error, _BRIEF_LIMIT):
        for permanent in _PERMANENT_ERRORS:
            if _shows(error, permanent.signs):
                refusal = f"{host} {permanent.cause} ({words}); {permanent.remedy}"
                return answer._replace(outage=None, refusal=refusal)
    return answer._replace(outage=words)


def without_events(host: str, code: int, out: str, err: str) -> Answer:
    """The answer of a worker that failed and printed no JSON. It is never an outage."""
    # Only the start is read, since the rest may be a page of help that names keys and models.
    complaint = _excerpt(err or out)
    answer = classify(host, Answer(out, outage=complaint))
    if answer.refusal or answer.failure:
        return answer
    return Answer(out, refusal=f"{host} did not start work (exit {code}: {complaint})")


def _excerpt(text: str) -> str:
    """A host's own words, cut to fit in one of our messages."""
    return shorten(one_line(text), 300)


def _shows(error: str, signs: tuple[str, ...]) -> bool:
    return any(re.search(sign, error, re.IGNORECASE) for sign in signs)
