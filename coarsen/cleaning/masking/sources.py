"""Take people's names out of the file names that chat services give to their exports.

A file's name stands in `source`, in `dropped` and in the manifest, and an append knows its inputs
by it. So the result depends on no other file, and a short digest keeps two chats apart.
"""

import re
from hashlib import blake2b

import pyarrow as pa

from coarsen.cleaning.masking.spans import verbose

_PEOPLE = verbose(
    r"""(?P<opening> WhatsApp (?:[ _-]Chat)? [ _] (?:-|with|mit|met|con|com|avec|с) [ _]
          | Direct[ ]Messages[ ]-[ ] | (?: ^ | / ) mpdm-   # Discord and Slack
          | (?: ^ | / ) (?= [^/]+_\w+ /message_\d+\.json ) )  # Messenger and Instagram
        (?! name-[0-9a-f]{8} \b ) (?P<people> [^/]+? ) (?= (?:\.\w{2,4}){0,2} (?:/|$) )"""
)


def mask_source(name: str, key: bytes = b"") -> str:
    """Return `WhatsApp Chat with name-1a2b3c4d.txt` for `WhatsApp Chat with Ann.txt`.

    Without a secret `key`, whoever guesses the people can check the guess against the digest.
    """

    def conceal(match: re.Match[str]) -> str:
        digest = blake2b(match["people"].encode(), digest_size=4, key=key)
        return f"{match['opening']}name-{digest.hexdigest()}"

    return _PEOPLE.sub(conceal, name)


def mask_sources(names: pa.Array, key: bytes = b"") -> pa.Array:
    distinct = names.dictionary_encode()
    masked = [mask_source(name, key) for name in distinct.dictionary.to_pylist()]
    return pa.array(masked, names.type).take(distinct.indices)
