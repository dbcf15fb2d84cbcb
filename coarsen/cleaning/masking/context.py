"""Values that only their setting gives away: a field's name, or the question that they answer."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from coarsen.cleaning.masking.accounts import (
    NUMBER_WORDS,
    PASSWORD_WORDS,
    PIN_WORDS,
    THINGS,
    USER_WORDS,
    find_codes,
    is_credential,
)
from coarsen.cleaning.masking.phones import PHONE_WORDS, is_bare_phone
from coarsen.cleaning.masking.secrets import looks_random
from coarsen.cleaning.masking.spans import Finder, Span, spans_of, verbose
from coarsen.cleaning.masking.words import (
    SYSTEM_WORDS,
    fold,
    is_any_word,
    is_everyday,
    is_made_of_words,
    is_ordinary,
    word_set,
)

_Test: TypeAlias = Callable[[str], object]
_LONGEST_VALUE = 200


def _count_digits(value: str) -> int:
    return sum(map(str.isdigit, value))


def _is_a_code(value: str) -> bool:
    return list(find_codes(value, 3)) == [(0, len(value))]


def _is_an_id(value: str) -> bool:
    is_word = " " in value or is_any_word(fold(value))
    return _is_a_code(value) or (is_credential(value) and (value.isdigit() or not is_word))


def _is_a_key(value: str) -> bool:
    return len(value) >= 8 and " " not in value and is_credential(value)


def _is_an_address(value: str) -> bool:
    is_of_a_machine = re.search(r"://|@|^[\d.]+\.\d+\.|^0x|^[\da-fA-F:]+:", value)
    return bool(re.search(r"\d|\w \w", value)) and not is_of_a_machine


def _is_a_name(value: str) -> bool:
    is_word = fold(value) in SYSTEM_WORDS or (value.islower() and is_any_word(value))
    has_its_form = re.fullmatch(r"(?!N/?A$|None$|Unknown$)@?[^\W\d][\w'’., -]*", value)
    return bool(has_its_form) and value.count(" ") < 6 and not is_word


def _is_a_strange_name(value: str) -> bool:
    return _is_a_name(value) and all(
        w.istitle() and not is_any_word(fold(w)) for w in value.split()
    )


_PEOPLE = (
    "customer|client|passenger|contact|patient|agent|author|sender|recipient|guest|(?:card)?holder"
    "|user|person|employee|student|member|owner|requester|assignee|attendee|participant|speaker"
)
_NAMES = "first|last|full|given|family|middle|maiden|sur|real|display|nick|screen"
_FIELDS: list[tuple[str, str, _Test]] = [
    (
        "phones",
        rf"(?:{PHONE_WORDS}|contact|caller)s?(?: ?(?:{NUMBER_WORDS}|\d))?",
        lambda v: _count_digits(v) >= 7,
    ),
    (
        "cards",
        r"(?:card|cc|iban|ssn|social security)(?: ?(?:number|no|num))?",
        lambda v: _count_digits(v) >= 9,
    ),
    ("cards", r"cv[vc]|last (?:4|four)(?: digits)?", str.isdigit),
    ("accounts", rf"(?:{THINGS}) ?(?:{NUMBER_WORDS})", _is_an_id),
    ("accounts", "(?:order|booking|reservation|confirmation|account|pnr)s?", _is_a_code),
    ("accounts", f"{USER_WORDS}|login|{PASSWORD_WORDS}|pwd|{PIN_WORDS}", is_credential),
    (
        "secrets",
        r"(?:api|access|secret|private|auth|refresh) ?(?:key|token)|secret|password",
        _is_a_key,
    ),
    (
        "secrets",
        r"(?<!page )(?<!public )(?:key|token)|cookie",
        lambda v: len(v) >= 16 and _is_a_key(v) and looks_random(v),
    ),
    (
        "addresses",
        r"(?:address|addr|street)(?: ?line)? ?\d?|(?:zip|post|postal) ?code|zip",
        _is_an_address,
    ),
    ("names", rf"(?:{_NAMES}|{_PEOPLE})s? ?names?|(?:{_PEOPLE})s?|handle", _is_a_name),
    ("names", "^(?:arguments |parameters |data |result )?name", _is_a_strange_name),
]
"""A kind, how the name of a field that holds one ends, and a test of the field's value."""
_LABELLED_NAME = verbose(
    rf"""(?<![A-Za-z]) (?i: (?:{_NAMES}|{_PEOPLE}) [ _]? name ) ["']? [ ]? [:=] [ ]{{0,4}} ["']?
         (?P<name> [^\W\d_a-z] [\w-]++
                   (?: (?:[ ](?=[^\W\d_a-z])|['’]) [\w-]++ (?!:) ){{0,3}} ) (?![(\[])"""
)
_HOLDS_A_COUNT = re.compile(
    r"\b(?:ids?|count|total|amount|size|bytes|time|timestamp|ts|at|ms|price|result|population|cap)$"
)
_HOLDS_NO_PEOPLE = verbose(
    r"""(?i) (?<![a-z]) (?: city | town | country | state | province | region | location | origin
                          | destination | brand | company | product | model | enum | default ) $"""
)


