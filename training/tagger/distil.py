"""Step 3: train the small model on the gold data, the examples and the teacher's labels."""

from collections import Counter
from pathlib import Path
from random import Random

from coarsen.annotation.tagging.builtin import BuiltinModel
from training.tagger.chat_habits import corrected, nicknames_in, varied, with_chat_interjections
from training.tagger.fitting import fit
from training.tagger.sentences import (
    Sentence,
    model_labelled_examples,
    read_columns,
    read_slashed,
)

PASSES = 14
GOLD_REPEATS, EXAMPLE_REPEATS = 2, 4


def distil(data: Path, work: Path, passes: int = PASSES) -> BuiltinModel:
    random = Random(0)
    gold = list(map(with_chat_interjections, read_columns(data / "pos/ewt-train.tsv.gz")))
    examples = list(map(with_chat_interjections, model_labelled_examples()))
    irc, masc = _teacher_labels(work, "irc"), _teacher_labels(work, "masc")
    nicknames = nicknames_in(irc)
    counts = Counter(word.lower() for each in gold + examples + irc + masc for word, _ in each)
    sources = GOLD_REPEATS * gold + EXAMPLE_REPEATS * examples + irc + masc
    orders = (random.sample(sources, len(sources)) for _ in range(passes))
    return fit(([varied(each, nicknames, random) for each in order] for order in orders), counts)


def _teacher_labels(work: Path, source: str) -> list[Sentence]:
    shards = sorted(work.glob(f"{source}-*.txt"))
    return [corrected(sentence) for shard in shards for sentence in read_slashed(shard)]
