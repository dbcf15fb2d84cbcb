"""A build's settings: refused where they make no sense, and otherwise put in one spelling."""

import codecs
import re
from collections.abc import Mapping, Sized
from dataclasses import replace
from typing import Any

from coarsen.core.errors import CoarsenError
from coarsen.core.settings import DEFAULT_SPLIT, DEFAULTS, Settings, flag_of
from coarsen.pipeline.building.splitting import checked_shares
from coarsen.store.layout import ACTIVITY_ENTITY, NOUN, STREAM_NAME, WORDS, stream_of
from coarsen.store.schema import utterance_schema

_CUT_OFFS = {WORDS: "max_words", NOUN: "max_nouns", ACTIVITY_ENTITY: "max_activity_entities"}
CUT_OFF_SETTINGS = (*_CUT_OFFS.values(), "cut_off")
# The keys of a batch, the arrays of a part, and the columns that the views add.
_TAKEN = ("words", "indices", "utterances", "speakers", "dialogues", "turns", "split")


def by_split(inputs: Any, **ready_made: Any) -> Mapping[str | None, Any]:
    given: dict[str | None, Any] = {s: paths for s, paths in ready_made.items() if _is_given(paths)}
    if _is_given(inputs) == bool(given):
        raise CoarsenError(
            "Give either inputs to be split, or ready-made splits with --train, --validation "
            "and --test."
        )
    return given or {None: inputs}


def normalized(settings: Settings, streams: tuple[str, ...], *, ready_made: bool) -> Settings:
    """Return the settings in one spelling. Those with no effect become None, to change nothing."""
    _check_names(streams, [name for name, _ in settings.kept])
    if ready_made and settings.split is not None:
        raise CoarsenError("--split has no effect on ready-made splits. Leave it out.")
    if not ready_made and settings.seed is None:
        raise CoarsenError("--seed is None. Give a whole number from 0, or ready-made splits.")
    shares = DEFAULT_SPLIT if settings.split is None else settings.split
    cut_offs = _cut_offs(settings, streams)
    own_flags: dict[str, Any] = {name: cut_offs.pop(stream) for stream, name in _CUT_OFFS.items()}
    return replace(
        settings,
        encoding=codecs.lookup(settings.encoding).name,
        split=None if ready_made else checked_shares(shares),
        seed=None if ready_made else settings.seed,
        cut_off=tuple(f"{stream}={size}" for stream, size in sorted(cut_offs.items()) if size),
        **own_flags,
    )


def cut_off_of(settings: Settings, stream: str) -> int | None:
    """Return a stream's cut-off in settings that are `normalized`. None keeps all."""
    if stream in _CUT_OFFS:
        cut_off: int | None = getattr(settings, _CUT_OFFS[stream])
        return cut_off
    return dict(map(_parse_cut_off, settings.cut_off)).get(stream)


def recorded(settings: Settings, vocabularies: str | None) -> Settings:
    """Return the settings as the manifest keeps them, with digests in the place of paths."""
    filters = [f"{plugin.name}@{plugin.code[:16]}" for plugin in settings.filter]
    excluded = sorted(benchmark.sha256 for benchmark in settings.exclude)
    digests: dict[str, Any] = {"filter": filters, "exclude": excluded, "vocab_from": vocabularies}
    return Settings(**settings.recorded() | digests)


def _is_given(inputs: Any) -> bool:
    return len(inputs) > 0 if isinstance(inputs, Sized) else inputs is not None


def _cut_offs(settings: Settings, streams: tuple[str, ...]) -> dict[str, int | None]:
    named = dict(map(_parse_cut_off, settings.cut_off))
    if unknown := named.keys() - set(streams):
        raise CoarsenError(
            f"--cut-off names {min(unknown)}, which is no stream. "
            f"Choose from: {', '.join(streams)}."
        )
    cut_offs = {stream: getattr(settings, name) for stream, name in _CUT_OFFS.items()} | named
    if not settings.vocab_from:
        return {stream: size or None for stream, size in cut_offs.items()}
    for stream, size in cut_offs.items():
        name = "cut_off" if stream in named else _CUT_OFFS[stream]
        if size not in (DEFAULTS[name], None, 0):
            raise CoarsenError(f"{flag_of(name)} has no effect with --vocab-from. Leave it out.")
    return dict.fromkeys(cut_offs)


def _parse_cut_off(entry: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"([\w-]+)=([0-9]{1,18})", entry)):
        raise CoarsenError(f"--cut-off is {entry!r}. Give a stream and a number, as in noun=5000.")
    return stream_of(match[1]), int(match[2])


def _check_names(streams: tuple[str, ...], kept: list[str]) -> None:
    """Refuse names that clash, also in case alone, which DuckDB and some file systems ignore."""
    taken = {*_TAKEN, *utterance_schema([], version=2).names, "words_lengths"}
    for stream in streams[1:]:
        if not STREAM_NAME.fullmatch(stream):
            raise CoarsenError(
                f"A scheme is named {stream!r}. Name it with a letter, and then up to 63 "
                "letters, digits or underscores."
            )
        names = {f"{stream.lower()}{ending}" for ending in ("", "_source", "_lengths", "_tokens")}
        if clash := names & taken:
            raise CoarsenError(
                f"The scheme {stream} needs the name {min(clash)}, which the data set uses "
                "already. Give each scheme once, or rename its function."
            )
        taken |= names
    columns = {name.lower() for name in ("split", *utterance_schema(streams, version=2).names)}
    for name in kept:
        if not name or name.lower() in columns:
            raise CoarsenError(
                f"--keep would make a second column {name!r}. Give the field another name, "
                f"as in --keep my_{name}=PATH."
            )
        columns.add(name.lower())
