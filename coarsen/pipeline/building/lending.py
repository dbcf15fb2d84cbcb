"""Encoding with the vocabularies of another data set."""

from coarsen.core.corpora import Corpus
from coarsen.core.errors import CoarsenError
from coarsen.store.hashes import vocabulary_digest
from coarsen.store.layout import vocabulary_path
from coarsen.store.manifest import Manifest, Recipe
from coarsen.store.snapshot import Snapshot


def borrowed_digest(lender: Snapshot[Manifest], corpus: Corpus, streams: tuple[str, ...]) -> str:
    """The SHA-256 of the lender's vocabularies, if they are intact and fit this build."""
    label, manifest = lender.label, lender.manifest
    if manifest.corpus != corpus:
        raise CoarsenError(
            f"The ids of {label} are for the {manifest.corpus.name} corpus, and this input is "
            f"{corpus.name}. Pass --corpus {manifest.corpus.name}, or leave out --vocab-from."
        )
    if missing := [stream for stream in streams if stream not in manifest.streams]:
        raise CoarsenError(
            f"{label} has no {missing[0]} vocabulary. Leave out --lexicon, or name only its "
            "own streams with --scheme."
        )
    with lender.reading():
        return vocabulary_digest(lender.check_hash(vocabulary_path(stream)) for stream in streams)


def lender_notes(lender: Snapshot[Manifest], recipe: Recipe) -> list[str]:
    """Other tools are allowed, as for text that is already tokenized, but may be an oversight."""
    manifest = lender.manifest
    differs = {
        "tokenizer": manifest.settings.tokenizer != recipe.settings.tokenizer,
        "tagger": manifest.tagger != recipe.tagger,
        "lexicon": manifest.lexicon != recipe.lexicon,
    }
    tools = [tool for tool in differs if differs[tool]]
    return [f"Note: {lender.label} was built with another {tool}." for tool in tools]
