"""Tell URLs and paths from other words."""

import re

import numpy as np

from coarsen.core.ragged import Ints

ADDRESSES = ("", "<url>", "<path>")
NO_ADDRESS, URL, PATH = range(3)

_ADDRESS = re.compile(
    r"""
    ( [a-z][a-z0-9+]{1,15}://. | www\.\w | <url>$
    | (?:[\w-]{1,63}\.){1,6}
      (?: (?:com|org|net|edu|gov|io)(?:/|$) | (?:be|ca|co|de|fr|info|ly|me|uk|us)/ )
    )
  | ( (?: ~(?:[a-z]\w{0,31})? | \.\.? | \$\w{1,32} ) /
    | /[\w.*-]++/
    | /(?: bin|boot|cdrom|dev|etc|home|lib|media|mnt|opt|proc|root|run|sbin|srv|sys|tmp|usr|var )$
    | (?: etc|usr|var|dev|proc|mnt|opt|tmp|s?bin | \.[a-z][\w-]{3,40} )/\w    # .config/mpv
    | (?: [\w-]{1,40}/ ){2,8} [\w-]{1,60} \.[a-z]                          # boot/grub/menu.lst
    | [a-z]:\\\w | <path>$
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)


def address_kind(word: str) -> int:
    """The word's position in `ADDRESSES`. A lone `/join` is a chat command, not a path."""
    match = _ADDRESS.match(word)
    return match.lastindex or NO_ADDRESS if match else NO_ADDRESS


def address_kinds(words: list[str]) -> Ints:
    return np.array([NO_ADDRESS if w.isalnum() else address_kind(w) for w in words], np.uint8)
