"""Step 4: make the two cheap steps that give most of the large network's tags without asking it.

The first is a list of the words to which it practically always gives one tag. The second is a small
network, which reads the finished word vectors and knows only the commonest tags. Its margin is the
smallest at which, on each tuning text, hardly any tag differs from the large network's own.
"""

from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import torch
from tqdm import tqdm

from coarsen.annotation.tagging import TAGS, Tags
from coarsen.annotation.tagging.builtin import BuiltinModel, with_gaps
from coarsen.annotation.tagging.contractions import in_treebank_spelling
from coarsen.annotation.tagging.network import UNSETTLED
from coarsen.annotation.tokenizers import Tokens, WordTable
from training.tagger.chat_habits import varied
from training.tagger.sentences import (
    Sentence,
    model_labelled_examples,
    read_columns,
    read_irc_messages,
    words_of,
)
from training.tagger.student import VECTOR_SCALE, Layers

STEPS, UNITS, KNOWN_TAGS = range(-2, 2), 32, 27
PASSES, _BATCH = 8, 2048
MOST_CHANGED = 0.003
_FEWEST_USES, _LEAST_AGREEMENT = 100, 0.995
_MARGINS = np.arange(2, 10, 0.25)
_TUNING_MESSAGES = 10_000


def add_small_network(model: BuiltinModel, data: Path) -> BuiltinModel:
    """Return the model with new settled words and a new small network before its large one."""
    none = {name: getattr(model, name)[:0] for name in ("settled_words", "settled_tags")}
    large = replace(model, networks=model.networks[-1:], **none)
    training, tuning = _read_texts(data)
    targets = large.tag(training)
    settling = replace(_settle_words(large, training, targets), networks=())
    layers = _fit(settling, training, targets)
    right = {name: large.tag(tokens) for name, tokens in tuning.items()}
    for margin in _MARGINS:
        small = replace(settling, networks=(layers.whole_numbers(margin),))
        changed = {}
        for name, tokens in tuning.items():
            tags = small.tag(tokens)
            changed[name] = np.mean((tags != right[name]) & (tags != UNSETTLED))
            sent = np.mean(tags == UNSETTLED)
            print(f"margin {margin}, {name}: sends on {sent:.1%}, changes {changed[name]:.3%}")
        if max(changed.values()) <= MOST_CHANGED:
            return replace(small, networks=small.networks + large.networks)
    raise SystemExit("No margin keeps the small network close enough to the large one.")


def _read_texts(data: Path) -> tuple[Tokens, dict[str, Tokens]]:
    """Return the text to train on, and the texts to tune on by their names."""
    random, irc = Random(0), read_irc_messages(data).lists()
    openings = (words[0] for words in irc[_TUNING_MESSAGES:] if words[1:2] == [":"])
    nicknames = sorted(set(openings))

    def as_chat(sentences: list[Sentence]) -> list[list[str]]:
        return [words_of(varied(sentence, nicknames, random)) for sentence in sentences]

    web, dev = read_columns(data / "pos/ewt-train.tsv.gz"), read_columns(data / "pos/ewt-dev.tsv")
    others = 3 * web + 2 * read_columns(data / "pos/masc.tsv.gz") + 4 * model_labelled_examples()
    tuning = {
        "ewt-dev": list(map(words_of, dev)),
        "ewt-dev as chat": as_chat(dev),
        "held-out IRC": irc[:_TUNING_MESSAGES],
    }
    training = irc[_TUNING_MESSAGES:] + as_chat(others)
    return _as_seen(training), {name: _as_seen(texts) for name, texts in tuning.items()}


def _as_seen(texts: list[list[str]]) -> Tokens:
    return in_treebank_spelling(Tokens.from_lists(texts)).tokens


def _settle_words(model: BuiltinModel, tokens: Tokens, tags: Tags) -> BuiltinModel:
    """Return the model with the frequent words that practically always have one of these tags."""
    lowered = WordTable()
    ids = lowered.encode(map(str.lower, tokens.table.words.tolist()))[tokens.ids]
    tallies = np.zeros((len(lowered), len(TAGS)), np.int32)
    np.add.at(tallies, (ids, tags), 1)
    uses = tallies.sum(axis=1)
    is_settled = (uses >= _FEWEST_USES) & (tallies.max(axis=1) >= _LEAST_AGREEMENT * uses)
    words, commonest = lowered.words[is_settled], tallies[is_settled].argmax(axis=1)
    return replace(model, settled_words=words.astype(str), settled_tags=commonest.astype(np.uint8))


def _fit(settling: BuiltinModel, tokens: Tokens, tags: Tags) -> Layers:
    torch.manual_seed(0)
    is_asked = settling.tag(tokens) == UNSETTLED
    tags, (ids, places) = tags[is_asked], with_gaps(tokens)
    known = np.argsort(-np.bincount(tags), kind="stable")[:KNOWN_TAGS].tolist()
    outputs = np.full(UNSETTLED, KNOWN_TAGS)
    outputs[known] = range(KNOWN_TAGS)
    targets = torch.from_numpy(outputs[tags])
    windows = torch.from_numpy(ids[places[is_asked, None] + STEPS])
    vectors = torch.from_numpy(tokens.table.column(settling.embed) / np.float32(VECTOR_SCALE))

    layers = Layers(STEPS, UNITS, [*known, UNSETTLED])
    batches = [each for _ in range(PASSES) for each in torch.randperm(len(tags)).split(_BATCH)]
    optimizer = torch.optim.AdamW(layers.parameters(), 1e-2, (0.9, 0.99), weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for batch in tqdm(batches, mininterval=20):
        scores = layers(vectors.index_select(0, windows[batch].flatten()).view(len(batch), -1))
        torch.nn.functional.cross_entropy(scores, targets[batch]).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        layers.keep_in_range()
    return layers
