"""Learn what people write about, from the training split of a data set.

The messages are the first with which each dialogue's user says more than small talk. A seeded
sample of them becomes vectors, in which a repeated message counts once. The vectors are clustered,
and each cluster is named by the words that set it apart. Its mean is the topic's centre, and its
members decide how far from there a message may lie and still belong.

A message that opens a tenth of the dialogues and has no paraphrase is canned, and counts as small
talk. A cluster makes no topic if it resembles `resources/english/small-talk.txt` or, unless the
count is given, if its members have little in common.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count as count_from
from random import Random
from typing import NamedTuple

import numpy as np

from coarsen.annotation.lexicon import stop_words
from coarsen.annotation.topics import ENDING, NO_TOPIC
from coarsen.annotation.topics.folder import NOWHERE, Centres, require_unused, write_topics
from coarsen.annotation.topics.vectors import (
    ALIKE,
    Directions,
    Embedder,
    split_words,
    to_directions,
)
from coarsen.core.english import read_rows, word_list
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import USER, Messages
from coarsen.core.paths import StrPath, require_local
from coarsen.core.printing import Lines
from coarsen.core.ragged import Bools
from coarsen.core.terminal import visible
from coarsen.loaders.batches import require_at_least
from coarsen.mining.clustering import (
    build_tree,
    choose_count,
    cut_tree,
    find_centres,
    measure_cohesion,
    smooth,
)
from coarsen.store.manifest import Manifest
from coarsen.store.rows import read_messages
from coarsen.store.snapshot import Snapshot, open_data_set

SAMPLE = 12_000
"""Clustering takes time by the square of this."""
MOST_TOPICS = 1000
_LETTERS, _EXAMPLE_LETTERS, _EXAMPLES = 2000, 120, 3
_TRIES = 4
"""How many of a user's messages are searched for one that is no small talk."""
_FEWEST_DIALOGUES, _LONGEST_DIALOGUES = 8, 50
_FEWEST_MESSAGES, _NEIGHBOURS = 4, 8
_SMALL_TALK, _SMALL_TALK_CLUSTER, _CHATTER_CLUSTER = 0.63 * ALIKE, 0.72 * ALIKE, 0.52 * ALIKE
_PULL_OF_SMALL_TALK = 0.875
_LEAST_COHESION = 0.32 * ALIKE
_LEAST_REACH, _REACH = 0.37 * ALIKE, 0.55
"""A message needs this similarity to its topic, and this share of the topic's cohesion."""


class Topic(NamedTuple):
    """A topic that `coarsen.topics` has learned.

    Attributes:
        token: What the stream holds for it, such as "lost_card_topic". The last is "no_topic".
        share: Of the sampled messages, from 0 to 1.
        examples: The starts of typical messages.
    """

    token: str
    share: float
    examples: list[str]


def topics(
    folder: StrPath, output: StrPath, *, count: int | None = None, seed: int = 0
) -> list[Topic]:
    """Learn topics from a data set's training split, and write them as a folder for `topics=`.

    Returns the topics, the largest first, and last the messages that have none.

    Args:
        folder: The data set's folder or URL.
        output: A new or empty folder.
        count: How many topics to make. By default the messages decide.
        seed: Seeds the sample of a large data set.
    """
    require_at_least(2, count=count)
    require_at_least(0, seed=seed)
    if count and count > MOST_TOPICS:
        raise CoarsenError(f"--count is {count:,}. Give a number up to {MOST_TOPICS:,}.")
    require_local(output, "A folder of topics")
    require_unused(output)
    snapshot, embedder = open_data_set(folder), Embedder()
    small_talk = embedder.embed([" ".join(row) for row in read_rows("small-talk")])
    texts = _draw_sample(snapshot, embedder, small_talk, seed)
    if len(canned := _find_canned(embedder.embed(texts))):
        small_talk = np.vstack((small_talk, canned))
        texts = _draw_sample(snapshot, embedder, small_talk, seed)
    directions = embedder.embed(texts)
    distinct = np.sort(np.unique(directions, axis=0, return_index=True)[1])
    if len(distinct) < (count or _FEWEST_MESSAGES):
        raise CoarsenError(
            f"The training split of {snapshot.label} has {len(distinct):,} distinct English "
            "messages to learn from, without small talk and canned ones. Give more dialogues"
            + (", or a lower --count." if count else ".")
        )
    centres = _sort_by_size(learn_centres(directions[distinct], small_talk, count), directions)
    assigned = centres.assign(directions)
    members = [
        [texts[row] for row in distinct[assigned[distinct] == topic]]
        for topic in (*range(len(centres.reaches)), NOWHERE)
    ]
    tokens = [*name_topics(members, centres, embedder), NO_TOPIC]
    shares = np.bincount(assigned % len(tokens), minlength=len(tokens)) / len(texts)
    found = [
        Topic(token, share, list(map(_shorten, embedder.choose_typical(each, _EXAMPLES))))
        for token, share, each in zip(tokens, shares.tolist(), members, strict=True)
    ]
    write_topics(output, centres, _list_for_editing(found))
    return found


