"""Turn dialogues into aligned words and coarse sequences, ready for training.

The public interface is `__all__` here, and in `coarsen.torch` and `coarsen.jax`. Its names are
listed in `__init__.pyi`, and each is imported on first use, so that no program loads Arrow or
DuckDB in vain.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
