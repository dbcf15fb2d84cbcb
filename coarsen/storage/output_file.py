"""The one file that a user names as a command's output."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.process import cleaning_up_on_termination
from coarsen.storage.atomic import replacing
from coarsen.storage.buckets import RemoteFolder, check_writable
from coarsen.storage.listing import describe, is_directory
from coarsen.storage.outputs_found import check_spoils_no_data_set
from coarsen.storage.urls import is_url, local_path, public


@contextmanager
def output_file(location: StrPath) -> Iterator[Path]:
    """Give a draft that takes its place at a path or a URL only if the block succeeds."""
    check_writable(os.fspath(location))
    check_spoils_no_data_set(location)
    drafting = _uploading(str(location)) if is_url(location) else replacing(local_path(location))
    with cleaning_up_on_termination(), drafting as draft:
        yield draft


@contextmanager
def _uploading(url: str) -> Iterator[Path]:
    folder, _, name = url.rpartition("/")
    if not name or not is_url(folder) or is_directory(describe(url)):
        raise CoarsenError(f"{public(url)} is a folder. Give the name of a file to write.")
    with TemporaryDirectory(prefix="coarsen-") as scratch:
        yield Path(scratch, "draft")
        RemoteFolder(folder).upload({name: Path(scratch, "draft")})
