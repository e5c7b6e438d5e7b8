"""Guesses at what some words of the user's are for. They read English only, and decide nothing."""

import re

_LONGEST_GO_AHEAD = 24  # in bytes, so that it is about as much in any script
_ENOUGH = 2000
_VERBS = (
    "add|allow|build|change|convert|create|delete|deprecate|document|drop|ensure|expose|fix|handle"
    "|implement|let|make|mention|migrate|move|print|raise|refactor|reject|remove|rename|replace"
    "|return|support|update|validate|write"
)
_CLAUSE_START = r"(?:^[\W\d]*|[,;:.!?] |\b(?:and|also|then|please|you|(?:want|need|like) to) )"
_FOR_WORK = (
    rf"(?im){_CLAUSE_START}(?:{_VERBS})\b(?! (?:it so|me know))"
    r"|\b(?:must|shall|should|instead of)\b"
)
_FORBIDS = r"(?im)^[\W\d]*(?:(?:and|also|but|please),? )*(?:do not|don['’]?t|never|keep|leave)\b"
_FOR_NO_CHANGE = (
    r"(?i)\b(?:not|never|no|keeps?|leave|without|still|stays?|remains?|existing|unchanged|dont"
    r"|continues?|pass(?:es|ing)?|green|same|as before|refactor)\b|n['’]t\b"
)
_QUESTION = r"(?i)(?:what|why|how|where|when|which|who|is|are|does|did)\b[^.!\n]*$"
_ABOUT_THE_TASK = r"(?i)\b(?:commit|push|pull request|gates?|spec|continue|go ahead|go on|thanks)\b"


def for_work(text: str) -> bool:
    return bool(re.search(_FOR_WORK, text[:_ENOUGH]))


def forbids(text: str) -> bool:
    return bool(re.search(_FORBIDS, text[:_ENOUGH]))


def for_no_change(text: str) -> bool:
    return bool(re.search(_FOR_NO_CHANGE, text[:_ENOUGH]))


def is_a_go_ahead(text: str) -> bool:
    return len(text.encode("utf-8", "replace")) <= _LONGEST_GO_AHEAD and not for_work(text)


def is_small_talk(prompt: str) -> bool:
    """Whether a whole prompt is a question, a go-ahead, or about the task and not its outcome."""
    text = prompt.strip()
    if re.match(_QUESTION, text):
        return True
    if for_work(text) or forbids(text):
        return False
    is_brief_and_about_it = len(text) < 80 and re.search(_ABOUT_THE_TASK, text)
    return bool(is_brief_and_about_it) or text.endswith(("?", "？")) or is_a_go_ahead(text)
