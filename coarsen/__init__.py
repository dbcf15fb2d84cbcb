"""Turn dialogues into aligned words and coarse sequences, ready for training.

The public interface is `__all__` here, and in `coarsen.torch` and `coarsen.jax`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from coarsen.core.errors import CoarsenError
from coarsen.version import __version__

__all__ = [
    "CoarsenError",
    "Dataset",
    "Sampler",
    "Utterance",
    "__version__",
    "annotate",
    "annotate_dialogues",
    "build",
    "connect",
    "evaluate",
    "export",
    "extract",
    "stats",
    "tag",
    "tokenize",
    "verify",
]

# Each name is imported when first used, so that no program loads Arrow or DuckDB in vain.
_MODULES = {
    "Dataset": "loaders.dataset",
    "Sampler": "loaders.sampler",
    "Utterance": "pipeline.utterances",
    "annotate": "pipeline.utterances",
    "annotate_dialogues": "pipeline.utterances",
    "build": "builder.build",
    "connect": "analysis.views",
    "evaluate": "evaluation.scoring",
    "export": "exporters.export",
    "extract": "pipeline.filters",
    "stats": "analysis.statistics",
    "tag": "pipeline.filters",
    "tokenize": "pipeline.filters",
    "verify": "store.verify",
}

if TYPE_CHECKING:
    from coarsen.analysis.statistics import stats
    from coarsen.analysis.views import connect
    from coarsen.builder.build import build
    from coarsen.evaluation.scoring import evaluate
    from coarsen.exporters.export import export
    from coarsen.loaders.dataset import Dataset
    from coarsen.loaders.sampler import Sampler
    from coarsen.pipeline.filters import extract, tag, tokenize
    from coarsen.pipeline.utterances import Utterance, annotate, annotate_dialogues
    from coarsen.store.verify import verify


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'coarsen' has no attribute {name!r}")
    return getattr(import_module(f"coarsen.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
