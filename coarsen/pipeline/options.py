"""The keyword options of the streaming functions, named as on the command line."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any, TypeAlias, TypedDict

from coarsen.annotation.annotator import Settings
from coarsen.core.paths import StrPath
from coarsen.readers import Inputs, ReadOptions

InputPaths: TypeAlias = StrPath | Iterable[StrPath]


class Options(TypedDict, total=False):
    format: str | None
    corpus: str | None
    encoding: str
    skip_bad: bool
    chains: str
    tokenizer: str
    tagger: str
    lexicon: StrPath | None
    workers: int
    """1 unless given, since more need the caller's code under `if __name__ == "__main__":`."""
    progress: bool
    """Show a bar, if standard error is a terminal."""


def open_inputs(paths: InputPaths, options: Options) -> tuple[Inputs, Settings]:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    inputs = Inputs(paths, ReadOptions(**_fields_of(ReadOptions, options)))
    return inputs, Settings(**_fields_of(Settings, options) | {"corpus": inputs.corpus.name})


def _fields_of(kind: type, options: Options) -> dict[str, Any]:
    names = {field.name for field in fields(kind)}
    return {name: value for name, value in options.items() if name in names}