def describe_topics(found: list[Topic]) -> Lines:
    """Give the lines that `coarsen topics` prints."""
    for token, share, examples in found:
        yield f"{share:6.1%}  {token}"
        yield from (f"{'':10}{example}" for example in examples[:2])


def _list_for_editing(found: list[Topic]) -> Lines:
    for number, (token, share, examples) in enumerate(found[:-1], start=1):
        yield ""
        yield f"{number}: {token.removesuffix(ENDING).replace('_', ' ')}  # {share:.1%}"
        yield from (f"    # {example}" for example in examples)


def _shorten(text: str) -> str:
    text = " ".join(text.split())
    return visible(text if len(text) <= _EXAMPLE_LETTERS else text[: _EXAMPLE_LETTERS - 1] + "…")


def _draw_sample(
    snapshot: Snapshot[Manifest], embedder: Embedder, small_talk: Directions, seed: int
) -> list[str]:
    """Draw openings, or any of the users' messages where the dialogues are few or very long."""
    train = snapshot.manifest.total("train")
    by_dialogue = _FEWEST_DIALOGUES <= train.dialogues >= train.utterances / _LONGEST_DIALOGUES
    size = train.dialogues if by_dialogue else train.utterances
    # Some of those drawn are an agent's, or small talk, or shared by reply chains.
    drawn = np.sort(Random(seed).sample(range(size), min(size, 3 * SAMPLE)))
    sample: dict[object, str] = {}
    passed = 0
    for messages in _read_train(snapshot):
        units = passed + (messages.owners if by_dialogue else np.arange(len(messages)))
        passed = int(units[-1]) + 1
        rows = np.flatnonzero(np.isin(units, drawn) & _are_from_users(messages, by_dialogue))
        rows = rows[np.arange(len(rows)) - units[rows].searchsorted(units[rows]) < _TRIES]
        tried = messages.take(rows)
        texts = [text[:_LETTERS] for text in tried.bodies]
        directions = embedder.embed(texts)
        stating = np.flatnonzero(
            directions.any(axis=1) & ((directions @ small_talk.T).max(axis=1) < _SMALL_TALK)
        )
        ids, times = tried.values("message_id"), tried.numbers("time").tolist()
        for row in stating[np.unique(units[rows[stating]], return_index=True)[1]].tolist():
            sample[(ids[row], times[row], texts[row]) if ids[row] else len(sample)] = texts[row]
    return Random(seed).sample(list(sample.values()), min(len(sample), SAMPLE))


def _find_canned(directions: Directions) -> Directions:
    """Find what opens a tenth of the dialogues in the very same words, and never in others."""
    distinct, counts = np.unique(directions, axis=0, return_counts=True)
    frequent = distinct[counts >= max(len(directions) / 10, 10)]
    canned: Directions = frequent[(frequent @ distinct.T >= _SMALL_TALK).sum(axis=1) == 1]
    return canned


def _read_train(snapshot: Snapshot[Manifest]) -> Iterator[Messages]:
    for part in snapshot.manifest.parts("train"):
        yield from read_messages(snapshot, part)


def _are_from_users(messages: Messages, only_openers: bool) -> Bools:
    """Find the users' messages. Without roles, they are the first speaker's, or everybody's."""
    roles = np.array(messages.values("role"), object)
    asks = messages.numbers("speaker") == 0 if only_openers else True
    are_users: Bools = (roles == USER) | (messages.is_null("role") & asks)
    return are_users


