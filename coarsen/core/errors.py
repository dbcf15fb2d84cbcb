"""The error that users are meant to see."""

from importlib import import_module
from types import ModuleType


class CoarsenError(Exception):
    """A fault that the user can mend. Its one line names the place, the cause and the remedy."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise CoarsenError(
            f"{module} cannot be imported ({error}). "
            f"In a clone of coarsen, run: pip install '.[{extra}]'"
        ) from error
