"""Phone numbers. A pattern finds runs of digits, and `phonenumbers` says which can be dialled.

Nearly any ten digits are a number somewhere, and most in chat are orders, bugs or sizes. So a run
needs a country code, the usual grouping of a national number, or a word such as "call" beside it.
A run may hold more than the number, as in "14110 (415) 555-0132 24 hours", so each stretch of its
groups is tried, the longest first.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

import phonenumbers

from coarsen.cleaning.masking.spans import DIGIT, LONG_NUMBER, Finder, Span, after, before, verbose

PHONE_WORDS = (
    "(?:tele|cell)?phone|tel|mobile|mob|cell|fax|whatsapp|landline|helpline|hotline|msisdn"
)
_REGIONS = ("US", "GB", "IN", "AU")
"""Whose national numbers are looked for: the largest countries that chat in English."""
_FEWEST_DIGITS, _MOST_DIGITS, _LONGEST = 8, 17, 30

_RUN = verbose(
    r"(?:\(?\+[ ]?)? \(? [0-9]++ (?: (?: [\s./-] | \)[\s.-]? | \s?\( | [ ]-[ ] ) [0-9]++ )*+"
)
_OPENING = verbose(
    r"""(?<!\d) \(?\+ | \((?=[0-9])
      | (?<![0-9(+]) (?<![0-9)][.-]) (?<!\+[ ]) (?= [0-9]{2} | 1\D{1,2}[0-9]{3} )"""
)
_CLOSING = re.compile(r"[0-9](?![0-9]|[.-][0-9])")
_EXTENSION = verbose(
    r"""(?i) [ ]? \( (?:x|ext\.?) [ ]? \d{1,6} \)
      | [,;]? [ ]? (?: x | extn?[.:=]? | extension ) [ ]? \d{1,6} (?!\d)"""
)
_AMERICAN = verbose(
    r"""(?: (?:00)?1 [\s.-]? )?
        (?: \(\d{3}\) [\s.-]? \d{3} [\s.-]? | \d{3} ([.-]) \d{3} \1 | \d{3} [/ ] \d{3} - ) \d{4}"""
)
_GROUPED = verbose(
    r"""(?:1[\s-])? \d{3} (?:\s|[ ]-[ ]|-) \d{3} (?:\s|[ ]-[ ]|-) \d{4}
      | \(? 0\d{1,4} \)? (?: [\s-] \d{2,8} ){1,4} | \( 0\d{1,4} \) \d{3,8} (?: [\s-] \d{3,4} )?
      | 0[1237] \d{9} | 00447 \d{9} | [6-9]\d{4} [\s-] \d{5} | 1[38]00 \s \d{3} \s \d{3}"""
)
# These groupings are a phone's even where the number is not given out.
_BRITISH_OR_FRENCH = verbose(
    r"""\(? (?: 0[1-378]\d{3} \)? [ ] \d{3} [ ]? \d{3} | 0[1-38]\d\d (?:\)[ ]?|[ ]) \d{3} [ ]? \d{4}
              | 02\d (?:\)[ ]?|[ ]) \d{4} [ ]? \d{4} )
      | 0[1-9] ([ .]) \d\d (?:\1\d\d){3}"""
)
_NATIONAL = re.compile(r"1?[2-9]\d{9}|0[1-9]\d{8,9}")
_PLAUSIBLE = verbose(
    r"\(? 0[\d\s()/.-]{8,15}\d | 1? [2-9]\d{9} | \(?\d{2,4}\)? (?:[ -]\d{2,4}){2,3}"
    r"| [2-9]\d{3} [ -] \d{4} (?<![ -](?:19|20)\d\d)"
)
_DATE = verbose(
    r"(?:19|20)\d\d ([./-]) \d\d? \1 \d\d? (?!\d) | \d\d? ([./-]) \d\d? \2 (?:19|20)\d\d \b"
)
_LETTERED = verbose(
    r"\b 1[ .-] \(?8(\d)(?:\1)\)? [ .-] (?=[\d-]{0,7}[A-Z]) (?:[A-Z\d]-?){6} [A-Z\d]+"
)
_LOCAL = re.compile(r"(?<![\w.-])[2-9]\d\d-\d{4}(?![\w-]|\.\d)")
LONE_SIGN = r"^\s*(?:@\w+\s+)*(\d{10,11})\.?\s*$"

_PHONE_BEFORE = verbose(
    rf"""(?i) (?<![^\W_])
         (?: {PHONE_WORDS} | ph | call(?:s|ed|ing|back)? | dial | ring | te?xt | sms | contact
           | reached | reach [ ] (?:me|us|them|him|her|out)
           | (?:my|his|her|our|new|this) [ ] (?:number|no|num|\#) )
         (?: (?![^\W_]) \D{{0,30}} | number \W{{0,4}} ) $"""
)
_PHONE_AFTER = re.compile(
    rf"(?i)[ -]?(?:is (?:my|the|our) (?:\w+ )?|\()?(?:{PHONE_WORDS}|office)\b| is my number"
)
_LABEL = r"(?i)\b(?:{})s?(?: (?:number|no|is))*[ .:#='\"]{{0,4}}$"
_OTHER_BEFORE = re.compile(
    _LABEL.format("bug|(?<!to )order|tracking|serial|invoice|isbn|imei|version")
)
_ACCOUNT_BEFORE = re.compile(
    _LABEL.format("ticket|case|account|ref|reference|(?:uu)?id|code|error")
)
_INSIDE_BEFORE = re.compile(r"(?:[$£€/_#]|\d[.:-]|[^\W\d]-|\d[^\W\d]+|[A-Z]|\bid)$")
_NO_NUMBER_BEFORE = re.compile(r"[0-9a-f]{4}-[a-f]{1,3}$|[$£€]$")
_INSIDE_AFTER = re.compile(r":\d|-?[^\W\d]+\d|\.[a-z]{3}\b")


def find_phones(text: str) -> Iterator[Span]:
    done = 0
    for run in _RUN.finditer(text):
        for opening in _OPENING.finditer(text, *run.span()):
            start = opening.start()
            if start >= done and (end := _find_end(text, start, run.end())):
                extension = _EXTENSION.match(text, end)
                done = extension.end() if extension else end
                yield start + (text[start] == "(" and ")" not in text[start:end]), done


def find_lone_phone(text: str) -> list[Span]:
    """Find the number that is all that a message says."""
    alone = re.match(LONE_SIGN, text)
    return [alone.span(1)] if alone and is_bare_phone(alone[1]) else []


def find_short_phones(text: str) -> Iterator[Span]:
    """Find `1-800-FLOWERS`, and `555-0132` after a word such as "call"."""
    yield from (match.span() for match in _LETTERED.finditer(text))
    for match in _LOCAL.finditer(text):
        if _PHONE_BEFORE.search(before(text, match.start())):
            yield match.span()


def is_bare_phone(digits: str) -> bool:
    """Whether these digits, with nothing around them, are a national number as one dials it."""
    return bool(_NATIONAL.fullmatch(digits)) and _is_valid(digits)


def _find_end(text: str, start: int, stop: int) -> int | None:
    """Return the end of the longest number that starts here, if any does."""
    if stop - start < _FEWEST_DIGITS or _DATE.match(text, start):
        return None
    numbers: dict[int, str] = {}
    for closing in _CLOSING.finditer(text, start, min(stop, start + _LONGEST) + 2):
        number = text[start : (end := closing.end())]
        if end <= stop and _FEWEST_DIGITS <= sum(map(str.isdigit, number)) <= _MOST_DIGITS:
            numbers[end] = number if ")" in number else number.removeprefix("(")
    lead = before(text, start)
    is_announced = numbers and _PHONE_BEFORE.search(lead) and not _ACCOUNT_BEFORE.search(lead)
    announced = [end for end in numbers if is_announced or _PHONE_AFTER.match(text, end)]
    for end, number in reversed(numbers.items()):
        if _is_phone(number, lead, after(text, end), end in announced):
            return end
    # Other countries' numbers, and mistyped ones, have only the word beside them to go by.
    plausible = [end for end in announced if _PLAUSIBLE.fullmatch(numbers[end])]
    return plausible[-1] if plausible and not _OTHER_BEFORE.search(lead) else None


def _is_phone(number: str, lead: str, rest: str, is_announced: bool) -> bool:
    if "+" in number:
        is_version = re.search(r"\d\.\w+$", lead) and number[1:].isdigit()
        return not is_version and _has_full_length(number)
    is_american, is_usual = _AMERICAN.fullmatch(number), _BRITISH_OR_FRENCH.fullmatch(number)
    # "Order: 415-555-0132" may head a customer's details, but "order 415-555-0132" is an order.
    is_apart = (is_american or is_usual) and ("(" in number or lead.rstrip().endswith(":"))
    if _OTHER_BEFORE.search(lead) and not is_apart:
        return False
    if is_american or (is_usual and " " in number and lead.endswith("/")):
        return not _NO_NUMBER_BEFORE.search(lead)
    abroad = f"+{number.removeprefix('00')}"
    if is_announced:
        return bool(is_usual) or _is_valid(number) or _is_valid(abroad)
    goes_on = _INSIDE_AFTER.match(rest) and not _EXTENSION.match(rest)
    if goes_on or _INSIDE_BEFORE.search(lead):
        return False
    if number.startswith("00") and " " in number:
        return _is_valid(abroad)
    return bool(is_usual or (_GROUPED.fullmatch(number) and _is_valid(number)))


def _has_full_length(number: str) -> bool:
    full = phonenumbers.ValidationResult.IS_POSSIBLE
    return any(phonenumbers.is_possible_number_with_reason(n) == full for n in _parse(number))


@lru_cache(maxsize=1024)
def _is_valid(number: str) -> bool:
    return any(map(phonenumbers.is_valid_number, _parse(number)))


def _parse(number: str) -> Iterator[phonenumbers.PhoneNumber]:
    for region in _REGIONS[:1] if "+" in number else _REGIONS:
        try:
            yield phonenumbers.parse(number, region)
        except phonenumbers.NumberParseException:
            continue


FINDERS = (
    Finder((DIGIT, LONG_NUMBER), find_phones),
    Finder((DIGIT, r"\d{3}-\d{4}|1[ .-]\(?8\d\d\)?[ .-][\d-]*[A-Z]"), find_short_phones),
)
