"""Measure --mask: python -m benchmarks.masks recall|precision|speed DATA"""

import csv
import gzip
import json
import random
import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import distribution
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeAlias

import click
import numpy as np
from faker import Faker

from benchmarks.names import read_labelled, read_support
from benchmarks.processes import COARSEN, on_one_core
from coarsen.cleaning.masking.masker import Findings, Masker
from coarsen.core.messages import Messages
from coarsen.core.settings import Settings
from coarsen.joining.planning import read_dialogues
from coarsen.readers.inputs import Inputs

LABELS = Path(__file__).parent / "labels"
DATA = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
SAMPLE_SIZES = {"opening names": 50, "other names": 200}
FILLINGS = 10
COUNTRIES = {
    "US and Britain": ("en_US", "en_GB"),
    "Canada, Australia and India": ("en_CA", "en_AU", "en_IN"),
    "Ireland, New Zealand, Germany and France": ("en_IE", "en_NZ", "de_DE", "fr_FR"),
    # The patterns were never corrected on these.
    "Austria, the Netherlands, Sweden and Spain": ("de_AT", "nl_NL", "sv_SE", "es_ES"),
}
ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "d": string.digits,
    "h": string.digits + "abcdef",
    "l": string.ascii_letters,
    "s": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + string.digits,
    "w": string.ascii_letters + string.digits + "-_",
}

Value: TypeAlias = tuple[int, int, str]
"""Its start and end, and the row of the table that it counts in."""
Dialogue: TypeAlias = list[tuple[str, list[Value]]]


@click.group()
def main() -> None:
    """Measure --mask all."""


def fill_templates() -> Iterator[Dialogue]:
    """Put Faker's values into the sentences with which Presidio is evaluated."""
    name = "presidio_evaluator/data_generator/raw_data/templates.txt"
    templates = Path(str(distribution("presidio-evaluator").locate_file(name))).read_text("utf-8")
    for where, country in ((w, each) for w, own in COUNTRIES.items() for each in own):
        fake, american = Faker(country), Faker("en_US")
        Faker.seed(2)
        makers: dict[str, tuple[str, Callable[[], str]]] = {
            "email": ("emails", fake.email),
            "ip_address": ("ips", fake.ipv4_public),
            "phone_number": (f"phones: {where}", fake.phone_number),
            "credit_card_number": ("cards: payment cards", fake.credit_card_number),
            "iban": ("cards: IBANs", Faker("en_GB").iban if "Canada" in where else fake.iban),
            "ssn": ("cards: social security numbers", american.ssn),
            "address": (f"addresses: {where}", fake.address),
        }
        for template in templates.splitlines():
            pieces = re.split(r"\{\{(\w+)\}\}", template.replace("\\n", "\n"))
            for _ in range(FILLINGS * any(slot in makers for slot in pieces[1::2])):
                text, values = pieces[0], []
                for slot, following in zip(pieces[1::2], pieces[2::2], strict=True):
                    row, make = makers.get(slot) or ("", getattr(fake, slot, fake.word))
                    value = str(make())
                    values += [(len(text), len(text) + len(value), row)] * bool(row)
                    text += value + following
                yield [(text, values)]


def invent_keys() -> Iterator[Dialogue]:
    lines = (LABELS / "masks-keys.txt").read_text("utf-8").splitlines()
    draw = random.Random(0)
    for shape in (shape for line in lines if line[0] != "#" for shape in line.split()):
        for _ in range(FILLINGS):
            key = re.sub(
                r"\{(\w)(\d+)\}",
                lambda m: "".join(draw.choices(ALPHABETS[m[1]], k=int(m[2]))),
                shape,
            )
            for lead, row in (("I tried ", "alone"), ("export SHOP_API_KEY=", "after a label")):
                yield [
                    (f"{lead}{key} and it fails", [(len(lead), len(lead + key), f"secrets: {row}")])
                ]


def read_airline(data: Path) -> Iterator[Dialogue]:
    """Yield what customer and agent say. The calls, which are held back, tell the values."""
    with gzip.open(data / "instruct/tau-airline.jsonl.gz", "rt", encoding="utf-8") as lines:
        for line in lines:
            ids = set(re.findall(r'(?:user|reservation)_id\\*": ?\\*"(\w{6,})', line))
            said = [m for m in json.loads(line)["messages"] if m["role"] in ("user", "assistant")]
            yield [
                (text, [(*m.span(), "accounts") for m in re.finditer(r"\w+", text) if m[0] in ids])
                for text in (message["content"] for message in said if message["content"])
            ]


def read_tweets(data: Path) -> Iterator[Dialogue]:
    sets = {name: read_labelled(data, name) for name in ("wnut17-test", "btc-test")}
    for title, tweets in (sets | {"support": read_support(data)}).items():
        for text, spans in tweets:
            yield [(text, [(a, b, f"names: {title}") for a, b, kind in spans if kind == "name"])]


