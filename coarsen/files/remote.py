"""List and read what is at a URL through fsspec, with messages that give no secret away."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, TypeAlias

import fsspec

from coarsen.core.errors import CoarsenError
from coarsen.files.streams import Pulled
from coarsen.files.urls import below, has_user, is_web, public, scheme_of, without_secrets
from coarsen.files.web import choose_options, read_index

Details: TypeAlias = dict[str, Any]
"""What fsspec knows of a file or a folder, such as its `type` and `size`."""

_EXTRA = "'.[remote]' in a clone of coarsen, or pip install"
_LIBRARIES = {
    **dict.fromkeys(("s3", "s3a"), f"{_EXTRA} s3fs"),
    **dict.fromkeys(("http", "https"), f"{_EXTRA} aiohttp"),
    **dict.fromkeys(("gs", "gcs"), "gcsfs"),
    "hf": "huggingface_hub",
}
_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 18, 1 << 24


def is_bucket(url: str) -> bool:
    """Tell whether any machine can read any range of a file there, and no folder need be made."""
    return scheme_of(url) in _LIBRARIES and not is_web(url)


@contextmanager
def reaching(url: str) -> Iterator[tuple[Any, str]]:
    """Give a URL's file system and its path there, and explain any failure of the block.

    A missing file raises FileNotFoundError, and all else CoarsenError. A library's own words are
    never passed on, since they can quote a URL or a header.
    """
    kind, scheme = _find_back_end(url), str(scheme_of(url))
    try:
        # A listing that is kept would hide what another machine has written since.
        options = {"use_listings_cache": False} | (choose_options(url) if is_web(url) else {})
        url = scheme + url[len(scheme) :]
        yield kind(**kind._get_kwargs_from_urls(url), **options), kind._strip_protocol(url)
    except CoarsenError:
        raise
    except Exception as error:
        raise _explain(url, error) from None


def _find_back_end(url: str) -> Any:
    scheme = str(scheme_of(url))
    if is_bucket(url) and has_user(url):
        raise CoarsenError(
            f"{public(url)} was given with a user or a key in it. Leave that out, and put the "
            "credentials in their usual place, such as AWS_ACCESS_KEY_ID or HF_TOKEN."
        )
    try:
        return fsspec.get_filesystem_class(scheme)
    except ImportError as error:
        remedy = f"Run pip install {_LIBRARIES[scheme]}" if scheme in _LIBRARIES else error
        raise CoarsenError(f"{public(url)} needs a library that is missing. {remedy}") from None
    except ValueError:
        raise CoarsenError(
            f"{public(url)} is of an unknown kind. Give a path, or a URL that starts with "
            "s3://, gs://, hf:// or https://."
        ) from None


def _explain(url: str, error: Exception) -> Exception:
    # Some back ends say "not found" for any failure, and keep the truth as its cause.
    cause = error.__cause__ or error
    if not is_web(url) and not find_status(cause):
        cause = error
    status, kind = find_status(cause), type(cause).__name__
    is_refusal = "Credential" in kind or str(cause).startswith("Forbidden")
    if is_refusal or isinstance(cause, PermissionError) or status in (401, 403):
        return CoarsenError(
            f"{public(url)}: access is refused. Check the address, the keys and their rights."
        )
    if isinstance(cause, FileNotFoundError) or status == 404:
        return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), public(url))
    return _explain_break(url, f"HTTP status {status}" if status else kind)


def _explain_break(url: str, cause: str) -> CoarsenError:
    return CoarsenError(
        f"{public(url)}: the transfer failed ({cause}). "
        "Check the address and the connection, and run the same command again."
    )


def find_status(error: BaseException) -> int | None:
    """Return the HTTP status in an error of aiohttp, Hugging Face or gcsfs."""
    places = [(error, "status"), (getattr(error, "response", None), "status_code"), (error, "code")]
    found = (getattr(holder, name, None) for holder, name in places)
    return next((status for status in found if isinstance(status, int)), None)


def describe(url: str) -> Details:
    """Return the details of what is at a URL now, which are empty if there is nothing."""
    with suppress(FileNotFoundError), reaching(url) as (system, path):
        if scheme_of(url) == "hf" and getattr(system.resolve_path(path), "path_in_repo", True):
            # Else the answer is an old one, or lacks the version, or costs a whole listing.
            return dict(system.info(path, refresh=True, expand_info=True))
        details = dict(system.info(path))
        is_page = details.get("mimetype") == "text/html"
        is_index = is_page and without_secrets(details.get("url", url)).endswith("/")
        return details | {"type": "directory"} if is_index else details
    return {}


def is_directory(details: Details) -> bool:
    return details.get("type") == "directory"


def list_folder(url: str, *, deep: bool = False) -> dict[str, Details]:
    """Return a folder's entries by name, each with its `link`. `deep` gives all files below it."""
    if deep and is_web(url):
        files: dict[str, Details] = {}
        for name, entry in list_folder(url).items():
            within = list_folder(entry["link"], deep=True) if is_directory(entry) else {"": entry}
            files |= {f"{name}/{inner}".removesuffix("/"): each for inner, each in within.items()}
        return files
    with suppress(FileNotFoundError), reaching(url) as (system, path):
        if is_web(url):
            index = below(path, "")
            moved = system.info(index).get("url", index)  # Links start from a redirect's end.
            base = index if without_secrets(moved) == without_secrets(index) else moved
            return read_index(base, system.cat_file(index).decode(errors="replace"))
        system.invalidate_cache(path)  # Hugging Face's keeps listings, whatever it is told.
        found = system.find(path, detail=True).values() if deep else system.ls(path, detail=True)
        # The Hub answers with its own spelling of a revision.
        top = system.resolve_path(path).unresolve() if scheme_of(url) == "hf" else path
        named = {entry["name"].removeprefix(f"{top.rstrip('/')}/"): entry for entry in found}
        return {
            name.rstrip("/"): entry | {"link": below(url, name.rstrip("/"))}
            for name, entry in named.items()
            # A web console makes an empty object for each folder.
            if name not in ("", entry["name"]) and not (deep and name.endswith("/"))
        }
    return {}


