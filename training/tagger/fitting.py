"""Fit the small model to tagged sentences."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from coarsen.annotation.tagging import TAG_IDS, tags_starting
from coarsen.annotation.tagging.builtin import (
    REACH,
    BuiltinModel,
    Hashes,
    featurize,
    with_gaps,
    word_rows,
)
from coarsen.annotation.tagging.contractions import in_treebank_spelling
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.ragged import Ints
from training.tagger.sentences import Sentence, words_of
from training.tagger.student import Student
from training.tagger.vocabulary import known_words

_NO_TAG = -100
_BATCH = 4096


@dataclass(frozen=True)
class Stream:
    """Sentences end to end, as the model will see them."""

    ids: Tensor
    tags: Tensor
    rows: Tensor
    """This and the rest are indexed by id."""
    buckets: Tensor
    counts: Tensor


def fit(passes: Iterable[list[Sentence]], counts: Counter[str]) -> BuiltinModel:
    """`counts` are of lower-case words in the sources, before any sentence is repeated."""
    torch.manual_seed(0)
    keys, pretrained = known_words(counts)
    student = Student(pretrained)
    streams = [_as_stream(sentences, keys, counts) for sentences in passes]
    batches = [
        (stream, at) for stream in streams for at in range(0, len(stream.ids) - _BATCH, _BATCH)
    ]
    optimizer = torch.optim.AdamW(
        student.parameters(), 6e-3, (0.9, 0.99), weight_decay=0.03, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 50, 1 - step / len(batches))
    )
    for stream, start in tqdm(batches, mininterval=20):
        _loss(student, stream, slice(start, start + _BATCH + 2 * REACH)).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        student.layers.keep_in_range()
    return BuiltinModel(
        word_keys=keys,
        settled_words=np.zeros(0, str),
        settled_tags=np.zeros(0, np.uint8),
        **student.whole_numbers(),
    )


def _loss(student: Student, stream: Stream, span: slice) -> Tensor:
    words, places = stream.ids[span].unique(return_inverse=True)
    # Rare words are often hidden, so that the model learns to tag words that it has not met.
    chance = torch.rand(len(words)) * (stream.counts[words] + 2)
    rows = stream.rows[words].where(chance > 0.6, len(student.pretrained) - 1)
    vectors = student.vectors(rows, stream.buckets[words], keeps_own=chance > 2)
    with torch.autocast("cpu", torch.bfloat16):
        scores = student(vectors.index_select(0, places))
    tags = stream.tags[span][REACH:-REACH]
    return torch.nn.functional.cross_entropy(scores.float(), tags, label_smoothing=0.02)


def _as_stream(sentences: list[Sentence], keys: Hashes, counts: Counter[str]) -> Stream:
    tokens, tags = _as_seen(sentences)
    ids, places = with_gaps(tokens)
    padded_tags = np.full(len(ids), _NO_TAG)
    padded_tags[places] = tags
    words = tokens.table.words.tolist()
    word_keys, buckets = featurize(words)
    word_counts = np.array([counts[word.lower()] if word else 1e9 for word in words], np.float32)
    by_word = map(torch.from_numpy, (word_rows(keys, word_keys), buckets, word_counts))
    return Stream(torch.from_numpy(ids), torch.from_numpy(padded_tags), *by_word)


def _as_seen(sentences: list[Sentence]) -> tuple[Tokens, Ints]:
    """Respell contractions as the tagger does. Only the verb of a whole one has a known tag."""
    respelled = in_treebank_spelling(Tokens.from_lists(list(map(words_of, sentences))))
    tokens, divided = respelled.tokens, respelled.divided
    given = np.array([TAG_IDS[tag] for sentence in sentences for _, tag in sentence])
    places = respelled.places.copy()
    clitics = tokens.table.words[tokens.ids[places[divided] + 1]]
    is_verb = tags_starting("VB", "MD")[given[divided]]
    places[divided] += is_verb & np.char.startswith(clitics.astype(str), "'")
    tags = np.full(len(tokens.ids), _NO_TAG)
    tags[places] = given
    return tokens, tags
