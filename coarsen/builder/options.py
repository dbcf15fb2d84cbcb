"""A build's options: refused where they make no sense, and otherwise put in one spelling."""

import codecs
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from coarsen.annotation.annotator import Settings
from coarsen.builder import defaults
from coarsen.builder.corpus_files import Paths
from coarsen.builder.splitting import checked_shares
from coarsen.core.corpora import Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.store.hashes import file_faults, vocabulary_digest
from coarsen.store.layout import vocabulary_path
from coarsen.store.manifest import BuildSettings, Recipe, read_manifest

_CUT_OFFS = {
    "max_words": defaults.MAX_WORDS,
    "max_nouns": defaults.MAX_NOUNS,
    "max_activity_entities": None,
}


def by_split(inputs: Paths | None, **ready_made: Paths | None) -> Mapping[str | None, Paths]:
    given: dict[str | None, Paths] = {split: paths for split, paths in ready_made.items() if paths}
    if bool(inputs) == bool(given):
        raise CoarsenError(
            "Give either inputs to be split, or ready-made splits with --train, --validation "
            "and --test."
        )
    return {None: inputs} if inputs else given


def annotation_settings(
    corpus: Corpus, tokenizer: str, tagger: str, lexicon: StrPath | None
) -> Settings:
    """With absolute paths, since a worker may run in another folder."""
    back_end, _, model = tagger.partition(":")
    if model and Path(model).exists():
        tagger = f"{back_end}:{Path(model).absolute()}"
    folder = None if lexicon is None else Path(lexicon).absolute()
    return Settings(corpus.name, tokenizer, tagger, folder)


def checked(settings: BuildSettings, *, ready_made: bool) -> BuildSettings:
    """Settings that have no effect become None, so that they cannot make a folder out of date."""
    _check_number("shard_size", settings.shard_size, least=1)
    _check_number("seed", settings.seed, least=0)
    if ready_made and settings.split is not None:
        raise CoarsenError("--split has no effect on ready-made splits. Leave it out.")
    shares = defaults.SPLIT if settings.split is None else settings.split
    return replace(
        settings,
        encoding=codecs.lookup(settings.encoding).name,
        split=None if ready_made else checked_shares(shares),
        seed=None if ready_made else settings.seed,
        **{name: _cut_off(settings, name) for name in _CUT_OFFS},
    )


def _cut_off(settings: BuildSettings, name: str) -> int | None:
    cut_off: int | None = getattr(settings, name)
    if cut_off is not None:
        _check_number(name, cut_off, least=0)
    if settings.vocab_from and cut_off not in (_CUT_OFFS[name], None, 0):
        raise CoarsenError(f"{_option(name)} has no effect with --vocab-from. Leave it out.")
    return None if settings.vocab_from else cut_off or None


def _check_number(name: str, value: object, *, least: int) -> None:
    if type(value) is not int or not least <= value < 10**18:
        raise CoarsenError(
            f"{_option(name)} is {value!r}. Give a whole number from {least}, of up to 18 digits."
        )


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def borrowed_vocabularies(folder: StrPath, corpus: Corpus, streams: tuple[str, ...]) -> str:
    """Their SHA-256, if they fit this build."""
    lender = read_manifest(folder)
    if lender.corpus != corpus:
        raise CoarsenError(
            f"The ids of {folder} are for the {lender.corpus.name} corpus, and this input is "
            f"{corpus.name}. Pass --corpus {lender.corpus.name}, or leave out --vocab-from."
        )
    if missing := [stream for stream in streams if stream not in lender.streams]:
        raise CoarsenError(f"{folder} has no {missing[0]} vocabulary. Leave out --lexicon.")
    hashes = {name: lender.files[name] for name in map(vocabulary_path, streams)}
    if faults := file_faults(Path(folder), hashes):
        raise CoarsenError(f"{folder} is damaged: {faults[0]}. Restore or rebuild it.")
    return vocabulary_digest(Path(folder), streams)


def lender_notes(folder: StrPath, recipe: Recipe) -> list[str]:
    """Other tools are allowed, as for text that is already tokenized, but may be an oversight."""
    lender = read_manifest(folder)
    differs = {
        "tokenizer": lender.settings.tokenizer != recipe.settings.tokenizer,
        "tagger": lender.tagger != recipe.tagger,
        "lexicon": lender.lexicon != recipe.lexicon,
    }
    return [f"Note: {folder} was built with another {tool}." for tool in differs if differs[tool]]
