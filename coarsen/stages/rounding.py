"""Notice parent ids that have lost their last digits, as long numbers do in a spreadsheet."""

from decimal import Decimal
from math import ulp

from coarsen.stages.shelf import Shelf

_EXACT_DIGITS = 15
_SAMPLE = 10_000
_LONG_ORPHANS = f"""
    SELECT key, parent FROM fullest
    WHERE length(parent) > {_EXACT_DIGITS} AND parent NOT GLOB '*[^0-9]*'
        AND parent NOT IN (SELECT key FROM fullest)
    LIMIT {_SAMPLE}
"""
_NEIGHBOUR = "SELECT 1 FROM fullest WHERE key BETWEEN ? AND ? AND length(key) = ? AND key != ?"


def note_rounded_parents(shelf: Shelf) -> list[str]:
    """A note if most absent parents end in zeros, or some are a present id as a float holds it."""
    orphans = shelf.query(_LONG_ORPHANS).fetchall()
    rounded = [parent for _, parent in orphans if parent.endswith("000")]
    if 2 * len(rounded) <= len(orphans):
        rounded = []
        if all(_is_float(parent) for _, parent in orphans):
            rounded = [parent for key, parent in orphans if _has_neighbour(shelf, key, parent)]
    if not rounded:
        return []
    return [
        f"Parent ids such as {rounded[0]} look rounded, as a spreadsheet or pandas does to long "
        "numbers, so their replies have lost their threads. Export the original again with its "
        "ids as text."
    ]


def _is_float(digits: str) -> bool:
    """Whether it is how Python or JavaScript writes some float as a whole number."""
    return int(digits) in (int(float(digits)), int(Decimal(repr(float(digits)))))


def _has_neighbour(shelf: Shelf, key: str, parent: str) -> bool:
    reach = int(ulp(float(parent)))
    bounds = (str(int(parent) - reach), str(int(parent) + reach))
    return shelf.query(_NEIGHBOUR, *bounds, len(parent), key).fetchone() is not None
