"""Count train's tokens, and choose the vocabularies, let them grow, or borrow them.

One task counts a run of pieces. Further tasks add up runs of those counts until one is left, and
the last chooses each vocabulary. The counts pass through files, so the driver never holds them.

When an append takes a vocabulary past 65,536 ids, all parts are written again, once, with wider
ids.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from coarsen.annotation.annotator import release_annotator
from coarsen.core.corpora import Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints, ranges, rows_of
from coarsen.core.settings import Settings
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.options import cut_off_of
from coarsen.pipeline.building.pieces import Selection, read_rows
from coarsen.store.columns import as_numpy, dialogue_offsets
from coarsen.store.hashes import Locate, vocabulary_digest
from coarsen.store.layout import (
    ACTIVITY_ENTITY,
    WORDS,
    PartPaths,
    column_of,
    reserved_tokens,
    vocabulary_path,
)
from coarsen.store.manifest import Manifest, Recipe
from coarsen.store.snapshot import Snapshot
from coarsen.store.vocabulary import (
    Counts,
    Tally,
    choose_vocabulary,
    count_ids,
    grow_vocabulary,
    read_vocabulary,
    write_vocabulary,
)

MOST_IN_A_RUN = 16
OLD = "old."

Item = TypeVar("Item")
RunTasks: TypeAlias = Callable[[Callable[[Job, Any], Any], Iterable[Any]], Iterable[Any]]
"""Runs a task for each item on the workers, and gives the results in order."""


def write_vocabularies(
    train: list[Selection], streams: Sequence[str], run: RunTasks, *, grows: bool = False
) -> None:
    """Leave each stream's vocabulary at `job.vocabulary`. Reserved ids are still to be counted.

    One that `grows` starts as what `copy_vocabularies` has stored under the prefix OLD.
    """
    names = list(run(_count_pieces, _in_runs(train)))
    while len(names) > MOST_IN_A_RUN:
        names = list(run(_add_up, _in_runs(names)))
    list(run(_choose, [(stream, names, grows) for stream in streams]))


def copy_vocabularies(job: Job, lender: Snapshot[Manifest], prefix: str = "") -> None:
    """Put a data set's vocabularies where the tasks will find them."""
    with lender.reading():
        for stream in job.streams:
            vocabulary = Counts.none(reserved_tokens(job.corpus))  # That of a stream that is added.
            if stream in lender.manifest.streams:
                vocabulary = read_vocabulary(lender.check_hash(vocabulary_path(stream)))
            _store(job, prefix + stream, vocabulary)


def count_part(locate: Locate, paths: PartPaths, stream: str, tokens: pa.Array) -> Ints:
    """Return how often each id occurs in a part's arrays and, below that, in how many dialogues."""
    arrays = []
    for name in (paths.tokens(stream), paths.offsets(stream), paths.dialogues):
        with locate(name) as path:
            arrays.append(np.load(path))
    ids, offsets, dialogues = arrays
    return np.array(count_ids(tokens, ids.astype(np.int64), rows_of(offsets[dialogues]))[1:])


def _in_runs(items: list[Item]) -> list[list[Item]]:
    return [items[start : start + MOST_IN_A_RUN] for start in range(0, len(items), MOST_IN_A_RUN)]


def _count_pieces(job: Job, selections: list[Selection]) -> str:
    release_annotator()
    tallies = {stream: Tally() for stream in job.streams}
    for selection in selections:
        rows = read_rows(job, selection.piece)
        offsets, dialogues = dialogue_offsets(rows), selection.dialogues
        for stream, tally in tallies.items():
            tally.add(_count(rows[column_of(stream)], offsets[dialogues], offsets[dialogues + 1]))
    name = _name_after(selection.piece for selection in selections)
    for stream, tally in tallies.items():
        _store(job, f"{name}.{stream}", tally.total())
    return name


def _add_up(job: Job, names: list[str]) -> str:
    name = _name_after(names)
    for stream in job.streams:
        _store(job, f"{name}.{stream}", _total(job, stream, names))
    return name


