"""The annotator of a build, which must be the very same in the driver and in every worker."""

from functools import cache
from importlib.metadata import version

from coarsen.annotation.annotator import Annotation, Annotator, annotator_for
from coarsen.builder.job import Job
from coarsen.core.errors import CoarsenError
from coarsen.store.changes import changed_tools
from coarsen.store.layout import scheme_of
from coarsen.store.manifest import Tools
from coarsen.version import __version__

_LIBRARIES = ("numpy", "pyarrow", "regex", "sacremoses")


def tools_of(annotator: Annotator) -> Tools:
    versions = {"coarsen": __version__, **_library_versions()}
    return Tools(annotator.lexicon.digest, annotator.tagger.identity, versions)


@cache
def _library_versions() -> dict[str, str]:
    return {library: version(library) for library in _LIBRARIES}


def checked_annotator(job: Job) -> Annotator:
    """Every task calls this, since a worker may join a cluster at any time."""
    annotator = annotator_for(job.annotation)
    if changes := changed_tools(job.tools, tools_of(annotator)):
        raise CoarsenError(
            f"A worker is refused, because it differs from the driver: {'; '.join(changes)}. "
            "Give every worker the driver's versions, lexicon and tagger."
        )
    return annotator


def annotate(job: Job, texts: list[str]) -> Annotation:
    return checked_annotator(job).annotate(texts, tuple(map(scheme_of, job.streams[1:])))
