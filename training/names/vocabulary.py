"""What is known of characters and words before training: lists, and pretrained vectors."""

import importlib
import json
import math
import pkgutil
import string
import unicodedata
from functools import cache

import numpy as np
import srsly
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from spacy.strings import hash_string
from spacy.util import get_package_path
from transformers import AutoTokenizer

from coarsen.cleaning.masking import people
from coarsen.core.paths import RESOURCES
from training.names.teach import TEACHER
from training.tagger.sentences import content_lines

# Each encoder, its input embeddings, and what marks the start of a word.
_ENCODERS = (
    (TEACHER, "bert.embeddings.word_embeddings.weight", ""),
    ("FacebookAI/roberta-base", "roberta.embeddings.word_embeddings.weight", "Ġ"),
)
_AXES = 64
_LANGUAGES = "af ar ca cs da de es fi fr hi hr hu id it ko nb nl pl pt ro ru sq sv tl tr yo zh"
_SIGNS = {*string.punctuation, *"–—…£€", "0", "00", "000", "0000"}


@cache
def build_alphabet() -> people.Alphabet:
    """Classify the characters of Unicode's first plane."""
    characters = list(map(chr, range(0x10000)))
    plain = [
        unicodedata.normalize("NFKD", c)[0].lower()[0] if c.isalpha() else c for c in characters
    ]
    codes = np.array(list(map(ord, plain)))
    codes[[ord("’"), ord("“"), ord("”")]] = ord("'"), ord('"'), ord('"')
    codes[ord("1") : ord("9") + 1] = ord("0")
    return people.Alphabet(np.array(list(map(_classify, characters)), np.uint8), codes.astype("u2"))


def _classify(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace() or category == "Cc":
        return people.SPACE
    if category[0] == "M" or category == "Cf":
        return people.SILENT
    if category[0] == "L":
        script = 0 if "LATIN" in unicodedata.name(character, "") else people.FOREIGN
        return script | (people.UPPER if character.isupper() else people.LOWER)
    if category == "Nd":
        return people.DIGIT
    return {"_": people.UNDERSCORE, "@": people.AT}.get(character, people.SIGN)


@cache
def read_faker(provider: str, prefix: str, locales: str = "") -> dict[str, list[str]]:
    """Return, for each of Faker's locales, the words of the lists whose names have this prefix."""
    package = importlib.import_module(f"faker.providers.{provider}")
    found = {}
    for module in pkgutil.iter_modules(package.__path__):
        if module.name.startswith(locales):
            lists = vars(importlib.import_module(f"{package.__name__}.{module.name}").Provider)
            words = {
                word
                for name, items in lists.items()
                if name.startswith(prefix) and isinstance(items, list | tuple | dict)
                for word in items
                if isinstance(word, str) and word.replace(" ", "").isalpha() and len(word) > 1
            }
            if words:
                found[module.name] = sorted(words)
    return found


def read_languages() -> dict[str, list[str]]:
    """Return common words of languages other than English: spaCy's stop words, and Faker's."""
    found = {code[:2]: words for code, words in read_faker("lorem", "word_list").items()}
    for code in _LANGUAGES.split():
        stop_words = importlib.import_module(f"spacy.lang.{code}.stop_words").STOP_WORDS
        found[code] = found.get(code, []) + sorted(filter(str.isalpha, stop_words))
    return {code: words for code, words in found.items() if code != "en"}


def lower_all(lists: dict[str, list[str]]) -> set[str]:
    return {word.lower() for words in lists.values() for word in words}


@cache
def read_software() -> set[str]:
    """Return the lexicon's programs, devices and commands."""
    files = (RESOURCES / "lexicon").glob("*.txt")
    lines = (line for f in files if f.name[:3] in ("ent", "com") for line in content_lines(f))
    return {word.lower() for line in lines for word in line.split() if word.isalpha()}


def describe_words() -> tuple[np.ndarray, torch.Tensor]:
    """Return the known words' sorted keys, and a row of facts for each and for the unknown word."""
    vectors = next(get_package_path("en_core_web_lg").glob("*/vocab"))
    rows = srsly.read_msgpack(vectors / "key2row")
    spelt = sorted(json.loads((vectors / "strings.json").read_text(encoding="utf-8")))
    row_of = {w.lower(): rows[key] for w in spelt if (key := hash_string(w)) in rows}
    lists = [
        lower_all(read_faker("person", "first", "en_US")),
        lower_all(read_faker("person", "first")),
        lower_all(read_faker("person", "last")),
        read_software(),
    ]
    listed = {w for w in set(row_of).union(*lists) if w.isalpha() and len(w) < 15}
    # Where accents alone tell words apart, the plain one stands for all.
    words = sorted(
        {w for w in listed if ord(max(w)) < 0x530} | _SIGNS, key=lambda w: (not w.isascii(), w)
    )
    split = build_alphabet().split_words(words)
    whole = np.flatnonzero(np.bincount(split.rows)[split.rows] == 1)
    keys, firsts = np.unique(split.keys[split.ids[whole]], return_index=True)
    words = [words[row] for row in split.rows[whole[firsts]]] + [""]
    places = np.array([row_of.get(word, -1) for word in words])
    table = torch.from_numpy(np.load(vectors / "vectors"))[places]
    table = torch.nn.functional.normalize(table) * 12 * torch.tensor(places >= 0)[:, None]
    flags = torch.tensor([[word in known for known in (row_of, *lists)] for word in words])
    encoded = [_look_up_pieces(words, *encoder) for encoder in _ENCODERS]
    return keys, torch.cat([flags, table, *encoded], dim=1).half()


def _look_up_pieces(words: list[str], encoder: str, tensor: str, mark: str) -> torch.Tensor:
    """Return the encoder's vector for each capitalized word, and its rank with and without case."""
    ids = AutoTokenizer.from_pretrained(encoder).get_vocab()
    with safe_open(hf_hub_download(encoder, "model.safetensors"), "pt") as weights:
        table = weights.get_tensor(tensor)
    lower, title = (
        torch.tensor([ids.get(mark + spell(word), -1) if word else -1 for word in words])
        for spell in (str.lower, str.capitalize)
    )
    used = table[title[title >= 0]]
    centred = used - used.mean(0)
    reduced = centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -_AXES:]
    vectors = torch.zeros(len(words), _AXES)
    vectors[title >= 0] = reduced / reduced.std()
    # Pieces are numbered by how common they are, so the ranks say how often a word has a capital.
    ranks = [(i >= 0) * (math.log(len(table)) + 1 - (i + 2).log()) for i in (lower, title)]
    return torch.cat([vectors, torch.stack(ranks, dim=1)], dim=1)
