"""Settings as a worker needs them, since it may run in another folder or on another machine."""

from dataclasses import replace
from pathlib import Path

from coarsen.annotation.schemes.registry import find_scheme
from coarsen.core.errors import CoarsenError
from coarsen.core.plugins import Plugin, find_plugin
from coarsen.core.settings import Settings


def prepared(settings: Settings) -> Settings:
    """With absolute paths, and with the user's functions loaded."""
    back_end, _, model = settings.tagger.partition(":")
    is_folder = bool(model) and Path(model).exists()
    return replace(
        settings,
        tagger=f"{back_end}:{Path(model).absolute()}" if is_folder else settings.tagger,
        lexicon=None if settings.lexicon is None else Path(settings.lexicon).absolute(),
        scheme=tuple(find_scheme(spec).spec for spec in settings.scheme),
        filter=tuple(map(_find_filter, settings.filter)),
    )


def _find_filter(spec: object) -> Plugin:
    if plugin := find_plugin(spec, "coarsen.filters"):
        return plugin
    raise CoarsenError(f"There is no filter {spec!r}. Name a function, as in FILE.py:NAME.")
