"""What every task of a build is told, and where it keeps its finished work."""

from dataclasses import dataclass
from pathlib import Path

from coarsen.annotation.annotator import Settings
from coarsen.core.corpora import CORPORA, Corpus
from coarsen.store.layout import PartPaths
from coarsen.store.manifest import BuildSettings, Tools


@dataclass(frozen=True)
class Job:
    folder: Path
    """Absolute, and named after the recipe, so that the work of two recipes never mixes."""
    settings: BuildSettings
    annotation: Settings
    tools: Tools
    streams: tuple[str, ...]

    @property
    def corpus(self) -> Corpus:
        return CORPORA[self.settings.corpus]

    @property
    def staged(self) -> Path:
        """The new data set, which stays here until it is whole."""
        return self.folder / "staged"

    def raw_piece(self, number: int) -> Path:
        return self.folder / f"piece-{number:05}.msgpack"

    def annotated_piece(self, number: int, split: str) -> Path:
        return self.folder / f"piece-{number:05}.{split}.arrow"

    def vocabulary(self, stream: str) -> Path:
        return self.folder / f"{stream}.parquet"

    def receipt(self, part: PartPaths) -> Path:
        return self.folder / f"part-{part.number:05}.{part.split}.json"
