"""Choose the vocabulary and the training sentences, and have the teacher embed both.

The public text uses few of the vocabulary's words. So a third of the sentences are real ones in
which some words have been swapped for others, until every word has been seen in a few.
"""

import gzip
import json
import random
import re
from collections import Counter
from itertools import cycle, groupby
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from coarsen.annotation.topics.vectors import split_words
from coarsen.core.paths import RESOURCES

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = {
    "banking77": 7500,
    "clinc150": 11000,
    "sgd": 4000,
    "ubuntu": 8000,
    "tweets": 4500,
    "web": 7000,
}
SWAPPED_SENTENCES = 26_000
LEAST_USES = 12
"""A word that the teacher spells from pieces gets a vector of its own if it is used this often."""
_ADDRESSED = re.compile(r"^(\S+)[:,] ")


def read_sources(data: Path) -> dict[str, list[str]]:
    """Return the texts of each source. Labels are never read."""

    def read(name: str) -> str:
        return gzip.decompress((data / name).read_bytes()).decode()

    sources = {
        name: [line.partition("\t")[2] for line in read(f"intents/{name}-train.tsv.gz").split("\n")]
        for name in ("banking77", "clinc150", "sgd")
    }
    chat = re.split(r"\s*__eo[ut]__\s*", read("ubuntu/channel.txt.gz"))
    addressed = Counter(found[1].lower() for text in chat if (found := _ADDRESSED.match(text)))
    used = Counter(word for text in chat for word in text.lower().split())
    nicknames = {name for name, count in addressed.items() if count > used[name] / 2}
    sources["ubuntu"] = [
        " ".join(word for word in text.split() if word.lower().strip(":,") not in nicknames)
        for text in chat
    ]
    tweets = (read("names/btc-train.jsonl.gz") + read("names/wnut17-train.jsonl.gz")).split("\n")
    sources["tweets"] = [json.loads(line)["messages"][0]["content"] for line in tweets if line]
    sources["web"] = [
        re.sub(r" (n't|'\w+)", r"\1", " ".join(row.split("\t")[0] for row in block.split("\n")))
        for name in ("ewt-train", "masc")
        for block in read(f"pos/{name}.tsv.gz").split("\n\n")
    ]
    return sources


def choose_vocabulary(sentences: list[list[str]], pieces: dict[str, int]) -> list[str]:
    """Return the teacher's pieces that `split_words` can give, and the frequent words it lacks."""
    usable = [piece for piece in sorted(pieces, key=pieces.get) if _is_usable(piece)]
    uses = Counter(word for sentence in sentences for word in set(sentence))
    frequent = (word for word, count in uses.items() if count >= LEAST_USES)
    return usable + sorted(word for word in frequent if word not in pieces)


def _is_usable(piece: str) -> bool:
    return bool(re.fullmatch(r"##[a-z0-9]+|\d", piece)) or split_words(piece) == [piece]


def swap_words(frames: list[list[str]], vocabulary: list[str], rng: random.Random) -> list[str]:
    """Return short sentences in which words of the whole vocabulary take turns to stand."""
    fixed = {
        word
        for name in ("chat", "light-verbs")
        for word in (RESOURCES / "stopwords" / f"{name}.txt").read_text().split("\n")
    }
    words = [word for word in vocabulary if word.isalpha() and len(word) > 2]
    turns = cycle(rng.sample(words, len(words)))
    frames = [frame for frame in frames if 5 <= len(frame) <= 10]

    def swap(word: str) -> str:
        is_free = len(word) > 3 and word.isalpha() and word not in fixed
        return next(turns) if is_free and rng.random() < 0.7 else word

    return [" ".join(map(swap, frame)) for frame in rng.choices(frames, k=SWAPPED_SENTENCES)]


@torch.inference_mode()
def embed(model: torch.nn.Module, texts: list[list[int]]) -> np.ndarray:
    """Return the teacher's unit vectors. Texts of one length go together, to save padding."""
    vectors = torch.empty(len(texts), model.config.hidden_size)
    order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    for length, rows in groupby(order, key=lambda row: len(texts[row])):
        for batch in torch.tensor(list(rows)).split(max(1, 512 // length)):
            states = model(torch.tensor([texts[row] for row in batch])).last_hidden_state
            vectors[batch] = torch.nn.functional.normalize(states.mean(1))
    return vectors.numpy().astype(np.float16)


def teach(data: Path, lessons: Path) -> None:
    """Write the sentences, the vocabulary and what the teacher makes of each to `lessons`."""
    rng = random.Random(0)
    tokenizer = AutoTokenizer.from_pretrained(TEACHER)
    model = AutoModel.from_pretrained(TEACHER).eval()
    sources = {name: list(map(split_words, texts)) for name, texts in read_sources(data).items()}
    pieces = tokenizer.get_vocab()
    vocabulary = choose_vocabulary([each for texts in sources.values() for each in texts], pieces)

    chosen = {}
    for name, count in SENTENCES.items():
        shortest = 5 if name in ("ubuntu", "tweets", "web") else 2
        fitting = {" ".join(words) for words in sources[name] if shortest <= len(words) <= 26}
        chosen[name] = rng.sample(sorted(fitting), count)
    frames = [text.split() for texts in chosen.values() for text in texts]
    chosen["swapped"] = swap_words(frames, vocabulary, rng)
    texts = [text for each in chosen.values() for text in each]

    spellings = [
        [pieces[word]] if word in pieces else tokenizer.encode(word, add_special_tokens=False)
        for word in vocabulary
    ]
    inputs = model.get_input_embeddings().weight.detach()
    alone = [[tokenizer.cls_token_id, *ids, tokenizer.sep_token_id] for ids in spellings]
    in_sentences = tokenizer(texts)["input_ids"]
    print(f"{len(vocabulary):,} words; {sum(map(len, alone + in_sentences)):,} tokens", flush=True)
    np.savez(
        lessons,
        vocabulary=vocabulary,
        inputs=torch.stack([inputs[ids].mean(0) for ids in spellings]).half().numpy(),
        piece_counts=list(map(len, spellings)),
        alone=embed(model, alone),
        texts=texts,
        sources=[name for name, each in chosen.items() for _ in each],
        targets=embed(model, in_sentences),
    )