def read_url(url: str) -> bytes:
    """Return a small file in one request, since it may be replaced between two."""
    with reaching(url) as (system, path):
        system.invalidate_cache(path)
        return bytes(system.cat_file(path))


def open_url(url: str, size: int | None = None) -> BinaryIO:
    """Open a file for reading. With its `size`, one in a bucket can seek."""
    with reaching(url) as (system, path):
        if size is not None or not (is_web(url) or scheme_of(url) == "hf"):
            size = system.size(path) if size is None else size
            return io.BufferedReader(_Ranges(system, url, block_size=_FIRST_BLOCK, size=size))
        # One request: a web server may ignore ranges, and the Hub rations its questions.
        stream = system.open(path, "rb", block_size=0)

    def pull(size: int) -> Any:
        with reaching(url):
            return stream.read(size)

    return io.BufferedReader(Pulled(pull, stream.close), _FIRST_BLOCK)


class _Ranges(fsspec.spec.AbstractBufferedFile):  # type: ignore[misc]
    """Reads ahead by a quarter of what it has read, so a glance is cheap and a scan is fast."""

    _fetched = 0

    def _fetch_range(self, start: int, end: int) -> bytes:
        # Hugging Face's file would read 5 MB further ahead, and throw that away.
        exactly = {"cache_type": "none", "size": self.size} if scheme_of(self.path) == "hf" else {}
        with reaching(self.path) as (system, path):
            block: bytes = system.cat_file(path, start=start, end=end, **exactly)
        if len(block) != end - start:
            raise _explain_break(self.path, f"{len(block):,} of {end - start:,} bytes came")
        self._fetched += len(block)
        self.cache.blocksize = min(max(self._fetched // 4, _FIRST_BLOCK), _LARGEST_BLOCK)
        return block