def find_in_field(label: str, value: str) -> Iterator[str]:
    """Yield the kinds that a whole value is of, given the name of its column or its JSON key."""
    if 0 < len(value) <= _LONGEST_VALUE:
        tests, may_be_a_phone = _choose_tests(label)
        yield from (kind for kind, test in tests if test(value))
        if may_be_a_phone and is_bare_phone(value.removesuffix(".0")):  # As pandas saves it.
            yield "phones"


def find_labelled_names(text: str) -> list[Span]:
    """Find the name in a form or a pasted record, but no type, as in `last_name: String`."""
    matches = _LABELLED_NAME.finditer(text)
    return [m.span("name") for m in matches if not is_made_of_words(m["name"])]


NAME_FINDER = Finder((r"(?i)name\W? ?[:=]",), find_labelled_names)


def may_name_people(label: str, value: str) -> bool:
    """Whether a field is worth showing to the model, which would take the town Austin for a man.

    One word in lower case is a code, such as a function's name.
    """
    return (" " in value or value.istitle()) and not _HOLDS_NO_PEOPLE.search(label)


@lru_cache(maxsize=4096)
def _choose_tests(label: str) -> tuple[list[tuple[str, _Test]], bool]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label[-80:]).lower()
    words = " ".join(re.findall(r"[a-z]+|\d", spaced))
    tests = [(kind, test) for kind, end, test in _FIELDS if re.search(rf"\b(?:{end})$", words)]
    is_a_number = any(kind in ("accounts", "cards") for kind, _ in tests) or _HOLDS_A_COUNT.search(
        words
    )
    return tests, not is_a_number


_BARE_ANSWER = verbose(
    r"""(?i) (?: @\w+\s+ | [\w|-]+:\s+ )*+
        (?: (?:sure|yes|yeah|ok|okay|of[ ]course|hi|thanks) [,.!]?\s+ )*+
        (?: (?: it['’]?s | it[ ]is | that['’]?s | i['’]?m | i[ ]am | this[ ]is ) \s+ )?+ ["']?
        (?P<answer> \S[^?\n]{0,120}? ) ["']? (?: ,? [ ] (?:thanks|thank[ ]you|thx) )? \.? \s*"""
)
_NO_ANSWER = word_set("""
    yes yeah yep yup no nope nah ok okay sure done sent thanks thank thx hi hello hey dunno idk why
    what sorry lol hmm hm um nvm brb none nothing sec moment wait dm dmed cool great fine huh oops
    woops whoops
""")
_LONG_NUMBER = re.compile(r"(?<![\w.$£€:/-])\(?\d(?:[ ()-]{0,2}\d){6,18}(?![\w/:]|[.-]\d)")
_SHORT_NUMBER = re.compile(r"(?<![\w.,$£€:/-])\d{3,8}(?![\w/:%-]|[.,]\d)")
_POSTCODE = re.compile(
    r"(?i)(?<![\w.$£€:/@-])(?:\d{5}(?:-\d{4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2})\b"
)
_LOGIN = re.compile(r"(?<![\w./-])[A-Za-z][A-Za-z.]*+[_\d][\w.]*\w(?=[\s,.!]|$)")


class Reply(NamedTuple):
    text: str
    answer: str
    """What a short reply says, without "sure, it's". It is empty if the reply is no such answer."""
    start: int

    def take_if(self, is_a_value: object) -> list[Span]:
        return [(self.start, self.start + len(self.answer))] if self.answer and is_a_value else []

    def find_short_numbers(self) -> list[Span]:
        return spans_of(_SHORT_NUMBER, self.text) if 0 < len(self.answer.split()) < 6 else []


def read_reply(text: str) -> Reply:
    bare = _BARE_ANSWER.fullmatch(text) if len(text) <= _LONGEST_VALUE else None
    if not bare or not _NO_ANSWER.isdisjoint(re.findall(r"\w+", fold(bare["answer"]))):
        return Reply(text, "", 0)
    return Reply(text, bare["answer"], bare.start("answer"))


