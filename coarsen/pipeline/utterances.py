"""Annotated utterances as plain Python objects, with the source of every coarse token."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from coarsen.annotation.annotator import Annotation, Annotator, annotator_for
from coarsen.annotation.tagging import TAGS
from coarsen.core.paths import Paths
from coarsen.core.ragged import split, strings
from coarsen.core.settings import EXTRACTING, Group
from coarsen.core.signatures import settings_from, takes_settings
from coarsen.pipeline.driver import Batch, in_places, open_inputs, prepare, stream

Schemes: TypeAlias = str | Callable[..., Any] | Sequence[str | Callable[..., Any]]

_OF_TEXTS = (Group.TOKENIZING, Group.ANNOTATING, Group.TOPICS)


class Utterance(NamedTuple):
    """One annotated utterance.

    Attributes:
        text: As it was typed.
        tokens: Its words and punctuation.
        tags: The Penn Treebank tag of each token.
        coarse: The coarse sequence under each scheme.
        sources: For each of those coarse tokens, its positions in `tokens`.
    """

    text: str
    tokens: list[str]
    tags: list[str]
    coarse: dict[str, list[str]]
    sources: dict[str, list[list[int]]]


@takes_settings(*_OF_TEXTS)
def annotate(
    texts: Sequence[str], *, corpus: str = "ubuntu", scheme: Schemes = (), **options: Any
) -> list[Utterance]:
    """Annotate utterances that are in memory, and return one `Utterance` for each.

    Args:
        texts: The utterances.
        corpus: Whose clean-up and schemes to use: "ubuntu", "twitter" or "chat".
        scheme: The schemes to extract, as for `build`. By default the corpus's own.
    """
    if isinstance(texts, str):
        raise TypeError("annotate takes a list of utterances: write annotate([text])")
    settings = replace(settings_from(options, _OF_TEXTS), corpus=corpus, scheme=scheme)  # type: ignore[arg-type]
    annotator = annotator_for(prepare(settings))
    return _utterances(annotator.annotate(list(texts), annotator.schemes), list(texts))


@takes_settings(*EXTRACTING)
def annotate_dialogues(
    inputs: Paths, *, scheme: Schemes = (), progress: bool = False, **options: Any
) -> Iterator[list[Utterance]]:
    """Yield the utterances of each dialogue in the inputs, in step with the lines of `extract`.

    Args:
        inputs: Files, folders, globs or URLs, or "-" for standard input.
        scheme: The schemes to extract, as for `build`. By default the corpus's own.
        progress: Show a bar, if standard error is a terminal.
    """
    # Python objects take longer to send between processes than to make.
    settings = replace(settings_from(options, EXTRACTING), scheme=scheme, workers=1)  # type: ignore[arg-type]
    opened, settings = open_inputs(inputs, settings)
    yield from stream(opened, settings, _annotate_batch, progress=progress, blank=list)


def _annotate_batch(annotator: Annotator, batch: Batch) -> list[list[Utterance]]:
    annotation = annotator.annotate_dialogues(batch.messages, annotator.schemes)
    utterances = _utterances(annotation, batch.messages.values("text"))
    return in_places(batch, split(utterances, batch.messages.offsets), list)


def _utterances(annotation: Annotation, texts: list[str]) -> list[Utterance]:
    tokens = annotation.tokens.lists()
    tags = split(strings(TAGS)[annotation.tags].tolist(), annotation.tokens.offsets)
    coarse = {scheme: columns.lists() for scheme, columns in annotation.coarse.items()}
    sources = {scheme: columns.sources() for scheme, columns in annotation.coarse.items()}
    return [
        Utterance(
            text,
            tokens[row],
            tags[row],
            {scheme: lists[row] for scheme, lists in coarse.items()},
            {scheme: lists[row] for scheme, lists in sources.items()},
        )
        for row, text in enumerate(texts)
    ]
