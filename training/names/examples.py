"""Training texts: labelled tweets, the teacher's labels, logs, and invented greetings.

Real texts hold few names, and mostly famous ones. So each round swaps other names into them, and
other proper nouns where those stood, and changes the case of some.
"""

import gzip
import json
import random
import re
import string
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.names import HELD_OUT, read_labelled
from coarsen.cleaning.masking.people import Finder
from training.names.teach import join_words, read_logs, read_prose
from training.names.vocabulary import lower_all, read_faker, read_languages, read_software
from training.tagger.sentences import content_lines

FORMS = Path(__file__).with_name("forms.txt")
PLAIN, NAME, THING, UNSURE = range(4)
"""What a piece of text is. A THING is a proper noun that is no person."""
Example = list[tuple[str, int]]

_WORD = re.compile(r"(?<![\w@])[^\W\d_]+(?![\w@])")
_NICKNAME = re.compile(r"[\w^|`\[\]{}-]+")
_MAY_BE_NAME = re.compile(r"\b[A-Z][a-z]+ [A-Z][a-z]+|(?<=\b[Hh]i )\w+|(?<=hanks )\w+")
_USED = re.compile(
    r"\b(?:install(?:ed|ing)?|us(?:e[ds]?|ing)|run(?:s|ning)?|open|start|launch|remove|try|tried"
    r"|sudo|in|on) +([a-z]+)\b(?!'s)"
)
_OFTEN = 25
_JARGON = {"nick", "jack", "pam", "deb", "max", "dash", "perl", "ruby", "ram", "mac", "tar"}
_RULE = re.compile(r"\{([\w ]+)\}")


def _cut(text: str, marks: list[tuple[int, int, int]]) -> Example:
    """Cut the text into pieces. Of marks that overlap, the first wins."""
    pieces, done = [], 0
    for start, end, kind in sorted(marks, key=lambda mark: mark[0]):
        if start >= done:
            pieces += [(text[done:start], PLAIN), (text[start:end], kind)]
            done = end
    return [*pieces, (text[done:], PLAIN)]


def _holds(example: Example, kind: int) -> bool:
    return any(piece[1] == kind for piece in example)


@dataclass
class Corpus:
    labelled: list[Example]
    """By people or by the teacher."""
    logs: list[Example]
    plain: list[str]
    """Texts without names."""
    counts: Counter[str]
    """How often each word is something other than a name, in lower case."""
    jargon: set[str]
    """Software, and other words that are common in the logs."""


def read_corpus(data: Path, taught: Path) -> Corpus:
    """Read every real training text."""
    prose = read_prose(data)
    counts = Counter(word.lower() for s in prose for word, tag in s if not tag.startswith("NNP"))
    plain = [join_words(s) for s in prose if len(s) < 30 and all("NNP" not in t for _, t in s)]
    banking = gzip.decompress((data / "intents" / "banking77-train.tsv.gz").read_bytes()).decode()
    plain += [line.partition("\t")[2] for line in banking.splitlines()]
    labelled = read_labelled(data, "wnut17-train")
    broad = read_labelled(data, "btc-train")
    labelled += [tweet for number, tweet in enumerate(broad) if number % HELD_OUT]
    tweets = []
    for text, spans in labelled:
        names = [(start, end, NAME) for start, end, kind in spans if kind == "name"]
        handles = [(start, end, UNSURE) for start, end, kind in spans if kind == "handle"]
        tweets.append(_cut(text, names + handles + _mark_things(text, counts)))
    logs = list(read_logs(data / "irc" / "train" / "logs"))
    said = Counter(word for text, _ in logs for word in _NICKNAME.findall(text.lower()))
    jargon = read_software() | {word for word, count in said.items() if count >= _OFTEN}
    real = tweets + list(_read_taught(taught, counts))
    return Corpus(real, _mark_logs(logs, counts, said), plain, counts, jargon)


