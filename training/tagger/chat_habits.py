"""What the teacher's labels lack: chat words that it mistakes, and coarsen's placeholders."""

import re
from random import Random

from coarsen.annotation.schemes.shapes import URL, address_kind
from coarsen.core.corpora import UNKNOWN_WORD
from training.tagger.respelling import respell, with_emoticons_as_interjections
from training.tagger.sentences import EXAMPLES, Sentence, content_lines

INTERJECTIONS = content_lines(EXAMPLES / "interjections.txt")
_INTERJECTIONS = frozenset(INTERJECTIONS)
_STRETCH = re.compile(r"(.)\1\1+")
_EMOJI = "😂😊😍😭🙏👍😡🙄🔥🎉"


def corrected(sentence: Sentence) -> Sentence:
    """Tag by rule the words that need no judgement."""
    return [(word, _tag_by_rule(word) or tag) for word, tag in with_chat_interjections(sentence)]


def with_chat_interjections(sentence: Sentence) -> Sentence:
    """Emoticons, and "thanks", which the web treebank would put in the noun sequence."""
    return [
        (word, "UH" if word.lower() == "thanks" and tag.startswith("NN") else tag)
        for word, tag in with_emoticons_as_interjections(sentence)
    ]


def _tag_by_rule(word: str) -> str | None:
    lowered = word.lower()
    if lowered in _INTERJECTIONS or _STRETCH.sub(r"\1", lowered) in _INTERJECTIONS:
        return "UH"
    return "ADD" if not word.isalnum() and "/" in word and address_kind(word) == URL else None


def nicknames_in(messages: list[Sentence]) -> list[str]:
    openings = (message[:2] for message in messages if len(message) > 2)
    return sorted({name for (name, tag), (sign, _) in openings if (tag, sign) == ("NNP", ":")})


def with_chat_words(sentence: Sentence, nicknames: list[str], random: Random) -> Sentence:
    """The sentence as someone might say it in a room: to a nickname, with a laugh or an emoji."""

    def interjection() -> tuple[str, str]:
        word = random.choice(INTERJECTIONS)
        stretched = word + word[-1] * random.choice((0, 0, 0, 0, 1, 3))
        return random.choice((str, str, str, str.title, str.upper))(stretched), "UH"

    nickname = random.choice(nicknames), "NNP"
    sentence = [interjection() if w.lower() in _INTERJECTIONS else (w, tag) for w, tag in sentence]
    unstopped = sentence[:-1] if sentence[-1][1] == "." else sentence
    return random.choice(
        (
            [interjection(), *sentence],
            [*unstopped, interjection()],
            [*sentence, (random.choice(_EMOJI), "UH")],
            [interjection(), nickname],
            [nickname, *sentence],
            [(f"@{nickname[0]}", "NNP"), *sentence],
        )
    )


def with_placeholders(sentence: Sentence, random: Random) -> Sentence:
    """The sentence after the clean-up of the Twitter or the Ubuntu corpus."""
    if random.random() < 0.3:
        return [
            (UNKNOWN_WORD if tag in ("NN", "NNP") and random.random() < 0.3 else word, tag)
            for word, tag in sentence
        ]
    opening = [("<at>", "NNP")] * random.choice((0, 1, 1, 2))
    endings = ([], [], [], [("<url>", "ADD")], [("<heart>", "UH")], [("<cont>", "NFP")])
    middle = [(_twitter_form(word, tag, random), tag) for word, tag in sentence]
    return opening + middle + random.choice(endings)


def _twitter_form(word: str, tag: str, random: Random) -> str:
    if tag == "CD" and word[0].isdigit():
        return "<number>"
    if tag == "ADD":
        return "<url>"
    if tag == "NNP" and random.random() < 0.1:
        return "<at>"
    return "<heart>" if (word, tag) == ("love", "VBP") else word.lower()


def varied(sentence: Sentence, nicknames: list[str], random: Random) -> Sentence:
    """Return the sentence with some of these habits, by chance."""
    if random.random() < 0.65:
        sentence = respell(sentence, random)
    if random.random() < 0.08:
        sentence = with_chat_words(sentence, nicknames, random)
    if random.random() < 0.06:
        sentence = with_placeholders(sentence, random)
    return sentence