@main.command()
@DATA
@click.option("--misses", is_flag=True, help="Print the values that stay.")
def recall(data: Path, misses: bool) -> None:
    """Count the values of which no letter or digit stays.

    This needs `pip install --no-deps presidio-evaluator==0.3.2`, for its sentences alone.
    """
    dialogues = [*fill_templates(), *invent_keys(), *read_airline(data), *read_tweets(data)]
    rows = [
        {"dialogue_id": number, "text": text, "speaker": place % 2}
        for number, dialogue in enumerate(dialogues)
        for place, (text, _) in enumerate(dialogue)
    ]
    found = Findings(Masker(Settings(mask="all")), Messages.from_rows(rows)).found
    hidden, total = Counter[str](), Counter[str]()
    for row, (text, values) in enumerate(each for dialogue in dialogues for each in dialogue):
        stays = np.array([letter.isalnum() for letter in text], bool)
        for start, end, *_ in found.get(row, ()):
            stays[start:end] = False
        for start, end, kind in values:
            total[kind] += 1
            hidden[kind] += not stays[start:end].any()
            if misses and stays[start:end].any():
                print(kind, repr(text[start:end]), f"{stays[start:end].sum()} stay", sep="\t")
    for kind, count in sorted(total.items()):
        print(f"{kind}: {hidden[kind] / count:.1%} of {count:,}")


class Match(NamedTuple):
    log: str
    line: int
    start: int
    end: int
    group: str


def list_logs(data: Path) -> list[Path]:
    return [*sorted(data.glob("irc/train/logs/*"))[1::2], *sorted(data.glob("irc/dev/logs/*"))]


def find_matches(logs: Sequence[Path]) -> Iterator[tuple[Match, str]]:
    """Yield each match, and its message."""
    settings = Settings(mask="all")
    for messages in read_dialogues(Inputs(logs, settings)):
        found = Findings(Masker(settings), messages).found
        places = zip(*map(messages.values, ("own_source", "own_record", "text")), strict=True)
        for row, (source, line, text) in enumerate(places):
            for start, end, kind, _ in found.get(row, ()):
                group = kind if kind != "names" else "other names" if start else "opening names"
                yield Match(source.removesuffix(".txt.gz"), line, start, end, group), text


def read_labels() -> dict[Match, bool]:
    with (LABELS / "masks.tsv").open(encoding="utf-8") as file:
        _, *rows = csv.reader((line for line in file if not line.startswith("#")), delimiter="\t")
    return {
        Match(log, int(line), int(start), int(end), group): is_right == "1"
        for log, line, start, end, group, is_right in rows
    }


@main.command()
@DATA
@click.option(
    "--draw", is_flag=True, help="Print the sample's unlabelled matches, with their text."
)
def precision(data: Path, draw: bool) -> None:
    """Score a sample of the matches in the logs."""
    groups: dict[str, dict[Match, str]] = defaultdict(dict)
    for match, text in find_matches(list_logs(data)):
        start, end = match.start, match.end
        groups[match.group][match] = f"{text[:start][-45:]}«{text[start:end]}»{text[end:][:30]}"
    labels = read_labels()
    for group, matches in sorted(groups.items()):
        # Each match has a lot of its own, so that a change of the rules keeps most of the sample.
        by_lot = sorted(matches, key=lambda match: random.Random(repr(match[:3])).random())
        sample = by_lot[: SAMPLE_SIZES.get(group, 100)]
        for match in sample if draw else ():
            if match not in labels:
                print(*match, matches[match], sep="\t")
        judged = [labels[match] for match in sample if match in labels]
        print(f"# {group}: {len(matches):,} matches; {sum(judged)} of {len(judged)} are right")


def write_tweets(data: Path, path: Path, copies: int) -> Path:
    """Write the support tweets several times over, each time with other ids and customers."""
    with (data / "formats/twcs-pandas.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    numbered = ("tweet_id", "author_id", "response_tweet_id", "in_response_to_tweet_id")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for copy in range(10, 10 + copies):
            for row in rows:
                new = {name: re.sub(r"(?<![\w.])(?=\d)", str(copy), row[name]) for name in numbered}
                text = re.sub(r"@(?=\d)", f"@{copy}", row["text"]) + " " + "x" * (copy - 9)
                writer.writerow(row | new | {"text": text})
    return path


@main.command()
@DATA
@click.option("--rounds", default=1, show_default=True)
def speed(data: Path, rounds: int) -> None:
    """Time whole builds on one core, without masks and with all of them."""
    with TemporaryDirectory() as temporary:
        inputs = {
            "lines of #ubuntu": [data / "ubuntu/channel.txt.gz"],
            "logs": list_logs(data)[:40],
            "support tweets": [write_tweets(data, Path(temporary, "tweets.csv"), 16)],
        }
        for title, paths in inputs.items():
            build = [
                *COARSEN,
                "build",
                *paths,
                "-o",
                Path(temporary, "out"),
                "--workers=1",
                "--force",
            ]
            pairs = [
                [on_one_core(*build, *options).seconds for options in ([], ["--mask=all"])]
                for _ in range(rounds)
            ]
            plain, masked = map(median, zip(*pairs, strict=True))
            print(f"{title}: {plain:.1f} s, and {masked:.1f} s masked: {masked / plain:.2f} times")


if __name__ == "__main__":
    main()
