"""Let a pretrained model find the names in chat and web text.

The teacher is slow, so it reads only short texts with a word that could be a name, and each such
word only a few times.
"""

import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from training.tagger.sentences import Sentence, read_columns

TEACHER = "dslim/bert-base-NER"
_LONGEST = 140
_SAID = re.compile(r"^\[\d\d:\d\d\] <([^>]+)> (.+)$", re.MULTILINE)
_CAPITALIZED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")


def read_logs(folder: Path) -> Iterator[tuple[str, set[str]]]:
    """Yield each message of these logs, with its log's nicknames in lower case."""
    for path in sorted(folder.iterdir()):
        said = _SAID.findall(gzip.decompress(path.read_bytes()).decode(errors="replace"))
        nicknames = {author.lower() for author, _ in said}
        yield from ((text, nicknames) for _, text in said)


def read_prose(data: Path) -> list[Sentence]:
    """Return the tagged sentences of EWT and MASC: mail, forums, tweets, speech and more."""
    pos = data / "pos"
    return read_columns(pos / "ewt-train.tsv.gz") + read_columns(pos / "masc.tsv.gz")


def join_words(sentence: Sentence) -> str:
    """Return the sentence roughly as it was typed."""
    text = " ".join(word for word, _ in sentence)
    return re.sub(r" (?=[,.;:!?)]|n't|'(?:s|m|re|ve|ll|d)\b)|(?<=\() ", "", text)


def choose_texts(texts: Iterable[tuple[str, list[str]]], count: int) -> list[str]:
    """Draw short texts, each with one of its listed words that was drawn less than twice."""
    short = [pair for pair in texts if pair[1] and len(pair[0]) <= _LONGEST]
    random.Random(0).shuffle(short)
    seen: Counter[str] = Counter()
    chosen = []
    for text, words in short:
        if min(seen[word] for word in words) < 2:
            seen.update(words)
            chosen.append(text)
    return chosen[:count]


def teach(data: Path, output: Path) -> None:
    """Write each chosen text, with the teacher's chance that each of its words is a name."""
    logs = (
        (text, [word for word in _CAPITALIZED.findall(text) if word.lower() not in nicknames])
        for text, nicknames in read_logs(data / "irc" / "train" / "logs")
    )
    prose = (
        (join_words(sentence), [word for word, tag in sentence if tag == "NNP"])
        for sentence in read_prose(data)
    )
    texts = [("logs", text) for text in choose_texts(logs, 2500)]
    texts += [("prose", text) for text in choose_texts(prose, 6000)]
    tokenizer = AutoTokenizer.from_pretrained(TEACHER)
    model = AutoModelForTokenClassification.from_pretrained(TEACHER).eval()
    person = [label for label, name in model.config.id2label.items() if name.endswith("PER")]
    model = torch.ao.quantization.quantize_dynamic(
        model, {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
    )
    texts.sort(key=lambda pair: len(tokenizer.tokenize(pair[1])))
    with output.open("w", encoding="utf-8") as file, torch.inference_mode():
        for start in range(0, len(texts), 32):
            batch = texts[start : start + 32]
            pieces = tokenizer([text for _, text in batch], padding=True, return_tensors="pt")
            chances = model(**pieces).logits.softmax(2)[:, :, person].sum(2).tolist()
            for (source, text), encoding, row in zip(batch, pieces.encodings, chances, strict=True):
                words = [
                    [*encoding.word_to_chars(word), round(row[encoding.word_to_tokens(word)[0]], 3)]
                    for word in sorted(set(encoding.word_ids) - {None})
                ]
                print(json.dumps({"source": source, "text": text, "words": words}), file=file)
