"""Conjugate the base verbs that stand for each activity."""

from collections.abc import Mapping

from coarsen.annotation.lemmas import conjugate
from training.lexicon.lists import HERE, read_list


def forms_of(phrase: str, exceptions: Mapping[str, list[str]]) -> list[str]:
    """Every form of a verb, each followed by the phrase's particle if it has one."""
    verb, *particle = phrase.split()
    forms = [verb, *exceptions.get(verb, conjugate(verb))]
    return [" ".join([form, *particle]) for form in forms]


def activities() -> dict[str, list[str]]:
    exceptions = read_list(HERE / "exceptions.txt")
    return {
        name: [form for phrase in phrases for form in forms_of(phrase, exceptions)]
        for name, phrases in read_list(HERE / "verbs.txt").items()
    }
