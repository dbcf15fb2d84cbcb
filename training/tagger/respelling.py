"""Rewrite edited, Treebank-tokenized sentences the way that people type in chat."""

import re
from random import Random

from training.tagger.sentences import Sentence

_CLITICS = {"n't", "'s", "'m", "'re", "'ve", "'ll", "'d"}
_EMOTICON = re.compile(r"[:;=][-o']?[)(DdPpOo/\]]+|\(:|\^_*\^|<3|-_+-")
_CHAT_SPELLINGS = {
    ("you", "PRP"): ("u", "u", "ya"),
    ("your", "PRP$"): ("ur", "yer"),
    ("are", "VBP"): ("r",),
    ("and", "CC"): ("n", "&", "an"),
    ("to", "TO"): ("2",),
    ("for", "IN"): ("4",),
    ("be", "VB"): ("b",),
    ("what", "WP"): ("wat", "wut"),
    ("because", "IN"): ("cuz", "coz", "cause", "bc"),
    ("though", "RB"): ("tho",),
    ("the", "DT"): ("da", "teh", "tha"),
    ("them", "PRP"): ("em", "'em"),
    ("with", "IN"): ("w/", "wit"),
    ("just", "RB"): ("jus",),
    ("about", "IN"): ("bout", "abt"),
    ("people", "NNS"): ("ppl",),
    ("please", "UH"): ("plz", "pls"),
    ("too", "RB"): ("to",),
}


def with_emoticons_as_interjections(sentence: Sentence) -> Sentence:
    """The web treebank counts emoticons as punctuation; chat corpora call them interjections."""
    return [(word, "UH" if _EMOTICON.fullmatch(word) else tag) for word, tag in sentence]


def respell(sentence: Sentence, random: Random) -> Sentence:
    sentence = _with_contractions(sentence, random.choice(("treebank", "moses", "whole", "bare")))
    if random.random() < 0.5:
        sentence = _with_whole_compounds(sentence)
    if random.random() < 0.15:
        sentence = [(_chat_spelling(word, tag, random), tag) for word, tag in sentence]
    if len(sentence) > 1 and sentence[-1][1] == "." and random.random() < 0.3:
        sentence = sentence[:-1]
    case = random.choices((str, str.lower, str.upper), weights=(62, 35, 3))[0]
    return [(case(word), tag) for word, tag in sentence]


def _with_contractions(sentence: Sentence, spelling: str) -> Sentence:
    result: Sentence = []
    for word, tag in sentence:
        if not result or word.lower() not in _CLITICS or spelling == "treebank":
            result.append((word, tag))
            continue
        host, host_tag = result.pop()
        if spelling == "moses":
            before, _, after = word.partition("'")
            result += [(host + before, host_tag), ("'" + after, tag)]
        else:
            clitic = word if spelling == "whole" else word.replace("'", "")
            result.append((host + clitic, tag if tag.startswith(("VB", "MD")) else host_tag))
    return result


def _with_whole_compounds(sentence: Sentence) -> Sentence:
    """The web treebank splits at hyphens, and coarsen's tokenizers do not."""
    result: Sentence = []
    for index, (word, tag) in enumerate(sentence):
        if len(result) > 1 and result[-1] == ("-", "HYPH"):
            before_noun = any(after.startswith("NN") for _, after in sentence[index + 1 :][:1])
            is_modifier = before_noun and tag != "NNP"
            whole_tag = "JJ" if is_modifier else "NN" if tag in ("RP", "IN") else tag
            result[-2:] = [(f"{result[-2][0]}-{word}", whole_tag)]
        else:
            result.append((word, tag))
    return result


def _chat_spelling(word: str, tag: str, random: Random) -> str:
    if random.random() < 0.5:
        return word
    if tag == "VBG" and word.endswith("ing"):
        return word[:-1]
    if tag in ("UH", "RB", "JJ") and word.isalpha() and random.random() < 0.3:
        return word + word[-1] * random.randint(1, 4)
    return random.choice(_CHAT_SPELLINGS.get((word.lower(), tag), (word,)))
