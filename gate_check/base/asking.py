"""Guesses at what the user's words are for. They know little but English, and never block."""

import re

_ENOUGH = 2000
_VERBS = (
    "accept|add|allow|build|bump|change|convert|create|delete|deprecate|disable|document|drop|emit"
    "|enable|ensure|export|expose|extend|extract|fix|handle|implement|improve|include|let|make"
    "|mention|migrate|move|parse|prevent|print|raise|refactor|reject|remove|rename|replace|return"
    "|rewrite|simplify|split|support|throw|treat|update|upgrade|validate|write"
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
_QUESTION = (
    r"(?i)(?:(?:and|so|but|ok),? )?(?:what|why|how|where|which|who|is|are|was|does|did"
    r"|do you|have you|should (?:I|we)"
    r"|(?:(?:can|could|would) you |please )*(?:tell|explain|show|describe|summari[sz]e))\b"
)
_POLITE_ORDER = r"(?i)\b(?:can|could|would|will) (?:you|we)\b"
_SENTENCE = r"(?:[^.!?。！？\n]|\.(?=\S))+[.!?。！？]*"
# A prompt that has no other words asks for nothing new.
_GO_AHEAD_WORDS = frozenset(
    """
    ok okay k yes y yeah yep yup sure fine right good great nice perfect cool lgtm agreed approved
    please thanks thank you go ahead on do it that this so continue proceed keep going carry resume
    try again retry finish done looks sounds to me work job let s lets then and now when are the
    make plan implement meet gates commit push for all well
    好 好的 可以 继续 开始 谢谢 はい 了解 続けて お願いします ありがとう
    """.split()  # noqa: SIM905
)


def for_work(text: str) -> bool:
    return bool(re.search(_FOR_WORK, text[:_ENOUGH]))


def forbids(text: str) -> bool:
    return bool(re.search(_FORBIDS, text[:_ENOUGH]))


def for_no_change(text: str) -> bool:
    return bool(re.search(_FOR_NO_CHANGE, text[:_ENOUGH]))


def is_a_go_ahead(text: str) -> bool:
    if len(text) >= _ENOUGH:
        return False
    # The prompt hook calls this, and has no time to compile a regex.
    spaced = "".join(character if character.isalnum() else " " for character in text.lower())
    return _GO_AHEAD_WORDS.issuperset(spaced.split())


def is_small_talk(prompt: str) -> bool:
    """Whether each sentence of a prompt is a go-ahead or a mere question."""
    if len(prompt) >= _ENOUGH:
        return False
    sentences = [sentence.strip() for sentence in re.findall(_SENTENCE, prompt)]
    return all(is_a_go_ahead(sentence) or _is_a_question(sentence) for sentence in sentences)


def _is_a_question(sentence: str) -> bool:
    opening = re.match(_QUESTION, sentence)
    if opening:
        goes_on_to_ask = re.search(rf"(?i)(?:, | and )(?:{_VERBS})\b", sentence)
        return not goes_on_to_ask and not sentence[opening.end() :].startswith(" about")
    is_an_order = for_work(sentence) or re.search(_POLITE_ORDER, sentence)
    return sentence.endswith(("?", "？")) and not is_an_order
