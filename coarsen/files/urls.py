"""Tell a URL from a path, and show either without its credentials."""

import os
import re
from urllib.parse import unquote

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.terminal import shown

_SCHEME = re.compile(r"([A-Za-z][\w+.:-]+)://")
_LOST_SLASH = re.compile(r"(s3|gs|hf|https?|memory):/(?!/)")
# A secret key may hold a slash. Outside S3, a colon before digits opens a port.
_USER = re.compile(r"(?<=://)(?:[^/]*|[^/:]*:(?!\d+/).*|(?<=s3://)[^/:]*:.*)@", re.DOTALL)


def scheme_of(location: StrPath) -> str | None:
    """Return the scheme of a URL, such as `s3`, or None for anything on this machine."""
    match = _SCHEME.match(os.fspath(location))
    scheme = match[1].lower() if match else None
    return None if scheme == "file" else scheme


def is_url(location: StrPath) -> bool:
    return scheme_of(location) is not None


def is_web(location: StrPath) -> bool:
    return scheme_of(location) in ("http", "https")


def has_user(url: str) -> bool:
    return bool(_USER.search(url))


def without_secrets(location: StrPath) -> str:
    """Leave out a URL's user and password, and its query, which may hold a signature."""
    text = os.fspath(location)
    if not is_url(text):
        return text
    # In a bucket's URL a lone question mark is a glob.
    query = r"[?#].*" if is_web(text) else r"\?[^/]*=.*"
    return re.sub(query, "", _USER.sub("", text), flags=re.DOTALL)


def public(location: StrPath) -> str:
    """Return a path or a URL as a message may show it."""
    return shown(without_secrets(location))


def below(url: str, name: str) -> str:
    """Return the URL of a file in a folder, with the folder's query, which may be a token."""
    folder, mark, query = url.partition("?") if is_web(url) else (url, "", "")
    return f"{folder.removesuffix('/')}/{name}{mark}{query}"


def local_path(location: StrPath) -> str:
    """Return the path of a location on this machine, which may be given as a `file://` URL."""
    text = os.fspath(location)
    if text[:7].lower() == "file://":
        return unquote(text[7:].removeprefix("localhost"))
    if (match := _LOST_SLASH.match(text)) and not os.path.lexists(f"{match[1]}:"):
        raise CoarsenError(
            f"{public(text.replace(':/', '://', 1))} was given with one slash after its colon. "
            "Write two, and in Python give a URL as a str and not as a Path."
        )
    return text
