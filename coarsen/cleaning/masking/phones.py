"""Phone numbers. A pattern finds runs of digits, and `phonenumbers` says which can be dialled.

Nearly any ten digits are a number somewhere, and most in chat are orders, bugs or sizes. So a run
needs a country code, the usual grouping of a national number, or a word such as "call" before it.
"""

import re
from collections.abc import Iterator

import phonenumbers

from coarsen.cleaning.masking.spans import Span, before

_DIGITS = re.compile(
    r"(?=[+(0-9])(?<![\w+#$£€])(?<!/(?!\+))(?<!\d[.,:-])(?<![^\W\d]-)"
    r"\+?\(?[0-9]{1,15}+(?:(?:[\s.‐‑–-]|\)[\s-]?|\s?\(|\ -\ )[0-9]{1,12}+){0,7}(?!\w|[.,:-]\d)"
)
_LAST_GROUP = re.compile(r"\s[^\s]*$")
_FEWEST_DIGITS = 8
_REGIONS = ("US", "GB", "IN", "AU")
"""Whose national numbers are looked for: the largest countries that chat in English."""
_AMERICAN = re.compile(r"(?:1[\s.-]?)?(?:\(\d{3}\)[\s-]?\d{3}[\s.-]?|\d{3}([.‐‑–-])\d{3}\1)\d{4}")
_GROUPED = re.compile(
    r"(?:1[\s-])?\d{3}\s\d{3}[\s-]\d{4}|\(?0\d{1,4}\)?(?:[\s-]\d{2,8}){1,4}|(?:0|0044)7\d{9}"
)
_PHONE_WORD = re.compile(
    r"(?i)\b(?:call(?:ed|ing)?|(?:tele|cell)?phone|tel|mobile|cell|fax|dial|ring|text|sms|whatsapp"
    r"|helpline|hotline|(?:reach|contact) (?:me|us|them)|(?:my|contact) (?:number|no))\b\D{0,25}$"
)
_OTHER_WORD = re.compile(
    r"(?i)\b(?:bug|order|tracking|serial|ticket|case|account|invoice|ref|reference|id|isbn|imei"
    r"|version|modeline)s?(?: (?:number|no|is))*[ .:#=]{1,4}$"
)


def find_phones(text: str) -> Iterator[Span]:
    position = 0
    while match := _DIGITS.search(text, position):
        start, position = match.span()
        if position - start < _FEWEST_DIGITS:
            continue
        lead = before(text, start)
        if number := _opening_number(match[0], lead):
            position = start + len(number)
            is_in_brackets = number.startswith("(") and ")" not in number
            yield start + is_in_brackets, position
        elif _PHONE_WORD.search(lead):
            position = start + len(match[0].split()[0])


def _opening_number(run: str, lead: str) -> str | None:
    """The longest opening of the run that is a number, as in "call 0800 123 4567 24 hours"."""
    if _OTHER_WORD.search(lead):
        return None
    is_announced = bool(_PHONE_WORD.search(lead))
    while not _is_phone(run if ")" in run else run.removeprefix("("), is_announced):
        if not (last := _LAST_GROUP.search(run)):
            return None
        run = run[: last.start()]
    return run


def _is_phone(run: str, is_announced: bool) -> bool:
    if sum(map(str.isdigit, run)) < _FEWEST_DIGITS:
        return False
    if run.startswith(("+", "(+")):
        return any(map(_has_full_length, _readings(run, "US")))
    if _AMERICAN.fullmatch(run):
        return True
    if is_announced or _GROUPED.fullmatch(run):
        return any(map(phonenumbers.is_valid_number, _readings(run, *_REGIONS)))
    return False


def _has_full_length(number: phonenumbers.PhoneNumber) -> bool:
    result = phonenumbers.is_possible_number_with_reason(number)
    return result == phonenumbers.ValidationResult.IS_POSSIBLE


def _readings(run: str, *regions: str) -> Iterator[phonenumbers.PhoneNumber]:
    for region in regions:
        try:
            yield phonenumbers.parse(run, region)
        except phonenumbers.NumberParseException:
            continue
