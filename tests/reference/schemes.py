"""The schemes as plain loops over one utterance. The fast code must agree, token for token.

Each gives a list of (coarse token, source positions). Nothing here comes from coarsen itself.
"""

from tests.reference.rules import describe, fits
from tests.reference.spellings import address_of, argument_name, derived_name

BEFORE_A_PARTICLE = {"it", "them", "this", "that", "me", "you", "him", "us", "back"}
KINDS_OF_COMMAND = {"COMMAND", "PROGRAM", "EVERYDAY", "PROSE"}
MAY_BE_COMMAND = KINDS_OF_COMMAND | {"FLAG", "SCRIPT", "PATH", "FILE", "HYPHENATED"}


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
        if keeps_addresses and address_of(word):
            found.append((address_of(word), [position]))
        elif tag.startswith("NN") and word.isalpha() and word.lower() not in stop_words:
            found.append((word.lower(), [position]))
    return [tense(tags), *(without_repeats(found) or [("no_nouns", [])])]


def activity_entity_sequence(words, tags, lexicon):
    lowered = [word.lower() for word in words]
    labels = [describe(word, tag, lexicon) for word, tag in zip(words, tags, strict=True)]
    commands = command_positions(labels) if is_technical(lexicon) else []
    return [
        tense(tags),
        *(without_repeats(activities(lowered, tags, labels, lexicon)) or [("none_activity", [])]),
        *without_repeats(entities(words, tags, labels, commands, lexicon)),
        ("cmd" if commands else "no_cmd", []),
    ]


def is_technical(lexicon):
    return bool(lexicon.commands or lexicon.ambiguous_commands)


def command_positions(labels):
    return [
        at
        for at, token in enumerate(labels)
        if token & MAY_BE_COMMAND
        if fits("COMMAND_LINES", labels, at)
        or (fits("OFFERS", labels, at) and not fits("TALK", labels, at))
    ]


def activities(lowered, tags, labels, lexicon):
    verbs = [position for position, tag in enumerate(tags) if tag.startswith("VB")]
    if not verbs and tags and tags[0].startswith("NN"):
        verbs = [0]
    taken = None
    for verb in range(len(lowered)):
        if verb == taken or not (verb in verbs or fits("ALSO_VERBS", labels, verb)):
            continue
        sources = [[verb, verb + 1]]
        if BEFORE_A_PARTICLE.intersection(lowered[verb + 1 : verb + 2]):
            sources.append([verb, verb + 2])
        if not fits("IDIOMS", labels, verb):
            sources.append([verb])
        for source in sources:
            if name := look_up(lexicon.activities, lowered, source):
                yield name.replace("-", "") + "_activity", source
                taken = verb + 1 if verb + 1 in source else None
                break


def entities(words, tags, labels, commands, lexicon):
    lowered = [word.lower() for word in words]
    pairs = [look_up(lexicon.entities, lowered, [at, at + 1]) for at in range(len(words))]
    names = [pairs[at] or word_name(words, tags, labels, at, lexicon) for at in range(len(words))]
    taken = None
    for at, name in enumerate(names):
        has_second = bool(pairs[at])
        if is_technical(lexicon):
            if name and fits("BEFORE_A_VERSION", labels, at) and not names[at + 1]:
                has_second = True
            if fits("CHAT_NAMES", labels, at):
                name = None
            if at in commands and not has_second and labels[at] & KINDS_OF_COMMAND:
                forms = (f"{lowered[at]} command", lowered[at])
                name = next(filter(None, map(lexicon.entities.get, forms)), name)
        if name and at != taken:
            yield f"{name}_entity", [at, at + 1] if has_second else [at]
            taken = at + 1 if has_second else None


def word_name(words, tags, labels, at, lexicon):
    word = words[at]
    name = lexicon.entities.get(word.lower())
    if "AMBIGUOUS" in labels[at]:
        is_meant = fits("EVIDENCE", labels, at) and not fits("ORDINARY_SENSES", labels, at)
        name = name if is_meant else None
    name = name or address_of(word)
    if name or not is_technical(lexicon):
        return name
    name = derived_name(word, lexicon)
    if not name and at and tags[at].startswith("NN") and fits("BEFORE_A_PACKAGE", labels, at - 1):
        name = argument_name(word.lower())
    return None if name in lexicon.removed_entities else name


def look_up(names_by_form, lowered, source):
    if source[-1] >= len(lowered):
        return None
    return names_by_form.get(" ".join(lowered[position] for position in source))
