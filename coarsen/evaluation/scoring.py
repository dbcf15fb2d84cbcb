"""Score files of responses against their references."""

import os
from collections.abc import Iterable
from itertools import chain

from coarsen.annotation.annotator import Annotator, annotator_for
from coarsen.core.corpora import UBUNTU, Corpus, corpus_named
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.settings import Settings
from coarsen.evaluation.estimates import Comparison, Evaluation, Sample, Scores, paired_bootstrap
from coarsen.evaluation.metrics import count_training, digest_of, information_scores, overlap_scores
from coarsen.evaluation.responses import ResponseFile, Responses, scheme_of
from coarsen.evaluation.vectors import read_vectors, similarity_scores
from coarsen.version import __version__

PROTOCOLS = ("default", "paper")
RESAMPLES = 1000
_DIGITS = 12


def evaluate(
    references: StrPath,
    responses: StrPath | Iterable[StrPath],
    *,
    coarse_references: bool = False,
    protocol: str = "default",
    train: StrPath | None = None,
    embeddings: StrPath | None = None,
    seed: int = 0,
    corpus: str | None = None,
    encoding: str = "utf-8",
    tokenizer: str = "chat",
    tagger: str = "builtin",
    lexicon: StrPath | None = None,
) -> Evaluation:
    """Score one or more files of responses. Line N of each answers line N of `references`.

    Args:
        references: A file with one true response a line.
        responses: A file of a model's responses, or several. The first is the baseline.
        coarse_references: Whether `references` holds activity-entity sequences, not words.
        protocol: "default", or "paper" to score as Serban et al. (2017) did, quirks included.
        train: A training corpus or a data set, to measure the responses' bits.
        embeddings: A file of word vectors: word2vec text or binary, or GloVe.
        seed: Seeds the paired bootstrap.
        corpus: Whose markers the lines have. By default they tell, and otherwise it is "ubuntu".
        encoding: The encoding of the text files.
        tokenizer: "chat", "moses", or "none" for text that is tokenized already.
        tagger: "builtin", "nltk", "spacy" or "spacy:MODEL".
        lexicon: A lexicon folder, in the place of the built-in one.
    """
    _check_options(protocol, seed, coarse_references and embeddings is not None)
    paths = [responses] if isinstance(responses, str | os.PathLike) else responses
    files = _read_in_step([references, *paths], encoding)
    settings = Settings(
        corpus=_choose_corpus(files, corpus).name,
        tokenizer=tokenizer,
        tagger=tagger,
        lexicon=lexicon,
    )
    annotator, paper = annotator_for(settings), protocol == "paper"
    notes: list[str] = []
    reference = files[0].as_references(annotator, notes, coarse=coarse_references)
    systems = [file.as_responses(annotator, notes, paper=paper) for file in files[1:]]
    signature = _make_signature(annotator, protocol)

    counts = None
    if train is not None:
        counts = count_training(train, settings, encoding, notes)
        signature["train"] = digest_of(counts)[:_DIGITS]
    samples = [
        overlap_scores(reference.coarse, system.coarse, scheme_of(annotator), paper=paper)
        | information_scores(system.words, counts)
        for system in systems
    ]
    if embeddings is not None:
        digest = _add_similarity(samples, embeddings, reference, systems, notes)
        signature["embeddings"] = digest[:_DIGITS]
    if len(systems) > 1:
        signature["seed"] = str(seed)

    comparisons = [{}, *paired_bootstrap(samples, seed=seed, resamples=RESAMPLES)]
    own = {} if coarse_references else information_scores(reference.words, counts)
    return Evaluation(
        pairs=len(reference.coarse),
        references=_summarize(reference, own, {}),
        responses=list(map(_summarize, systems, samples, comparisons)),
        notes=notes,
        signature="|".join(f"{key}:{value}" for key, value in signature.items()),
    )


def _check_options(protocol: str, seed: int, embeds_coarse_tokens: bool) -> None:
    if protocol not in PROTOCOLS:
        choices = ", ".join(PROTOCOLS)
        raise CoarsenError(f"There is no protocol {protocol!r}. Choose from: {choices}.")
    if not 0 <= seed < 1 << 32:
        raise CoarsenError(f"The seed is {seed}. Give one from 0 to {(1 << 32) - 1}.")
    if embeds_coarse_tokens:
        raise CoarsenError(
            "--embeddings compares words, and --coarse-references gives none. "
            "Give the references as words."
        )


def _read_in_step(paths: list[StrPath], encoding: str) -> list[ResponseFile]:
    """Read the files, or raise unless each has a line for every reference."""
    if len(paths) < 2:
        raise CoarsenError("There is nothing to score. Give at least one file of responses.")
    if paths.count("-") > 1:
        raise CoarsenError("Standard input can be read only once. Give the others as files.")
    references, *others = files = [ResponseFile.read(path, encoding) for path in paths]
    for file in others:
        if len(file.lines) != len(references.lines):
            raise CoarsenError(
                f"The files differ in length: {len(references.lines)} lines in "
                f"{references.label}, {len(file.lines)} in {file.label}. "
                "Give one response for each reference, and a blank line for an empty one."
            )
    if not any(map(str.strip, references.lines)):
        raise CoarsenError(f"{references.label} is empty. Give one reference a line.")
    return files


def _choose_corpus(files: list[ResponseFile], named: str | None) -> Corpus:
    if named is not None:
        return corpus_named(named)
    return next(filter(None, (file.corpus for file in files)), UBUNTU)


def _make_signature(annotator: Annotator, protocol: str) -> dict[str, str]:
    settings = annotator.settings
    source = "builtin" if settings.lexicon is None else annotator.lexicon.rules
    return {
        "coarsen": __version__,
        "lexicon": f"{source.replace('default', 'custom')}-{annotator.lexicon.digest[:_DIGITS]}",
        "tokenizer": settings.tokenizer,
        "tagger": annotator.tagger.identity,
        "protocol": protocol,
        "corpus": annotator.corpus.name,
    }


def _add_similarity(
    samples: list[dict[str, Sample]],
    path: StrPath,
    reference: Responses,
    systems: list[Responses],
    notes: list[str],
) -> str:
    """Add the embedding metrics to each system's, and return the digest of the vectors."""
    words = [list(chain.from_iterable(side.words)) for side in (reference, *systems)]
    vectors, digest = read_vectors(path, chain.from_iterable(words))
    for side, own in zip((reference, *systems), words, strict=True):
        if missing := sum(word not in vectors for word in own):
            notes.append(f"{side.label}: words without a vector: {missing:,} of {len(own):,}.")
    for scores, system in zip(samples, systems, strict=True):
        scores |= similarity_scores(reference.words, system.words, vectors)
    return digest


def _summarize(side: Responses, samples: dict[str, Sample], tests: dict[str, Comparison]) -> Scores:
    estimates = {metric: sample.estimate() for metric, sample in samples.items()}
    return Scores(side.label, side.coarse.count([]), estimates, tests)
