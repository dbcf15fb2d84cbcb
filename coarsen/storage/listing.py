"""What there is at a URL: one file's details, a folder's entries, and the files at any depth."""

from contextlib import suppress
from typing import Any, TypeAlias
from urllib.parse import quote, unquote

from coarsen.storage.remote import back_end_of, connect, reaching
from coarsen.storage.urls import WEB, below, scheme_of, without_secrets

Details: TypeAlias = dict[str, Any]
"""What fsspec knows of a file or a folder, such as its `type` and `size`."""


def describe(url: str) -> Details:
    """Empty if there is nothing at the URL."""
    files, path = connect(url)
    with suppress(FileNotFoundError), reaching(url):
        details = dict(files.info(path))
        is_index = details.get("mimetype") == "text/html" and _ends_in_slash(
            details.get("url", url)
        )
        return details | {"type": "directory"} if is_index else details
    return {}


def is_directory(details: Details) -> bool:
    return details.get("type") == "directory"


def url_of(folder: str, name: str) -> str:
    return below(folder, quote(name) if scheme_of(folder) in WEB else name)


def list_entries(url: str) -> dict[str, Details]:
    """The files and folders at a folder's top, by name. A web server's are its index's links."""
    is_web = scheme_of(url) in WEB
    files, path = connect(url)
    prefix = (path.partition("?")[0] if is_web else path).rstrip("/") + "/"
    entries = {}
    with suppress(FileNotFoundError), reaching(url):
        for details in files.ls(prefix if is_web else path, detail=True):
            name = details["name"].removeprefix(prefix).removeprefix("./").removesuffix("/")
            leads_elsewhere = "/" in name or (is_web and not set(name).isdisjoint("?#"))
            if name not in ("", ".", "..", path) and not leads_elsewhere:
                entries[unquote(name) if is_web else name] = details
    return entries


def list_files(url: str) -> dict[str, Details]:
    """The files below a folder, by their relative names."""
    if back_end_of(url).is_bucket:
        return _list_bucket(url)
    found: dict[str, Details] = {}
    for name, details in list_entries(url).items():
        if is_directory(details):
            within = list_files(url_of(url, name))
            found |= {f"{name}/{inner}": its_details for inner, its_details in within.items()}
        else:
            found[name] = details
    return found


def _list_bucket(url: str) -> dict[str, Details]:
    files, path = connect(url)
    prefix = f"{path.removesuffix('/')}/"
    with suppress(FileNotFoundError), reaching(url):
        return {
            name.removeprefix(prefix): details
            for name, details in files.find(path, detail=True).items()
            # A web console makes an empty object for each folder.
            if name.startswith(prefix) and not name.endswith("/")
        }
    return {}


def _ends_in_slash(url: str) -> bool:
    return without_secrets(url).endswith("/")
