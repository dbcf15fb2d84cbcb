"""Refusing an argument that would give wrong batches."""

from numbers import Integral

from coarsen.core.errors import CoarsenError


def require_at_least(least: int, **arguments: int | None) -> None:
    """Each argument that is given must be a whole number, no smaller than `least`."""
    for name, value in arguments.items():
        if value is not None and not (isinstance(value, Integral) and value >= least):
            raise CoarsenError(f"{name} is {value!r}. Give a whole number, {least} or more.")