def _find_number(reply: Reply) -> list[Span]:
    return [*find_codes(reply.text), *reply.take_if(re.fullmatch(r"\d{3,4}", reply.answer))]


def _find_credential(reply: Reply) -> list[Span]:
    if " " in reply.answer:
        is_short = len(reply.answer.split()) <= 3  # As in "odile77 / hunter22".
        logins = _LOGIN.finditer(reply.text, reply.start)
        own = (login for login in logins if is_short or login.start() == reply.start)
        return [login.span() for login in own if not is_any_word(fold(login[0]))]
    is_talk = is_ordinary(fold(reply.answer)) or reply.answer.startswith("!")  # A call to a bot.
    return reply.take_if(is_credential(reply.answer) and not is_talk)


def _find_phone(reply: Reply) -> list[Span]:
    return spans_of(_LONG_NUMBER, reply.text)


def _find_card(reply: Reply) -> list[Span]:
    return _find_phone(reply) + reply.find_short_numbers()


def _find_address(reply: Reply) -> list[Span]:
    is_a_street = re.match(r"\d{1,5}[A-Za-z]?,? (?!days|hours|min|times)[^\W\d]{3}", reply.answer)
    return reply.take_if(is_a_street) or spans_of(_POSTCODE, reply.text)


def _find_name(reply: Reply) -> list[Span]:
    words = fold(reply.answer).split()
    has_its_form = 0 < len(words) <= 3 and all(re.fullmatch(r"[^\W\d_][\w'.-]*", w) for w in words)
    is_proper = reply.answer.istitle() or not all(map(is_any_word, words))
    return reply.take_if(has_its_form and is_proper and not is_everyday(words[-1]))


class Question(NamedTuple):
    kind: str
    lead: str
    """What must come earlier in the sentence, for it to ask for the reader's own."""
    subject: str
    """A pattern that both RE2 and Python take."""
    find: Callable[[Reply], Iterable[Span]]


_YOUR = r"\b(?:your|ur)\b"
_GIVE = r"\bwhat(?:'s|s| is| was) (?:your|ur|the)\b|\b(?:provide|send|share|confirm|give|tell|dm)\b"
_QUESTIONS = (
    Question("accounts", "", rf"(?:{THINGS})[ _-]?(?:{NUMBER_WORDS}|#)|pnr|locator", _find_number),
    Question("accounts", f"{_YOUR}|{_GIVE}", PIN_WORDS, Reply.find_short_numbers),
    Question("accounts", f"{_YOUR}|{_GIVE}", USER_WORDS, _find_credential),
    Question(
        "accounts",
        rf"(?:{_GIVE})[^.?!]*your|what(?:'s| is) (?:your|the)|^(?:your )?(?=pass)",
        PASSWORD_WORDS,
        _find_credential,
    ),
    Question(
        "phones", "", rf"(?:{PHONE_WORDS}|contact|best|your|callback) (?:number|no|#)", _find_phone
    ),
    Question(
        "cards",
        "",
        "card (?:number|no|details)|cv[vc]|ssn|social security|last (?:4|four) digits",
        _find_card,
    ),
    Question(
        "addresses", f"{_YOUR}|delivery|shipping|billing", "address|post ?code|zip", _find_address
    ),
    Question(
        "names",
        "",
        "(?:your|ur) (?:full |first |last |sur)?name|who am i (?:speak|talk)ing",
        _find_name,
    ),
)
QUESTION_SIGN = "(?i)" + "|".join(rf"\b(?:{each.subject})(?:\W|$)" for each in _QUESTIONS)
_WORDINGS = [
    (
        each,
        re.compile(
            (rf"(?:{each.lead})[^.?!\n]*" if each.lead else "") + rf"\b(?:{each.subject})(?!\w)"
        ),
    )
    for each in _QUESTIONS
]
_ASKS = verbose(
    r"""(?i) \? | \b (?: please | pls | plz | kindly | send | provide | share | confirm | dm
                       | give | tell | need | enter | what | verify | let[ ](?:me|us)
                       | reply[ ]with ) \b"""
)


def read_questions(text: str) -> list[Question]:
    """Return what a message asks for, of the things that are masked."""
    # Only its end is read: that is where a long message asks, and it keeps time linear.
    sentences = re.split(r"(?<=[.!])\s+(?=[A-Z])", text[-1000:])
    asking = "\n".join(filter(_ASKS.search, sentences)).lower()
    return [question for question, words in _WORDINGS if words.search(asking)]
