"""Tagged sentences, and the two file forms that hold them."""

import gzip
from pathlib import Path
from random import Random

from coarsen.annotation.tokenizers import Tokenizer, Tokens
from coarsen.core.corpora import UBUNTU
from coarsen.joining.planning import read_dialogues
from coarsen.readers.inputs import Inputs

Sentence = list[tuple[str, str]]
EXAMPLES = Path(__file__).parent.parent / "examples"


def read_columns(path: Path) -> list[Sentence]:
    """`word<TAB>tag` lines, with a blank line after each sentence."""
    content = path.read_bytes()
    text = (gzip.decompress(content) if path.suffix == ".gz" else content).decode()
    blocks = ([line.split("\t") for line in block.split("\n")] for block in text.split("\n\n"))
    sentences = ([(row[0], row[1]) for row in block if len(row) == 2] for block in blocks)
    return list(filter(None, sentences))


def read_slashed(path: Path) -> list[Sentence]:
    """One sentence a line, as `word/TAG word/TAG`."""
    return [
        [(word, tag) for word, _, tag in (item.rpartition("/") for item in line.split())]
        for line in content_lines(path)
    ]


def read_irc_messages(data: Path) -> Tokens:
    """Return the messages of the train and dev logs, shuffled and untagged."""
    batches = read_dialogues(Inputs(data / "ubuntu/channel.txt.gz"))
    texts = [text for batch in batches for text in batch.bodies]
    Random(0).shuffle(texts)
    return Tokenizer("chat", UBUNTU)(texts)


def as_slashed(sentence: Sentence) -> str:
    return " ".join(f"{word}/{tag}" for word, tag in sentence)


def content_lines(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8").split("\n")
    return [line for line in lines if line.strip("# ") and not line.startswith("# ")]


def model_labelled_examples() -> list[Sentence]:
    kinds = ("chat", "support", "tweets")
    return [sentence for kind in kinds for sentence in read_slashed(EXAMPLES / f"{kind}.txt")]


def words_of(sentence: Sentence) -> list[str]:
    return [word for word, _ in sentence]