def _choose(job: Job, assigned: tuple[str, list[str], bool]) -> None:
    stream, names, grows = assigned
    own_tokens, cut_off = job.tools.stream(stream).own_tokens, cut_off_of(job.settings, stream)
    counts = _total(job, stream, names)
    if grows:
        old = read_vocabulary(job.fetch(job.vocabulary(OLD + stream)))
        _store(job, stream, grow_vocabulary(old, counts, job.corpus, own_tokens, cut_off))
    else:
        _store(job, stream, choose_vocabulary(counts, job.corpus, own_tokens, cut_off))


def _count(column: pa.Array, starts: Ints, ends: Ints) -> Counts:
    """Count the tokens of the dialogues that start and end at these rows."""
    tokens, offsets = column.values, as_numpy(column.offsets)
    lengths = offsets[ends] - offsets[starts]
    ids = as_numpy(tokens.indices).take(ranges(offsets[starts], lengths))
    counts = count_ids(tokens.dictionary, ids, np.arange(len(starts)).repeat(lengths))
    # A piece's dictionary also holds the tokens of the dialogues that were not selected.
    return counts.take(np.flatnonzero(counts.occurrences))


def _total(job: Job, stream: str, names: list[str]) -> Counts:
    tally = Tally()
    for name in names:
        tally.add(read_vocabulary(job.fetch(job.vocabulary(f"{name}.{stream}"))))
    return tally.total()


def _store(job: Job, name: str, counts: Counts) -> None:
    write_vocabulary(counts, job.vocabulary(name))
    job.share(job.vocabulary(name))


def _name_after(names: Iterable[str]) -> str:
    return "counts-" + sha256(" ".join(names).encode()).hexdigest()[:24]


def check_corpus(lender: Snapshot[Manifest], corpus: Corpus) -> None:
    """Refuse the ids of another corpus, whose markers differ."""
    if (own := lender.manifest.corpus) != corpus:
        raise CoarsenError(
            f"The ids of {lender.label} are for the {own.name} corpus, and this input is "
            f"{corpus.name}. Pass --corpus {own.name}, or leave out --vocab-from."
        )


def borrowed_digest(lender: Snapshot[Manifest], corpus: Corpus, streams: tuple[str, ...]) -> str:
    """Return the SHA-256 of the lender's vocabularies, if they are intact and fit this build."""
    label, manifest = lender.label, lender.manifest
    check_corpus(lender, corpus)
    if missing := [stream for stream in streams if stream not in manifest.streams]:
        raise CoarsenError(
            f"{label} has no {missing[0]} vocabulary. Leave out --lexicon, or name only its "
            "own streams with --scheme."
        )
    with lender.reading():
        return vocabulary_digest(lender.check_hash(vocabulary_path(stream)) for stream in streams)


def lender_notes(lender: Snapshot[Manifest], recipe: Recipe) -> list[str]:
    """Note the lender's other tools. They may be meant, as for tokenized text, or an oversight."""
    manifest = lender.manifest
    differs = {
        "tokenizer": manifest.settings.tokenizer != recipe.settings.tokenizer,
        "tagger": manifest.tagger != recipe.tagger,
        "lexicon": manifest.lexicon != recipe.lexicon,
    }
    tools = [tool for tool in differs if differs[tool]]
    return [f"Note: {lender.label} was built with another {tool}." for tool in tools]


_FEWEST_WORDS = 100
_LEAST_SHARE = 0.02
"""Of entities to words. Ubuntu's dialogues have 7%, and chat on other subjects up to 1.6%."""


def note_poor_fit(settings: Settings, vocabularies: Mapping[str, Counts]) -> list[str]:
    """Note that the built-in lexicon matches almost nothing, by the counts of train."""
    if settings.lexicon or ACTIVITY_ENTITY not in vocabularies:
        return []
    words, coarse = int(vocabularies[WORDS].occurrences.sum()), vocabularies[ACTIVITY_ENTITY]
    counts = zip(coarse.tokens.to_pylist(), coarse.occurrences.tolist(), strict=True)
    entities = sum(count for token, count in counts if token.endswith("_entity"))
    if words < _FEWEST_WORDS or entities >= _LEAST_SHARE * words:
        return []
    return [
        f"The built-in lexicon is about Linux, and matches almost nothing here: {entities:,} "
        f"entities in {words:,} words. For other chat pass --corpus chat, or your own --lexicon."
    ]
