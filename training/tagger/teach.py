"""Step 1: fine-tune the teacher on the web treebank, and then on chat examples too."""

from pathlib import Path
from random import Random

import torch

from training.tagger.respelling import respell, with_emoticons_as_interjections
from training.tagger.sentences import model_labelled_examples, read_columns, words_of
from training.tagger.teacher import Teacher


def teach(data: Path, work: Path) -> None:
    random = Random(0)
    torch.manual_seed(0)
    gold = list(map(with_emoticons_as_interjections, read_columns(data / "pos/ewt-train.tsv.gz")))
    teacher = Teacher()
    teacher.fine_tune([respell(sentence, random) for sentence in gold], rate=1e-4, random=random)

    second_pass = random.sample(gold, len(gold) // 3) + 3 * model_labelled_examples()
    second_pass = [respell(sentence, random) for sentence in second_pass]
    teacher.fine_tune(second_pass, rate=4e-5, random=random)
    teacher.model.save_pretrained(work / "teacher")

    tuning = list(map(with_emoticons_as_interjections, read_columns(data / "pos/ewt-dev.tsv")))
    labelled = teacher.label([words_of(sentence) for sentence in tuning])
    hits = [
        a == b for pair in zip(tuning, labelled, strict=True) for a, b in zip(*pair, strict=True)
    ]
    print(f"The teacher gets {sum(hits) / len(hits):.2%} of the tokens of ewt-dev right.")
