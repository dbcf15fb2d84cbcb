"""The stages that clean dialogues, in the order in which they run."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from coarsen.core.dialogue import Dialogue
from coarsen.core.ragged import Ints
from coarsen.core.report import Report
from coarsen.core.settings import Settings

Stage: TypeAlias = Callable[[list[Dialogue], Report], list[Dialogue]]
"""Gives one dialogue for each that it is given: as it was, changed, or `report.drop_dialogue`'s."""

CountTokens: TypeAlias = Callable[[Sequence[str]], Ints]
"""The number of word tokens in each text."""


def stages_for(settings: Settings, count_tokens: CountTokens) -> list[Stage]:
    return []


def clean(dialogues: list[Dialogue], stages: Sequence[Stage], report: Report) -> list[Dialogue]:
    """Run the stages. A dialogue keeps its place in the list, also when it is left out."""
    dialogues = list(dialogues)
    for stage in stages:
        places = [place for place, dialogue in enumerate(dialogues) if dialogue.texts]
        cleaned = stage([dialogues[place] for place in places], report)
        for place, dialogue in zip(places, cleaned, strict=True):
            dialogues[place] = dialogue
    return dialogues
