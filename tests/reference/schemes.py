"""The schemes as plain loops over one utterance. The fast code must agree, token for token.

Each gives a list of (coarse token, source positions).
"""

import re

from coarsen.schemes.addresses import ADDRESSES, PATH, address_kind

OBJECT_PRONOUNS = {"it", "them", "this", "that", "me", "you", "him", "us"}


def tense(tags):
    kinds = {"past": {"VBD", "VBN"}, "present": {"VBP", "VBZ", "VBG"}, "future": {"MD"}}
    found = [name for name, signs in kinds.items() if signs & set(tags)]
    return "_".join(found or ["no"]) + "_tenses", []


def without_repeats(found):
    firsts = {}
    for label, source in found:
        firsts.setdefault(label, source)
    return list(firsts.items())


def noun_sequence(words, tags, stop_words, keeps_addresses):
    found = []
    for position, (word, tag) in enumerate(zip(words, tags, strict=True)):
        if keeps_addresses and address_kind(word):
            found.append((ADDRESSES[address_kind(word)], [position]))
        elif tag.startswith("NN") and word.isalpha() and word.lower() not in stop_words:
            found.append((word.lower(), [position]))
    return [tense(tags), *(without_repeats(found) or [("no_nouns", [])])]


def activity_entity_sequence(words, tags, lexicon):
    lowered = [word.lower() for word in words]
    return [
        tense(tags),
        *(without_repeats(activities(lowered, tags, lexicon)) or [("none_activity", [])]),
        *without_repeats(entities(words, lowered, lexicon)),
        ("cmd" if has_command(words, tags, lexicon) else "no_cmd", []),
    ]


def activities(lowered, tags, lexicon):
    verbs = [position for position, tag in enumerate(tags) if tag.startswith("VB")]
    if not verbs and tags and tags[0].startswith("NN"):
        verbs = [0]
    taken = None
    for verb in verbs:
        if verb == taken:
            continue
        sources = [[verb, verb + 1], [verb]]
        if OBJECT_PRONOUNS.intersection(lowered[verb + 1 : verb + 2]):
            sources.insert(1, [verb, verb + 2])
        for source in sources:
            if name := look_up(lexicon.activities, lowered, source):
                yield name.replace("-", "") + "_activity", source
                taken = verb + 1 if verb + 1 in source else None
                break


def entities(words, lowered, lexicon):
    position = 0
    while position < len(words):
        if name := look_up(lexicon.entities, lowered, [position, position + 1]):
            yield f"{name}_entity", [position, position + 1]
            position += 1
        elif name := (
            look_up(lexicon.entities, lowered, [position])
            or ADDRESSES[address_kind(words[position])]
        ):
            yield f"{name}_entity", [position]
        position += 1


def look_up(names_by_form, lowered, source):
    if source[-1] >= len(lowered):
        return None
    return names_by_form.get(" ".join(lowered[position] for position in source))


def has_command(words, tags, lexicon):
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.lower() in lexicon.ambiguous_commands:
            if re.match(r"--?[A-Za-z]", following) or address_kind(following) == PATH:
                return True
        elif word.lower() in lexicon.commands:
            return True
    return False
