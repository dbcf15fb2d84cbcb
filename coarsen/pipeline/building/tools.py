"""The code and the annotator of a build, which must be the very same in every worker."""

import platform
from functools import cache
from hashlib import sha256
from importlib.metadata import version

from coarsen.annotation.annotator import Annotator, annotator_for
from coarsen.annotation.schemes.registry import SchemeEntry
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import PACKAGE, RESOURCES
from coarsen.core.settings import Settings
from coarsen.pipeline.building.job import Job
from coarsen.store.changes import changed_tools
from coarsen.store.layout import WORDS, stream_of
from coarsen.store.manifest import Stream, Tools
from coarsen.version import __version__

_LIBRARIES = ("numpy", "pyarrow", "regex", "sacremoses")
# An edit to any other package, such as the loaders, cannot change a data set.
_PACKAGES = ("core", "files", "readers", "joining", "cleaning", "annotation", "store", "pipeline")


def tools_of(settings: Settings) -> Tools:
    annotator = annotator_for(settings)
    is_used = {
        "phonenumbers": settings.mask,
        "py3langid": settings.language,
        "simplemma": any(entry.name == "keywords" for entry in annotator.entries),
    }
    libraries = (*_LIBRARIES, *filter(is_used.get, is_used))
    return Tools(
        lexicon=annotator.lexicon.digest,
        tagger=annotator.tagger.identity,
        versions={"coarsen": __version__, **_other_versions(libraries)},
        code=code_digest(),
        described=[Stream(WORDS), *map(_describe, annotator.entries)],
    )


@cache
def code_digest() -> str:
    """A version number can stay the same while the rules change, as in a clone."""
    sources = [(PACKAGE, path) for name in _PACKAGES for path in (PACKAGE / name).rglob("*.py")]
    resources = [(RESOURCES, path) for path in RESOURCES.rglob("[!.]*") if path.is_file()]
    digest = sha256()
    for name, path in sorted((p.relative_to(top).as_posix(), p) for top, p in sources + resources):
        digest.update(name.encode() + sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def checked_annotator(job: Job) -> Annotator:
    """Every task calls this, since a worker may join a cluster at any time."""
    if changes := changed_tools(job.tools, tools_of(job.settings)):
        raise CoarsenError(
            f"A worker is refused, because it differs from the driver: {'; '.join(changes)}. "
            "Give every worker the driver's versions, lexicon and tagger."
        )
    return annotator_for(job.settings)


@cache
def _other_versions(libraries: tuple[str, ...]) -> dict[str, str]:
    # Python's Unicode tables, which can change a token, change only with its minor version.
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python, **{library: version(library) for library in libraries}}


def _describe(entry: SchemeEntry) -> Stream:
    return Stream(
        name=stream_of(entry.name),
        scheme=entry.name,
        code=entry.plugin.code if entry.plugin else None,
        own_tokens=entry.own_tokens,
        empty_tokens=entry.empty_tokens,
        suffixes=entry.suffixes,
        closing=entry.closing,
    )
