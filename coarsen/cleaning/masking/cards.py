"""Payment cards, IBANs and US social security numbers, as `python-stdnum` checks them.

One run of digits in ten passes a card's checksum, so a bare run also needs a scheme's opening and
length. After a word such as "card" the shape is enough: a mistyped number gives most of it away.
"""

import re
from collections.abc import Iterator

from stdnum import iban, luhn
from stdnum.us import ssn

from coarsen.cleaning.masking.spans import (
    DIGIT,
    LONG_NUMBER,
    Finder,
    Span,
    after,
    before,
    spans_of,
    verbose,
)

_NUMBER = verbose(
    r"""(?<![0-9]) (?<![0-9][.-]) (?=(?P<number>
        [0-9]{12,19} | [0-9]{4} (?P<gap> [ ]{1,2} | [.-] | [ ]-[ ] ) (?:
            [0-9]{6} (?P=gap) [0-9]{4,5}
          | [0-9]{4} (?P=gap) [0-9]{4} (?: (?P=gap) [0-9]{1,4} )? )
    ) (?![0-9]|[.-][0-9]) )"""
)
_LAST_OF_19 = re.compile(r" [0-9]{3}\b")
_SCHEME = verbose(
    r"""4 \d{15} (?:\d{3})?                       # Visa
      | (?: 5[0-8] | 2[2-7] | 35 | 6\d ) \d{14}   # Mastercard, Maestro, Mir, JCB, Discover
      | (?: 35 | 6[0257] ) \d{15,17}              # UnionPay, and the long forms
      | 3[47] \d{13} | 3[0689] \d{12}             # American Express, Diners"""
)
_CARD_BEFORE = re.compile(
    r"(?i)(?<![^\W_])(?:(?:credit|debit)?card(?:number|no)?|cc|visa|mastercard|amex|maestro|pan)"
    r"(?![^\W_])\D{0,30}$"
)
_IN_A_NAME = re.compile(r"(?:/|\d[A-Za-z]+)$")
_LAST_DIGITS = verbose(
    r"""(?i) (?: (?: card | visa | mastercard | amex ) \W{1,3} (?:\w+[ ]){0,2}?
                 end(?:s|ing) (?:[ ](?:in|with))?
               | last [ _] (?:4|four) (?:[ _]digits)?
                 (?:[ ]of[ ] (?:\w+[ ]){0,3}? (?:card|ssn|social))?
               | cv[vc]2? | card[ ]security[ ]code )
        (?: [ ] (?:is|are|code|number) ){0,2} [\s"':=*.x-]{1,8} (?P<digits> [0-9]{3,4} ) \b"""
)
_STARRED = re.compile(r"(?i)(?<![\w*])(?:\d{4}[ -]?)?(?:[x*•]{4}[ -]?){2,3}\d{4}\b")
_IBAN = re.compile(r"(?i)(?<![a-z\d])(?=([a-z]{2} ?\d\d(?:[ -]?[a-z\d]){11,30}))")
_IBAN_BEFORE = re.compile(r"(?i)\biban\b\D{0,20}$")
_IBAN_AS_PRINTED = re.compile(r"[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b")
_GROUP_END = re.compile(r"[^\W_](?![^\W_])")
_SSN = re.compile(r"(?<![0-9#])(?<![0-9][.-])[0-9]{3}([ .-]?)[0-9]{2}\1[0-9]{4}(?![0-9]|[.-][0-9])")
_SSN_BEFORE = re.compile(r"(?i)(?<![^\W_])(?:ssn|ss#|social|i?tin)(?![^\W_])\D{0,30}$")


def find_payment_cards(text: str) -> Iterator[Span]:
    done = 0
    for match in _NUMBER.finditer(text):
        start, end = match.span("number")
        lead, digits = before(text, start), re.sub(r"\D", "", match["number"])
        if start < done:
            continue
        if (last := _LAST_OF_19.match(text, end)) and not _is_card(digits):
            longer = digits + last[0][1:]
            digits, end = (longer, last.end()) if _is_card(longer) else (digits, end)
        is_inside = _IN_A_NAME.search(lead) or re.match(r"[A-Za-z]+\d", after(text, end))
        is_announced = _CARD_BEFORE.search(lead) and (len(digits) >= 15 or luhn.is_valid(digits))
        if is_announced or (_is_card(digits) and not is_inside):
            yield start, (done := end)


def find_parts_of_cards(text: str) -> list[Span]:
    """Find a card's last four digits and its security code, where the words say what they are."""
    return spans_of(_LAST_DIGITS, text, "digits") + spans_of(_STARRED, text)


def find_ibans(text: str) -> Iterator[Span]:
    for match in _IBAN.finditer(text):
        start, stop = match.span(1)
        ends = [each.end() for each in _GROUP_END.finditer(text, start + 14, stop + 1)]
        typed = _IBAN_BEFORE.search(before(text, start)) and _IBAN_AS_PRINTED.match(text, start)
        if end := next((end for end in ends if _is_iban(text[start:end])), typed and typed.end()):
            yield start, end


def find_social_security_numbers(text: str) -> Iterator[Span]:
    for match in _SSN.finditer(text):
        is_well_formed = match[1] == "-" and ssn.is_valid(match[0])
        if is_well_formed or _SSN_BEFORE.search(before(text, match.start())):
            yield match.span()


def _is_card(digits: str) -> bool:
    return bool(_SCHEME.fullmatch(digits) and luhn.is_valid(digits))


def _is_iban(spelling: str) -> bool:
    return bool(iban.is_valid(spelling, check_country=False))


FINDERS = (
    Finder((DIGIT, LONG_NUMBER, r"(?:\d[ .-]*){12}"), find_payment_cards),
    Finder(
        (DIGIT, r"(?i)\bend(?:s|ing)|last[ _](?:4|four)|cv[vc]|security code|[x*•]{4}.?\d"),
        find_parts_of_cards,
    ),
    Finder((DIGIT, r"\b[A-Za-z]{2} ?\d\d[ -]?\w{4}", r"\d{3}"), find_ibans),
    Finder((DIGIT, LONG_NUMBER), find_social_security_numbers),
)
