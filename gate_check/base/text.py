"""Other people's text, made safe to show or store."""

import os
import re
from collections.abc import Iterable
from functools import cache

# Python calls these printable, but they draw nothing.
_BLANK_GLYPHS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0")
_ESCAPE_SEQUENCE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"

_SECRET_NAME = (
    r"(?i:token|secret|passw(?:or)?d|passphrase|credential"
    r"|(?:api|access|private|account|signing|encryption)[_-]?key)"
)
_SEPARATOR = r"[\"']?\s{0,3}[=:]\s{0,3}[\"']?"
# Alone, PWD is the working folder. `Pwd=` is a password in a connection string.
_SHORT_PASSWORD_LABEL = rf"_PWD{_SEPARATOR}|(?i:[_-]pwd=|;\s?pwd=)|\bPwd="
_SECRET_LABEL = (
    rf"{_SECRET_NAME}(?:[_-]\w{{1,20}})?{_SEPARATOR}"
    rf"|(?:{_SHORT_PASSWORD_LABEL})(?![/~]|[A-Za-z]:[\\/])"
    r"|_PASS=|--(?:password|token|secret) |(?i:\bbearer )"
    rf"|(?i:authorization{_SEPARATOR}(?:basic|token|api-?key|negotiate|ntlm) )"
    rf"|(?i:\b(?:php|j)sess(?:ion)?id)="
)
_LABELLED_SECRET = rf"(?P<label>{_SECRET_LABEL})[^\s\"',;&]{{4,}}"
# A header's cookies can hold anything, so the rest of its line goes.
_COOKIE_HEADER = r"(?P<label>(?i:cookie)[\"']?[ \t]{0,3}:[ \t]*)(?P<rest>[^\r\n]*)"
# Cookies are `name=value` pairs, which tells them from a sentence that follows "cookie:".
_COOKIE = r"[\w.%-]{1,80}=(?:\"[^\s\"]+\"|[^\s\"';]*)"
_COOKIE_LABEL = rf"(?i:cookies?){_SEPARATOR}(?:\[\s?[\"']?)?|--cookie [\"']?"
_COOKIES = rf"(?P<header>{_COOKIE_LABEL}){_COOKIE}(?:; ?{_COOKIE})*"
_PASSWORD_IN_URL = r"(?P<user>://[^\s:/@]{0,80}:)[^\s@/]+(?=@)"
_WELL_KNOWN_TOKEN = (
    r"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|npm_|hf_"
    r"|AKIA|ASIA|AIza|eyJ)[\w.-]{16,}"
)
_PRIVATE_KEY = (
    r"(?P<kept>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)"
    r"(?:(?:(?!\s*-----)[\s\S]){40,}+(?=\s*-----END)|(?:(?:\s|\\n)*+[\w+/=]{16,}+)++)"
)
_WEBHOOK = r"(?P<kept>hooks\.slack\.com/services/)[\w/]{20,}"
_OTHER_TOKEN = r"\b(?:pypi-AgE|whsec_)[\w-]{16,}|\bA[KS]IA[A-Z0-9]{16}\b"
_LABELLED_TOKEN = rf"(?P<label>{_SECRET_LABEL}|_KEY{_SEPARATOR})(?P<token>[\w.~+/=-]{{20,}})"
_ALSO_BEGIN_NAMES = ("sk-", "npm_", "hf_", "AKIA", "ASIA")
_SECRET = f"{_COOKIES}|{_LABELLED_SECRET}|{_PASSWORD_IN_URL}|{_WELL_KNOWN_TOKEN}"
_SECRET_VARIABLE = rf"{_SECRET_NAME}|(?:^|_)(?:KEY|PASS|PAT|AUTH|DSN|COOKIES?)$"
_PASSWORD_OR_FOLDER_VARIABLE = r"(?i)(?<!^)(?<!OLD)PWD$|_PW$"
_SHORTEST_SECRET = 6

_UNIX_HOME = r"(?<![\w.])/(?:home|Users)/[^/\s\"':;]+"
_WINDOWS_HOME = r"(?i:[a-z]:[\\/]+Users[\\/]+[^\\/\s\"';]+)"


def visible(text: str) -> str:
    """One line in which control and invisible characters are spelt out."""
    if text.isprintable() and _BLANK_GLYPHS.isdisjoint(text):
        return text
    pieces = []
    for character in text:
        if character.isprintable() and character not in _BLANK_GLYPHS:
            pieces.append(character)
        else:
            pieces.append(ascii(character)[1:-1])
    return "".join(pieces)


