"""Reach a URL through fsspec, and turn its failures into messages that hold no credentials."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from coarsen.core.errors import CoarsenError
from coarsen.storage.urls import WEB, has_user, public, scheme_of

SILENT_SECONDS = 60


class BackEnd(NamedTuple):
    install: str | None = None
    """The command that installs it."""
    is_bucket: bool = False
    """Whether any machine can read any range of a file, and folders need not be made."""
    transfers: int = 8
    """How many files may be written at once."""


_REMOTE_EXTRA = "pip install '.[remote]' in a clone of coarsen, or pip install"
_BACK_ENDS = {
    **dict.fromkeys(("s3", "s3a"), BackEnd(f"{_REMOTE_EXTRA} s3fs", is_bucket=True)),
    **dict.fromkeys(("gs", "gcs"), BackEnd("pip install gcsfs", is_bucket=True)),
    # Each write to a repository is a commit, and two at once can collide.
    "hf": BackEnd("pip install huggingface_hub", is_bucket=True, transfers=1),
    **dict.fromkeys(WEB, BackEnd(f"{_REMOTE_EXTRA} aiohttp")),
}


def back_end_of(url: str) -> BackEnd:
    return _BACK_ENDS.get(str(scheme_of(url)), BackEnd())


def connect(url: str) -> tuple[Any, str]:
    """The fsspec file system of a URL, and the URL's path in it."""
    import fsspec

    scheme = str(scheme_of(url))
    _check_back_end(url, scheme)
    # A listing that is kept would hide what another machine has written since.
    options: dict[str, Any] = {"use_listings_cache": False}
    if scheme in WEB:
        from aiohttp import ClientTimeout

        # By default a download is cut off after five minutes, however well it goes.
        options["timeout"] = ClientTimeout(sock_connect=SILENT_SECONDS, sock_read=SILENT_SECONDS)
        options["encoded"] = "%" in url  # A signature holds only for its own spelling.
    with reaching(url):
        kind = fsspec.get_filesystem_class(scheme)
        url = scheme + url[len(scheme) :]
        return kind(**kind._get_kwargs_from_urls(url), **options), kind._strip_protocol(url)


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Raise FileNotFoundError for a missing file, and CoarsenError for any other failure.

    A library's own words are never passed on, since they can quote a URL or a header.
    """
    try:
        yield
    except CoarsenError:
        raise
    except Exception as error:
        raise _explain(url, error) from None


def broken_transfer(url: str, cause: str) -> CoarsenError:
    return CoarsenError(
        f"{public(url)}: the transfer failed ({cause}). "
        "Check the address and the connection, and run the same command again."
    )


def _check_back_end(url: str, scheme: str) -> None:
    import fsspec

    back_end = back_end_of(url)
    if back_end.is_bucket and has_user(url):
        raise CoarsenError(
            f"{public(url)} was given with a user or a key in it. Leave that out, and put the "
            "credentials in their usual place, such as AWS_ACCESS_KEY_ID or HF_TOKEN."
        )
    try:
        fsspec.get_filesystem_class(scheme)
    except ImportError as error:
        remedy = f"Run {back_end.install}" if back_end.install else str(error)
        raise CoarsenError(f"{public(url)} needs a library that is missing. {remedy}") from None
    except ValueError:
        raise CoarsenError(
            f"{public(url)} is of an unknown kind. Give a path, or a URL that starts with "
            "s3://, gs://, hf:// or https://."
        ) from None


def _explain(url: str, error: Exception) -> Exception:
    # Some back ends say "not found" for any failure, and keep the truth as its cause.
    cause = error.__cause__ or error
    if scheme_of(url) not in WEB and not _http_status(cause):
        cause = error
    status, kind = _http_status(cause), type(cause).__name__
    is_refusal = "Credential" in kind or str(cause).startswith("Forbidden")
    if is_refusal or isinstance(cause, PermissionError) or status in (401, 403):
        return CoarsenError(
            f"{public(url)}: access is refused. Check the address, the keys and their rights."
        )
    if isinstance(cause, FileNotFoundError) or status == 404:
        return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), public(url))
    return broken_transfer(url, f"HTTP status {status}" if status else kind)


def _http_status(error: BaseException) -> int | None:
    """Where aiohttp, Hugging Face and gcsfs keep it."""
    places = [(error, "status"), (getattr(error, "response", None), "status_code"), (error, "code")]
    found = (getattr(holder, name, None) for holder, name in places)
    return next((status for status in found if isinstance(status, int)), None)
