"""E-mail addresses, but not the logins, prompts and file names that have the same shape."""

import re
from collections.abc import Iterator

from coarsen.cleaning.masking.spans import Finder, Span, after, before, verbose
from coarsen.cleaning.masking.words import fold, is_ordinary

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
_PROVIDERS = "gmail|hotmail|yahoo|outlook|icloud|protonmail"
_DOT = r"(?: [ ]? [(\[{] dot [)\]}] [ ]? | [ ]dot[ ] )"
_SPELT_OUT = verbose(
    rf"""(?i) (?<![\w.+-]) [\w.+-]{{1,64}}+ (?: {_DOT} \w{{1,30}}+ ){{0,2}}
         (?: (?: [ ]? [(\[{{] at [)\]}}] [ ]? | [ ]@[ ] ) (?: [\w-]{{1,63}}+ (?:\.|{_DOT}) ){{1,4}}
           | [ ]at[ ] (?: [\w-]{{1,63}}+ {_DOT} ){{1,4}}
           | [ ]at[ ] (?:{_PROVIDERS}) \. (?:co\.)? )
         (?: com | org | net | edu | gov | info | [a-z]{{2}} ) (?![\w/])"""
)
_PATH_OR_PROMPT_AFTER = re.compile(r":[~/]|:[\w.-]+/| [~/]\S*\][#$]")


def find_emails(text: str) -> Iterator[Span]:
    for domain in _DOMAIN.finditer(text):
        at, end = domain.span()
        mailbox = _MAILBOX_REVERSED.match(text[max(at - _LONGEST_MAILBOX, 0) : at][::-1])
        if not mailbox or _NO_TOP_LEVEL_DOMAIN.fullmatch(domain["top"].lower()):
            continue
        start = at - len(mailbox[0].partition("..")[0])  # As in "write to...ann@example.org".
        is_login = _LOGIN_BEFORE.search(before(text, start))
        if start < at and not is_login and not _PATH_OR_PROMPT_AFTER.match(after(text, end)):
            yield start, end


def find_spelt_emails(text: str) -> Iterator[Span]:
    """Find `ann at example dot org` and `ann[at]example.org`, but not `look @ example.org`."""
    for match in _SPELT_OUT.finditer(text):
        first, _, rest = match[0].partition(" ")
        if not rest.startswith(("at ", "@ ")) or not is_ordinary(fold(first)):
            yield match.span()


FINDERS = (
    Finder((r"\S(?:@|%40)\S",), find_emails),
    Finder(
        (rf"(?i)[(\[{{](?:at|dot)[)\]}}]| dot | @ | at (?:{_PROVIDERS})",),
        find_spelt_emails,
    ),
)
