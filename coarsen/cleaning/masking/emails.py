"""E-mail addresses, but not the logins, prompts and file names that have the same shape."""

import re
from collections.abc import Iterator

from coarsen.cleaning.masking.spans import Span, after, before

# The search goes from one @ to the next, and reads the part before it backwards.
_DOMAIN = re.compile(r"(?:@|%40)(?:\w[\w-]{0,62}+\.){1,8}(?P<top>[^\W\d_]{2,24}+)(?![^\W_])")
_MAILBOX_REVERSED = re.compile(r"(?:[\w.+%-]|(?<=\w)'(?=\w)){0,63}\w")
_LONGEST_MAILBOX = 64
_NO_TOP_LEVEL_DOMAIN = re.compile(
    "local(?:domain|host)?|lan|home|service|socket|timer|target|mount"
    "|png|jpe?g|gif|svg|webp|js|css|txt|conf|log"
)
_LOGIN_BEFORE = re.compile(
    r"(?:\b(?:ssh|sftp|scp|ssh-copy-id|mosh)(?: +-\w+(?: +[\w./~:]+)?)* +|://[^\s/?]*)$"
)
_PATH_OR_PROMPT_AFTER = re.compile(r":[~/]|:[\w.-]+/| [~/]\S*\][#$]")


def find_emails(text: str) -> Iterator[Span]:
    if "@" not in text and "%40" not in text:
        return
    for domain in _DOMAIN.finditer(text):
        at, end = domain.span()
        mailbox = _MAILBOX_REVERSED.match(text[max(at - _LONGEST_MAILBOX, 0) : at][::-1])
        if not mailbox or _NO_TOP_LEVEL_DOMAIN.fullmatch(domain["top"].lower()):
            continue
        start = at - len(mailbox[0].partition("..")[0])  # As in "write to...ann@example.org".
        is_login = _LOGIN_BEFORE.search(before(text, start))
        if start < at and not is_login and not _PATH_OR_PROMPT_AFTER.match(after(text, end)):
            yield start, end
