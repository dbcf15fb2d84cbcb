"""Keep what `--mask` hides out of the errors and reports that quote the input."""

from collections.abc import Iterator
from contextlib import contextmanager

from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.core.settings import Settings


@contextmanager
def masking_errors(settings: Settings) -> Iterator[None]:
    """Mask an error that ends the block, and drop its cause, which a traceback would print."""
    try:
        yield
    except CoarsenError as error:
        if not settings.mask:
            raise
        raise CoarsenError(_mask(str(error), settings)) from None


def mask_report(report: Report, settings: Settings) -> Report:
    if settings.mask:
        for lines in (report.notes, *report.examples.values()):
            lines[:] = (_mask(line, settings) for line in lines)
    return report


def _mask(message: str, settings: Settings) -> str:
    from coarsen.cleaning.masking.masker import mask_message  # It is slow to import.

    return mask_message(message, settings)
