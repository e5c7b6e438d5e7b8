"""Errors for the scripted model to send.

A model wrote them from memory of what each provider sends. None was taken from a real service.
"""

NAMES = ("other-error", "no-credit", "usage-limit", "bad-model", "bad-key", "overflow")


def _anthropic(status, kind, message):
    return {"status": status, "error": {"type": kind, "message": message}}


def _openai(status, code, message):
    return {"status": status, "error": {"type": code, "code": code, "message": message}}


def _google(status, name, message):
    return {"status": status, "error": {"code": status, "status": name, "message": message}}


ANTHROPIC = {
    "no-credit": _anthropic(
        400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."
    ),
    "usage-limit": _anthropic(
        400,
        "invalid_request_error",
        "You have reached your specified API usage limits. You will regain access on 2027-01-01.",
    ),
    "bad-model": _anthropic(404, "not_found_error", "model: mock-model"),
    "bad-key": _anthropic(401, "authentication_error", "invalid x-api-key"),
    "overflow": _anthropic(
        400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"
    ),
}
OPENAI = {
    "no-credit": _openai(
        429,
        "insufficient_quota",
        "You exceeded your current quota, please check your plan and billing details.",
    ),
    "usage-limit": _openai(429, "usage_limit_reached", "The usage limit has been reached"),
    "bad-model": _openai(
        404,
        "model_not_found",
        "The model `mock-model` does not exist or you do not have access to it.",
    ),
    "bad-key": _openai(401, "invalid_api_key", "Incorrect API key provided."),
    "overflow": _openai(
        400,
        "context_length_exceeded",
        "Your input exceeds the context window of this model. Please adjust your input.",
    ),
}
GOOGLE = {
    "no-credit": _google(403, "PERMISSION_DENIED", "This API method requires billing."),
    "usage-limit": _google(429, "RESOURCE_EXHAUSTED", "You have exhausted your daily quota."),
    "bad-model": _google(404, "NOT_FOUND", "models/mock-model is not found."),
    "bad-key": _google(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
    "overflow": _google(
        400,
        "INVALID_ARGUMENT",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    ),
}
# Gemini retries a 429 for minutes, unless this says that the limit is a day's.
GOOGLE["usage-limit"]["error"]["details"] = [
    {
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
    }
]


def step(host, name):
    """A step that answers this request, and every later one, with an error."""
    if name == "other-error":
        return {"status": 400, "repeat": True}
    errors = {"claude": ANTHROPIC, "gemini": GOOGLE}.get(host, OPENAI)
    return errors[name] | {"repeat": True}
