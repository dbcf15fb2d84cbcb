"""What a web server needs beyond fsspec's defaults: patience, exact URLs, and its index read."""

import asyncio
from html.parser import HTMLParser
from string import punctuation
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

from coarsen.files.urls import below

SILENT_SECONDS = 60
PAUSES = (0.5, 1, 2, 4, 8)
"""The seconds to wait before each new try, unless the server names them."""
_BUSY = (429, 500, 502, 503, 504)


def choose_options(url: str) -> dict[str, Any]:
    """Return the options for fsspec's HTTP file system."""
    from aiohttp import ClientTimeout

    # A signature holds only for its own spelling, so no escape is undone, even in a redirect.
    session = {"trust_env": True, "requote_redirect_url": False, "middlewares": (_send,)}
    # By default a download is cut off after five minutes, however well it goes.
    timeout = ClientTimeout(sock_connect=SILENT_SECONDS, sock_read=SILENT_SECONDS)
    return {"client_kwargs": session, "encoded": "%" in url, "timeout": timeout}


async def _send(request: Any, send: Any) -> Any:
    """Send a request with its spaces and accents escaped, and again while the server is busy."""
    spelled = quote(str(request.url), safe=punctuation, errors="surrogateescape")
    request.url = type(request.url)(spelled, encoded=True)
    for pause in PAUSES:
        if (response := await send(request)).status not in _BUSY:
            return response
        response.close()
        wish = response.headers.get("Retry-After", "")
        await asyncio.sleep(min(int(wish), SILENT_SECONDS) if wish.isdecimal() else pause)
    return await send(request)


class _Links(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.targets: list[str] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # Without a bracket in its host, any link can be split.
        if tag == "a" and (target := dict(attrs).get("href")) and "//[" not in target:
            self.targets.append(target.strip())


def read_index(url: str, page: str) -> dict[str, dict[str, str]]:
    """Return the `type` and `link` of each file and folder that the index page at `url` lists.

    fsspec's own listing loses links with entities, or without quotes.
    """
    folder, entries = urlsplit(url), {}
    top = unquote(folder.path).split("/")[:-1]
    links = [urlsplit(urljoin(url, target)) for target in _Links(page).targets]
    # Of two links to a file, the one with a query may lead to a preview.
    for link in sorted(links, key=lambda link: not link.query):
        above, _, step = link.path.removesuffix("/").rpartition("/")
        name, is_folder = unquote(step), link.path.endswith("/")
        is_within = link.hostname == folder.hostname and unquote(above).split("/") == top
        if is_within and name not in ("", ".", "..") and "/" not in name:
            own = below(url, step + "/" * is_folder)  # It keeps the folder's user and token.
            own = f"{own.partition('?')[0]}?{link.query}" if link.query else own
            entries[name] = {"type": "directory" if is_folder else "file", "link": own}
    return entries
