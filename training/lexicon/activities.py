"""Conjugate the base verbs that stand for each activity."""

import re

from training.lexicon.lists import HERE, read_list

_DOUBLES_ITS_END = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")


def regular_forms(verb: str) -> list[str]:
    if re.search(r"[^aeiou]y$", verb):
        return [f"{verb[:-1]}ies", f"{verb}ing", f"{verb[:-1]}ied"]
    if verb.endswith("e"):
        return [f"{verb}s", f"{verb}ing" if verb.endswith("ee") else f"{verb[:-1]}ing", f"{verb}d"]
    stem = verb + verb[-1] if _DOUBLES_ITS_END.fullmatch(verb) else verb
    third_person = f"{verb}es" if verb.endswith(("s", "x", "z", "ch", "sh")) else f"{verb}s"
    return [third_person, f"{stem}ing", f"{stem}ed"]


def conjugate(phrase: str, irregular: dict[str, list[str]]) -> list[str]:
    """Every form of a verb, each followed by the phrase's particle if it has one."""
    verb, *particle = phrase.split()
    forms = [verb, *irregular.get(verb, regular_forms(verb))]
    return [" ".join([form, *particle]) for form in forms]


def activities() -> dict[str, list[str]]:
    irregular = read_list(HERE / "irregular-verbs.txt")
    return {
        name: [form for phrase in phrases for form in conjugate(phrase, irregular)]
        for name, phrases in read_list(HERE / "verbs.txt").items()
    }
