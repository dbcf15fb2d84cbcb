"""The tokenizers as plain functions of one utterance, with no cache and no short cut."""

from sacremoses import MosesTokenizer

from coarsen.annotation.tokenizers.chat import cleaned, token_pattern

_MOSES = MosesTokenizer(lang="en")


def moses(text):
    return _MOSES.tokenize(text, escape=False)


def chat(text, corpus):
    pattern = token_pattern(corpus)
    return [token for chunk in text.split() for token in pattern.findall(cleaned(chunk))]
