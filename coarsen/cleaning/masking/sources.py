"""Take people's names out of the file names that chat services give to their exports.

A file's name stands in `source`, in `dropped` and in the manifest, and an append knows its inputs
by it. So the result depends on the name alone, and a short digest keeps two chats apart.
"""

from hashlib import sha256

import pyarrow as pa

from coarsen.cleaning.masking.spans import verbose

_PEOPLE = verbose(
    r"""(?P<opening> WhatsApp (?:[ _-]Chat)? [ _] (?:-|with|mit|met|con|com|avec|с) [ _]
          | Direct[ ]Messages[ ]-[ ] | (?: ^ | / ) mpdm-   # Discord and Slack
          | (?: ^ | / ) (?= [^/]+_\w+ /message_\d+\.json ) )  # Messenger and Instagram
        (?! name-[0-9a-f]{8} \b ) (?P<people> [^/]+? ) (?= (?:\.\w{2,4}){0,2} (?:/|$) )"""
)


def mask_source(name: str) -> str:
    """Return `WhatsApp Chat with name-1a2b3c4d.txt` for `WhatsApp Chat with Ann.txt`."""
    return _PEOPLE.sub(
        lambda match: f"{match['opening']}name-{sha256(match['people'].encode()).hexdigest()[:8]}",
        name,
    )


def mask_sources(names: pa.Array) -> pa.Array:
    distinct = names.dictionary_encode()
    masked = pa.array(map(mask_source, distinct.dictionary.to_pylist()), names.type)
    return masked.take(distinct.indices)