def list_terms(data: Path) -> list[str]:
    """Return the lexicon's words that are far more common in the logs than in other text."""
    logs = " ".join(text for text, _ in read_logs(data / "irc" / "train" / "logs"))
    others = " ".join(word for sentence in read_prose(data) for word, _ in sentence)
    said, written = (Counter(_WORD.findall(text.lower())) for text in (logs, others))
    return sorted(word for word in read_software() if said[word] > 15 * (written[word] + 1))


def list_things(data: Path) -> list[str]:
    """Return the lexicon's words, and those that the logs often install, run or use."""
    used: Counter[str] = Counter()
    said: Counter[str] = Counter()
    for text, nicknames in dict(read_logs(data / "irc" / "train" / "logs")).items():
        used.update(set(_USED.findall(text.lower())) - nicknames)
        said.update(set(_WORD.findall(text.lower())) - nicknames)
    often = {word for word, count in used.items() if count >= max(2, said[word] / 10)}
    return sorted(read_software() | often - _usual_first_names())


def _mark_things(text: str, counts: Counter[str]) -> list[tuple[int, int, int]]:
    words = (w for w in _WORD.finditer(text) if w[0].istitle() and len(w[0]) > 3)
    # Annotators and the teacher overlook some names.
    usual = _usual_first_names()
    rare = (word for word in words if counts[word[0].lower()] < 2)
    return [(*word.span(), UNSURE if word[0].lower() in usual else THING) for word in rare]


@cache
def _usual_first_names() -> set[str]:
    return lower_all(read_faker("person", "first", "en_US"))


def _read_taught(path: Path, counts: Counter[str]) -> Iterator[Example]:
    """Yield the teacher's texts. In the logs it takes much software for people."""
    listed = lower_all(read_faker("person", "first")) | lower_all(read_faker("person", "last"))
    for line in path.read_text(encoding="utf-8").splitlines():
        record = json.loads(line)
        text, marks = record["text"], []
        in_logs = record["source"] == "logs"
        if in_logs and (address := re.match(r"\S+(?=[:,])", text)):
            marks.append((*address.span(), UNSURE))
        for start, end, chance in record["words"]:
            word = text[start:end].lower()
            if in_logs and word in read_software():
                continue
            if chance > 0.9 and (word in listed or not in_logs):
                if marks and marks[-1][2] == NAME and text[marks[-1][1] : start] == " ":
                    start = marks.pop()[0]
                marks.append((start, end, NAME))
            elif chance > 0.1 or (word in listed and not counts[word] and text[start].islower()):
                marks.append((start, end, UNSURE))
        yield _cut(text, marks + _mark_things(text, counts))


def _mark_logs(
    logs: list[tuple[str, set[str]]], counts: Counter[str], said: Counter[str]
) -> list[Example]:
    """Take the words of the logs for no names, but for nicknames and those that may be names."""
    usual = _usual_first_names()
    listed = lower_all(read_faker("person", "", "en"))
    anyone = set().union(*{id(nicknames): nicknames for _, nicknames in logs}.values())
    examples = []
    for text, nicknames in logs:
        marks = [(*pair.span(), UNSURE) for pair in _MAY_BE_NAME.finditer(text)]
        for match in _NICKNAME.finditer(text):
            word = match[0].lower()
            if text[match.start() - 1 : match.start()] in (".", "/", "~"):
                continue
            opens = match.start() == 0
            addressed = opens and text[match.end() :].startswith((":", ","))
            rare = said[word] < _OFTEN and (word in anyone or word in listed or opens)
            known = word in nicknames or word in usual
            if (
                ((rare or known) and counts[word] < 10 and word not in _JARGON)
                or (known and addressed)
                or (word in usual and match[0].istitle())
                or (word in anyone and not counts[word] and said[word] < 10 * _OFTEN)
            ):
                marks.append((*match.span(), UNSURE))
        marks = [m for m in marks if text[m[0] : m[1]].lower() not in read_software()]
        examples.append(_cut(text, marks))
    return examples


