"""`--min-turns`, `--max-turns` and `--max-tokens`: leave out what is too short or too long."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from coarsen.core.dialogue import Dialogue
from coarsen.core.ragged import Ints, offsets_of
from coarsen.core.report import Report

FEW_TURNS = "dialogues with too few turns"
MANY_TURNS = "dialogues with too many turns"
MANY_TOKENS = "dialogues with too many tokens"

CountTokens: TypeAlias = Callable[[Sequence[str]], Ints]
"""The number of word tokens in each text."""


def drop_few_turns(least: int, dialogues: list[Dialogue], report: Report) -> list[Dialogue]:
    return [
        report.drop_dialogue(FEW_TURNS, dialogue) if _turns(dialogue) < least else dialogue
        for dialogue in dialogues
    ]


def drop_many_turns(most: int, dialogues: list[Dialogue], report: Report) -> list[Dialogue]:
    return [
        report.drop_dialogue(MANY_TURNS, dialogue) if _turns(dialogue) > most else dialogue
        for dialogue in dialogues
    ]


def drop_many_tokens(
    most: int, count_tokens: CountTokens, dialogues: list[Dialogue], report: Report
) -> list[Dialogue]:
    counts = count_tokens([body for dialogue in dialogues for body in dialogue.bodies])
    sizes = np.diff(offsets_of(counts)[offsets_of([len(each.texts) for each in dialogues])])
    return [
        report.drop_dialogue(MANY_TOKENS, dialogue) if size > most else dialogue
        for dialogue, size in zip(dialogues, sizes.tolist(), strict=True)
    ]


def _turns(dialogue: Dialogue) -> int:
    return dialogue.turns[-1] + 1
