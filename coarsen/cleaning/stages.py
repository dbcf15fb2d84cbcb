"""The stages that clean dialogues, in the order in which they run."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from coarsen.cleaning.bots import BotRemover
from coarsen.cleaning.filters import (
    CountTokens,
    drop_few_turns,
    drop_many_tokens,
    drop_many_turns,
    drop_refused,
)
from coarsen.core.corpora import UBUNTU, corpus_named
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import Messages
from coarsen.core.report import Report
from coarsen.core.settings import Settings

Stage: TypeAlias = Callable[[Messages, Report], Messages]
"""Returns the rows that stay, as they were or changed, and counts the others in the report."""


def stages_for(settings: Settings, count_tokens: CountTokens) -> list[Stage]:
    """Return the stages that the settings ask for. Copies are found later, among what stays."""
    _check(settings)
    corpus = corpus_named(settings.corpus or UBUNTU.name)
    stages: list[Stage] = []
    # A stage that is slow to import is imported only when it is asked for.
    if settings.exclude:  # First, since a mask would hide a benchmark's names and numbers.
        from coarsen.cleaning.exclusion import drop_overlapping, load_index

        stages.append(partial(drop_overlapping, load_index(settings.exclude)))
    remove_bots = BotRemover(corpus, settings.bot) if "bots" in settings.drop else None
    if settings.mask is not None:
        from coarsen.cleaning.masking.masker import Masker

        stages.append(Masker(settings, remove_bots))
    elif remove_bots:
        stages.append(remove_bots)
    if settings.min_turns:
        stages.append(partial(drop_few_turns, settings.min_turns))
    if settings.max_turns:
        stages.append(partial(drop_many_turns, settings.max_turns))
    if settings.max_tokens:
        stages.append(partial(drop_many_tokens, settings.max_tokens, count_tokens))
    if settings.language is not None:
        from coarsen.cleaning.language import LanguageFilter

        stages.append(LanguageFilter(settings.language))
    kept = [name for name, _ in settings.kept]
    return stages + [partial(drop_refused, function, kept) for function in settings.filter]


def clean(messages: Messages, stages: Sequence[Stage], report: Report) -> Messages:
    for stage in stages:
        messages = stage(messages, report) if len(messages) else messages
    return messages


def _check(settings: Settings) -> None:
    if settings.bot and "bots" not in settings.drop:
        raise CoarsenError("--bot only names an author for --drop bots. Add --drop bots.")
    if settings.mask is None and (settings.pseudonyms or settings.unmask):
        option = "--pseudonyms" if settings.pseudonyms else "--unmask"
        raise CoarsenError(f"{option} changes how values are masked, and none are. Add --mask all.")
    least, most = settings.min_turns, settings.max_turns
    if least and most and least > most:
        raise CoarsenError(
            f"--min-turns {least} is above --max-turns {most}, so nothing would stay. Change one."
        )
