"""The teacher: a pretrained encoder, fine-tuned to tag each word at its first piece."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from tqdm import tqdm
from transformers import AutoModelForTokenClassification, AutoTokenizer

from coarsen.annotation.tagging.tagset import TAG_IDS, TAGS
from training.tagger.sentences import Sentence, words_of

ENCODER = "FacebookAI/roberta-base"
_LONGEST_WORD = 24  # Characters: the tail of a URL costs many pieces and says nothing.


class Teacher:
    def __init__(self, weights: Path | str = ENCODER) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER, add_prefix_space=True)
        self.model = AutoModelForTokenClassification.from_pretrained(
            weights, num_labels=len(TAGS), attention_probs_dropout_prob=0.0
        )

    def fine_tune(self, sentences: list[Sentence], *, rate: float, random: Random) -> None:
        """One pass, with a short warm-up and then a linear decay."""
        self.model.train()
        # The lowest layers need no change, and leaving them saves a quarter of the time.
        self.model.base_model.embeddings.requires_grad_(False)
        self.model.base_model.encoder.layer[:4].requires_grad_(False)
        batches = list(_by_length([words_of(sentence) for sentence in sentences], words=400))
        random.shuffle(batches)
        optimizer = torch.optim.AdamW(self.model.parameters(), lr=rate, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / 30, 1 - step / len(batches))
        )
        for batch in tqdm(batches, mininterval=20):
            tags = torch.tensor([TAG_IDS[tag] for index in batch for _, tag in sentences[index]])
            with torch.autocast("cpu", torch.bfloat16):
                scores = self._scores([words_of(sentences[index]) for index in batch])
            torch.nn.functional.cross_entropy(scores.float(), tags).backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()

    @torch.inference_mode()
    def label(self, texts: Sequence[list[str]]) -> list[Sentence]:
        self.model.eval().bfloat16()
        labelled: list[Sentence] = [[] for _ in texts]
        for batch in _by_length(texts, words=600):
            tags = iter(self._scores([texts[index] for index in batch]).argmax(1).tolist())
            for index in batch:
                labelled[index] = [(word, TAGS[next(tags)]) for word in texts[index]]
        return labelled

    def _scores(self, texts: list[list[str]]) -> Any:
        short = [[word[:_LONGEST_WORD] for word in words] for words in texts]
        pieces = self.tokenizer(short, is_split_into_words=True, padding=True, return_tensors="pt")
        rows = [row for row, words in enumerate(texts) for _ in words]
        firsts = [
            pieces.word_to_tokens(row, index).start
            for row, words in enumerate(texts)
            for index in range(len(words))
        ]
        return self.model(**pieces).logits[rows, firsts]


def _by_length(texts: Sequence[list[str]], words: int) -> Iterator[list[int]]:
    """Batches of texts that will have about as many pieces each, so that little is padding."""
    batch: list[int] = []
    for index in sorted(range(len(texts)), key=lambda index: _piece_estimate(texts[index])):
        batch.append(index)
        if len(batch) * (len(texts[index]) + 2) >= words:
            yield batch
            batch = []
    if batch:
        yield batch


def _piece_estimate(words: list[str]) -> float:
    return sum(
        1 + len(word) / 30
        if word.isalpha() and not word.isupper()
        else 0.6 + min(len(word), _LONGEST_WORD) / 2.5
        for word in words
    )