def words_of(text: str) -> str:
    """The text, whatever a formatter or an editor has done to its white space."""
    return " ".join(text.split())


def one_line(text: str) -> str:
    return visible(words_of(text))


def without_colour(text: str) -> str:
    if "\x1b" not in text:
        return text
    return re.sub(_ESCAPE_SEQUENCE, "", text)


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return text[: limit - 3] + "..."


def plural(number: int, noun: str) -> str:
    if number == 1:
        return f"{number} {noun}"
    return f"{number} {noun}s"


def join_limited(items: Iterable[str], limit: int = 5) -> str:
    """The first items, as in `a, b, +3 more`."""
    listed = list(items)
    text = ", ".join(listed[:limit])
    if len(listed) > limit:
        text += f", +{len(listed) - limit} more"
    return text


def backticks_around(text: str, shortest: int) -> str:
    """A run of backticks that nothing in `text` can close: 1 or more for a span, 3 for a fence."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(longest + 1, shortest)


def mask_secrets(text: str) -> str:
    """Put `***` for the environment's secrets, and for anything that looks like a secret."""
    for value in _secret_values():
        text = text.replace(value, "***")
    text = re.sub(_COOKIE_HEADER, _masked_header, text)
    return re.sub(_SECRET, _masked, text)


def _masked_header(header: re.Match[str]) -> str:
    if "=" in header["rest"]:
        return header["label"] + "***"
    return header[0]


def _masked(secret: re.Match[str]) -> str:
    kept = secret["header"] or secret["label"] or secret["user"] or ""
    return kept + "***"


def mask_tokens(text: str) -> str:
    """Hide only what has the form of a secret. `the password: must be hashed` is a requirement."""
    for pattern in (_PRIVATE_KEY, _WEBHOOK):
        text = re.sub(pattern, r"\g<kept>***", text)
    text = re.sub(_PASSWORD_IN_URL, r"\g<user>***", text)
    text = re.sub(_OTHER_TOKEN, "***", text)
    text = re.sub(_LABELLED_TOKEN, _hidden_if_random, text)
    return re.sub(_WELL_KNOWN_TOKEN, _hidden_if_no_name, text)


def _hidden_if_random(match: re.Match[str]) -> str:
    if _looks_random(match["token"]):
        return match["label"] + _hidden(match["token"])
    return match[0]


def _hidden_if_no_name(match: re.Match[str]) -> str:
    token = match[0]
    if token.startswith(_ALSO_BEGIN_NAMES) and not _looks_random(token):
        return token
    return _hidden(token)


def _looks_random(token: str) -> bool:
    """A name, such as `PBKDF2PasswordHasher`, is made of words of an ordinary length."""
    for run in re.findall("[A-Za-z0-9]{12,}", token):
        lengths = [len(word) for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", run)]
        if max(lengths) > 15 or len(run) >= 32 or sum(length <= 2 for length in lengths) >= 2:
            return True
    return False


def _hidden(token: str) -> str:
    sentence_end = token[len(token.rstrip(".")) :]
    return "***" + sentence_end


def mask(text: str) -> str:
    """Hide secrets and home folders, for text that may be committed or published."""
    return re.sub(_home_pattern(), "~", mask_secrets(text))


@cache
def _secret_values() -> list[str]:
    """Each line of each variable that is named like a secret, longest first."""
    values: list[str] = []
    for name, value in os.environ.items():
        if _is_secret_variable(name, value):
            values.extend(line for line in value.split("\n") if len(line) >= _SHORTEST_SECRET)
    return sorted(values, key=len, reverse=True)


def _is_secret_variable(name: str, value: str) -> bool:
    if re.search(_PASSWORD_OR_FOLDER_VARIABLE, name) and not os.path.isdir(value):
        return True
    return bool(re.search(_SECRET_VARIABLE, name))


@cache
def _home_pattern() -> str:
    """A regex for this user's home folder, however it is spelt, and for anyone's usual one."""
    home = os.path.expanduser("~")
    spellings = (home, os.path.realpath(home), home.replace("\\", "/"))
    own_homes = {spelling.rstrip("/\\") for spelling in spellings}
    patterns = []
    for path in sorted(own_homes, key=len, reverse=True):
        if len(path) > 2:  # a home of `/` or `C:\` would match every path
            patterns.append(rf"{re.escape(path)}(?![\w-])")
    return "|".join([*patterns, _UNIX_HOME, _WINDOWS_HOME])
