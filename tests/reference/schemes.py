"""The schemes as plain loops over one utterance. The fast code must agree, token for token.

Each gives a list of (coarse token, source positions).
"""

from coarsen.annotation.schemes.addresses import ADDRESSES, address_kind
from coarsen.annotation.schemes.command_rules import EVERYDAY, PROSE, RULES
from coarsen.annotation.schemes.commands import shape_of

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
        ("cmd" if has_command(words, lexicon) else "no_cmd", []),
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


def has_command(words, lexicon):
    if not lexicon.commands and not lexicon.ambiguous_commands:
        return False
    padded = ["", "", *words, "", ""]
    labels = [
        (word.lower(), command_kind(word.lower(), lexicon), shape_of(word)) for word in padded
    ]
    return any(
        accepts(rule.word, labels[position])
        and all(accepts(slot, labels[position + step]) for step, slot in rule.context)
        for position, (_, kind, shape) in enumerate(labels)
        if kind or shape in ("FLAG", "SCRIPT", "PATH", "HYPHENATED")
        for rule in RULES
    )


def command_kind(word, lexicon):
    if word not in lexicon.ambiguous_commands:
        return "COMMAND" if word in lexicon.commands else None
    if word in PROSE.split():
        return "PROSE"
    return "EVERYDAY" if word in EVERYDAY.split() else "PROGRAM"


def accepts(slot, labels):
    is_listed = bool(set(slot.split()).intersection(labels))
    return not is_listed if slot.startswith("NOT ") else is_listed
