"""A scheme to copy: the abstract state of the Bottleneck Simulator in Serban's thesis.

Each utterance gives three tokens: a dialogue act, a sentiment, and whether it is generic.

    coarsen extract --scheme examples/bottleneck_state.py:bottleneck examples/ubuntu.txt
"""

from typing import Any


def words(text: str) -> set[str]:
    return set(text.split())


# The first act that has a cue among the words wins.
CUES = {
    "goodbye": words("bye goodbye cya goodnight farewell"),
    "politics": words("election government president senate congress politics democrat republican"),
    "request": words("please pls plz"),
}
# These count only as the first word: "no" rejects, but "I have no sound" does not.
OPENINGS = {
    "greeting": words("hi hello hey howdy morning"),
    "accept": words("yes yeah yep yup ok okay sure right agreed"),
    "reject": words("no nope nah never"),
}
QUESTION_WORDS = words("? what who where when why how which")
PERSONAL = words("you your yours u")
POSITIVE = words("thanks thank thx great good nice cool love awesome perfect :) :d")
NEGATIVE = words("bad broken fails failed hate awful terrible sucks wrong annoying :(")
NEGATIONS = words("not no never 't")
STOP_WORDS = words(
    "a am an and are be but do does for he hm i in is it me my no not of oh ok on or she so that "
    "the they this to was we well what yes you 's 'm 't"
)

Token = tuple[str, list[int]]
"""A coarse token, and the positions of the words that gave it."""


def bottleneck(utterance: Any) -> list[Token]:
    tokens = [token.lower() for token in utterance.tokens]
    is_generic = all(token in STOP_WORDS for token in tokens if any(map(str.isalnum, token)))
    generic = "generic" if is_generic else "specific"
    return [dialogue_act(tokens, utterance.tags), sentiment(tokens), (generic, [])]


def dialogue_act(tokens: list[str], tags: list[str]) -> Token:
    for act, cues in CUES.items():
        if found := positions(tokens, cues):
            return act, found
    if asking := positions(tokens[:1], QUESTION_WORDS) or positions(tokens, {"?"}):
        personal = positions(tokens, PERSONAL)
        return "personal_question" if personal else "generic_question", sorted(asking + personal)
    for act, cues in OPENINGS.items():
        if positions(tokens[:1], cues):
            return act, [0]
    if tags[:1] == ["VB"]:  # An imperative.
        return "request", [0]
    return "statement" if any(tag.startswith("VB") for tag in tags) else "other", []


def sentiment(tokens: list[str]) -> Token:
    praise, negative = positions(tokens, POSITIVE), positions(tokens, NEGATIVE)
    denied = [at for at in praise if at and tokens[at - 1] in NEGATIONS]
    positive, negative = [at for at in praise if at not in denied], sorted(negative + denied)
    if len(positive) == len(negative):
        return "neutral", []
    return ("positive", positive) if len(positive) > len(negative) else ("negative", negative)


def positions(tokens: list[str], wanted: set[str]) -> list[int]:
    return [at for at, token in enumerate(tokens) if token in wanted]