class Drawer:
    """Draws each round's texts."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.random = corpus, random.Random(0)
        self.real = corpus.labelled
        self.named = [example for example in self.real if _holds(example, NAME)]
        self.with_things = [example for example in self.real if _holds(example, THING)]
        pieces = [piece for example in self.real for piece in example]
        names = [text.split() for text, kind in pieces if kind == NAME]
        names = [name for name in names if all(w.isalpha() and w[0].isupper() for w in name)]
        self.firsts = self._pool("first", {name[0] for name in names if len(name) == 2})
        self.lasts = self._pool("last", {name[-1] for name in names})
        people = {word for pool in self.firsts + self.lasts for word in pool}
        self.things = sorted({text for text, kind in pieces if kind == THING} - people)
        usual = _usual_first_names()
        self.software = sorted(read_software() - usual)
        words = {word for word, count in corpus.counts.items() if count >= 10 and word.isalpha()}
        self.words = sorted(words - {name.lower() for name in people})
        lists = (read_faker("address", kind) for kind in ("cities", "states", "counties"))
        places = {place for found in lists for places in found.values() for place in places}
        self.places = sorted(place for place in places - people if place.isascii())
        self.countries = read_faker("address", "countries", "en")["en"]
        self.languages = read_languages()
        self.forms = _read_forms()
        self.hard: list[Example] = []

    def _pool(self, part: str, seen: set[str]) -> list[list[str]]:
        """Return lists of names to draw from, each as often as the others."""

        def keep(names: set[str]) -> list[str]:
            rare = (name for name in names if self.corpus.counts[name.lower()] < 2)
            return sorted(name for name in rare if name.lower() not in self.corpus.jargon)

        lists = read_faker("person", part)
        world = {name for names in lists.values() for name in names if name.istitle()}
        english = {name for code in lists if code[:2] == "en" for name in lists[code]}
        latin = {name for name in world if name.isascii()}
        return [lists["en_US"], lists["en_US"], *map(keep, (english, latin, world, seen, seen))]

    def collect_mistakes(self, finder: Finder) -> None:
        """Note the messages of the logs in which this finder sees names that are not there."""
        found = finder.find(["".join(text for text, _ in example) for example in self.corpus.logs])
        for example, spans in zip(self.corpus.logs, found, strict=True):
            if spans:
                kinds = [kind for text, kind in example for _ in text]
                if any(UNSURE not in kinds[start:end] for start, end in spans):
                    self.hard.append(example)

    def clean_things(self, finder: Finder) -> None:
        """Stop swapping in the things that are, by this finder, more likely people."""
        found = finder.find([f"I think {thing} is the best" for thing in self.things])
        self.things = [thing for thing, spans in zip(self.things, found, strict=True) if not spans]

    def draw_round(self) -> list[Example]:
        """Return one round of real, varied and invented texts."""
        sample, corpus = self.random.sample, self.corpus
        examples = self.real + sample(corpus.logs, 14_000)
        examples += sample(self.hard, min(len(self.hard), 1000))
        examples += [[(text, PLAIN)] for text in sample(corpus.plain, 3000)]
        examples += map(self._swap, self.named + sample(self.with_things, 3000))
        examples += map(self._misspell, sample(examples, 3000))
        invented = [self._recase(self._expand("{message}"), 0.1) for _ in range(8000)]
        return [self._recase(example, 0.18) for example in examples] + invented

    def _draw(self, pools: list[list[str]]) -> str:
        return self.random.choice(self.random.choice(pools))

    def _swap(self, example: Example) -> Example:
        """Put other names and things in the place of the example's own."""
        swapped = []
        for text, kind in example:
            new = text
            if kind == NAME and " " in text:
                new = f"{self._draw(self.firsts)} {self._draw(self.lasts)}"
            elif kind == NAME:
                new = self._draw(self.firsts if self.random.random() < 0.7 else self.lasts)
            elif kind == THING:
                new = self._draw([self.things, self.things, self.forms["brand"], self.places])
            swapped.append((new.lower() if text.islower() else new, kind))
        return swapped

    def _recase(self, example: Example, chance: float) -> Example:
        if self.random.random() > chance:
            return example
        change = str.lower if self.random.random() > 0.15 else str.upper
        return [(change(text), kind) for text, kind in example]

    def _expand(self, form: str) -> Example:
        """Fill in the form's rules."""
        example: Example = []
        for place, part in enumerate(_RULE.split(form)):
            if place % 2 == 0:
                example.append((part, PLAIN))
            elif part in self.forms:
                example += self._expand(self.random.choice(self.forms[part]))
            else:
                example.append(self._fill(part))
        return example

    def _fill(self, rule: str) -> tuple[str, int]:
        """Return a value for a rule that is not among the forms."""
        choose, capitals = self.random.choice, string.ascii_uppercase
        match rule:
            case "first" | "last":
                pools = self.firsts if rule == "first" else self.lasts
                return self._draw([*pools, *pools, self.forms[f"wordlike {rule}"]]), NAME
            case "signed":
                return self._draw(self.firsts) + self._draw([self.lasts[0], list(capitals)]), NAME
            case "initials":  # A rule finds these.
                return "".join(self.random.choices(capitals, k=2)), UNSURE
            case "wordlike":
                return choose(self.forms["wordlike first"]), NAME
            case "letter":
                return choose(capitals), NAME
            case "particle":
                return choose(["van", "de", "von", "van der", "da", "bin", "al", "De"]), NAME
            case "plain":
                return choose(self.corpus.plain)[:120].rpartition(" ")[0] + choose("..?!"), PLAIN
            case "word" | "Word" | "WORD":
                change = {"word": str.lower, "Word": str.title, "WORD": str.upper}[rule]
                return change(choose(self.words)), PLAIN
            case "surname":
                return choose(self.lasts[0]), THING
            case "software":
                return choose(self.software), PLAIN
            case "Software":
                return self._draw([[choose(self.software).title()], self.forms["program"]]), THING
            case "place":
                return self._draw([self.places, self.places, self.countries]), THING
            case "foreign":
                return self._write_foreign(), PLAIN
        return {"handle": choose(["@a", "@Ab", "@12", "@A_b"]), "url": "https://a.b"}[rule], PLAIN

    def _write_foreign(self) -> str:
        """Return words of another language, among them unknown ones, with capitals as in German."""
        code = self.random.choice(sorted(self.languages))
        words = self.random.choices(self.languages[code], k=self.random.randint(1, 12))
        for place in self.random.sample(range(len(words)), len(words) // 3):
            words[place] += self.random.choice(self.languages[code])[-4:]
            if self.random.random() < (0.8 if code == "de" else 0.1):
                words[place] = words[place].title()
        text = ("" if code in ("zh", "ja", "th") else " ").join(words)
        return text[0].upper() + text[1:] + self.random.choice([".", "?", "!", ""])

    def _misspell(self, example: Example) -> Example:
        """Add typing errors, or an unknown word would nearly always be a name."""

        def slip(match: re.Match[str]) -> str:
            word = match[0]
            if len(word) < 4 or self.random.random() > 0.12:
                return word
            at = self.random.randrange(1, len(word))
            wrong = ["", word[at] * 2, word[at] * 4, self.random.choice(string.ascii_lowercase)]
            return word[:at] + self.random.choice(wrong) + word[at + 1 :]

        return [(_WORD.sub(slip, text) if kind == PLAIN else text, kind) for text, kind in example]


def _read_forms() -> dict[str, list[str]]:
    forms: dict[str, list[str]] = {}
    for line in content_lines(FORMS):
        if line.startswith("["):
            ways = forms[line.strip("[]")] = []
        else:
            for way in line.split(" | "):
                ways.append(way.replace(r"\s", " ").replace(r"\n", "\n").replace(r"\0", ""))
    return forms
