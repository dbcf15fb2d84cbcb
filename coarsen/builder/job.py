"""What every task of a build is told, and where it keeps its finished work."""

from dataclasses import dataclass
from pathlib import Path

from coarsen.core.corpora import CORPORA, Corpus
from coarsen.core.settings import Settings
from coarsen.store.manifest import Tools


@dataclass(frozen=True)
class Job:
    folder: Path
    """Absolute, and named after the recipe, so that the work of two recipes never mixes."""
    settings: Settings
    tools: Tools
    characters: int
    """About how much text a read task holds."""
    has_vocabularies: bool
    """Whether they come from another data set, or from the one that is appended to."""

    @property
    def corpus(self) -> Corpus:
        return CORPORA[str(self.settings.corpus)]

    @property
    def streams(self) -> tuple[str, ...]:
        return self.tools.streams

    @property
    def staged(self) -> Path:
        """The new data set, which stays here until it is whole."""
        return self.folder / "staged"

    def rows(self, piece: str) -> Path:
        return self.folder / f"{piece}.arrow"

    def copy_keys(self, piece: str) -> Path:
        return self.folder / f"{piece}.npy"

    def vocabulary(self, stream: str) -> Path:
        return self.folder / f"{stream}.parquet"

    def receipt(self, plan: str) -> Path:
        return self.folder / f"{plan}.json"