def learn_centres(messages: Directions, small_talk: Directions, count: int | None) -> Centres:
    """Cluster distinct messages. A cluster that turns out to be small talk makes no topic."""
    origin = np.rint(messages.mean(axis=0, dtype=np.float64)).astype(np.float32)
    centred = to_directions(messages - origin)
    tree = build_tree(smooth(centred, min(_NEIGHBOURS, len(messages) // 40)))
    for tried in range(count or choose_count(centred, tree), len(messages) + 1):
        clusters = cut_tree(tree, tried)
        is_topic = ~_are_small_talk(find_centres(messages, clusters), small_talk)
        if is_topic.sum() >= (count or 1):
            break
    else:
        raise CoarsenError(
            "The messages are mostly small talk, and make too few topics. Give other dialogues"
            + (", or a lower --count." if count else ".")
        )
    found = find_centres(centred, clusters)
    # Shortened, so that a request that merely opens with a greeting stays with its topic.
    others = np.rint(_PULL_OF_SMALL_TALK * to_directions(small_talk - origin))
    cohesion = measure_cohesion(centred, clusters)
    # What fits nowhere ends up in a few loose clusters, which stay only if a count asks for them.
    least = min(_LEAST_COHESION, 0.75 * np.median(cohesion[is_topic]))
    stays = is_topic if count else is_topic & (cohesion >= least)
    reaches = np.maximum(_LEAST_REACH, _REACH * cohesion[stays]).astype(np.int64)
    return Centres(origin, np.vstack((found[stays], found[~is_topic], others)), reaches)


def _are_small_talk(clusters: Directions, small_talk: Directions) -> Bools:
    """Find the clusters that are like one kind of small talk, or like all of it together."""
    chatter = to_directions(small_talk.sum(axis=0, keepdims=True))[0]
    found: Bools = (clusters @ small_talk.T).max(axis=1) >= _SMALL_TALK_CLUSTER
    found |= clusters @ chatter >= _CHATTER_CLUSTER
    return found


def _sort_by_size(centres: Centres, messages: Directions) -> Centres:
    sizes = np.bincount(centres.assign(messages) + 1, minlength=len(centres.reaches) + 1)[1:]
    order = np.argsort(-sizes, kind="stable")
    directions = np.vstack((centres.directions[order], centres.directions[len(order) :]))
    return Centres(centres.origin, directions, centres.reaches[order])


def name_topics(members: list[list[str]], centres: Centres, embedder: Embedder) -> list[str]:
    """Return a token for each topic, from the words that its messages have and others lack.

    The last list of `members` is that of the messages without a topic.
    """
    unfit = stop_words("chat") | word_list("not-topic-names")
    split = [[split_words(text) for text in texts] for texts in members]
    uses = [Counter(word for words in each for word in dict.fromkeys(words)) for each in split]
    all_uses, total = sum(uses, Counter()), sum(map(len, members))
    tokens: list[str] = []
    for messages, used, centre in zip(split[:-1], uses, centres.directions, strict=False):
        fit = [word for word, _ in used.most_common() if word.isalnum() and word not in unfit]
        words = [word for word in fit[:40] if used[word] > 1] or fit[:40]
        directions = embedder.embed(words)
        shares = np.array([used[word] / len(messages) for word in words])
        usual = np.array([all_uses[word] / total for word in words])
        scores = shares * (shares / usual) ** 0.25 * (0.2 + directions @ centre / ALIKE).clip(0.01)
        ranked: list[int] = []
        for row in np.argsort(-scores, kind="stable").tolist():
            if (directions[ranked] @ directions[row] < 0.68 * ALIKE).all():
                ranked.append(row)
        least = 1 + sum(scores[row] >= 0.2 * scores[ranked[0]] for row in ranked[1:3])
        choices = _list_names([words[row] for row in ranked], least, messages)
        tokens.append(next(name + ENDING for name in choices if name + ENDING not in tokens))
    return tokens


def _list_names(words: list[str], least: int, messages: list[list[str]]) -> Iterator[str]:
    """Give ever longer names, with their words in the order that the messages have them."""
    places = defaultdict(list)
    for message in messages:
        for word in set(words[:5]).intersection(message):
            places[word].append((message.index(word) + 0.5) / len(message))
    for length in range(least, 6):
        name = "_".join(sorted(words[:length], key=lambda w: sum(places[w]) / len(places[w])))
        yield (name := name[:70] or "unnamed")
    yield from (f"{name}_{number}" for number in count_from(2))
