"""What --language en keeps: python -m benchmarks.language DATA

The foreign texts are real programs' messages, from the system's gettext catalogues.
"""

import gettext
import random
from pathlib import Path

import click

import coarsen
from benchmarks.duplicates import DATA, turns_of

LANGUAGES = ("de", "es", "fr", "it", "ja", "nl", "pl", "pt_BR", "ru", "sv", "tr", "zh_CN")


def read_translations(folder: Path) -> list[tuple[str, str]]:
    """Return English messages of some length, each with its translation."""
    pairs = []
    for path in sorted(folder.glob("LC_MESSAGES/*.mo")):
        with path.open("rb") as file:
            try:
                catalogue = vars(gettext.GNUTranslations(file))["_catalog"]
            except (ValueError, IndexError):
                continue
        pairs += [
            (" ".join(english.split()), " ".join(foreign.split()))
            for english, foreign in catalogue.items()
            if isinstance(english, str) and english != foreign and not path.name.startswith("iso")
            if 8 <= len(english.split()) <= 40
        ]
    return pairs


def count_kept(dialogues: list[list[str]]) -> int:
    chats = [[{"speaker": n % 2, "text": t} for n, t in enumerate(each)] for each in dialogues]
    return sum(map(bool, coarsen.tokenize(chats, language="en")))


@click.command()
@DATA
@click.option("--locales", default="/usr/share/locale", type=click.Path(path_type=Path))
@click.option("--seed", default=0)
def main(data: Path, locales: Path, seed: int) -> None:
    """Put a long error into short dialogues: a foreign one into English, and the reverse."""
    lines = (data / "ubuntu/dialogues.txt").read_text(encoding="utf-8").splitlines()
    real = [[turn.replace("__eou__", "") for turn in turns_of(line)] for line in lines]
    short = [each[:2] for each in real if [5 <= len(t.split()) <= 15 for t in each[:2]] == [1, 1]]
    draw, english, foreign, plain = random.Random(seed), [], [], []
    for language in LANGUAGES:
        pairs = read_translations(locales / language)
        for _ in range(50 if pairs else 0):
            (_, own), (_, reply), *errors = draw.sample(pairs, 4)
            question, answer = draw.choice(short)
            english.append([" ".join([question, *(each for _, each in errors)]), answer])
            foreign.append([f"{own} {errors[0][0]}", reply])
            plain.append([own, reply])
    groups = {
        "#ubuntu's dialogues": real,
        "English with a foreign error": english,
        "foreign": plain,
        "foreign with an English error": foreign,
    }
    for name, dialogues in groups.items():
        kept = count_kept(dialogues)
        print(f"{name}: kept {kept:,} of {len(dialogues):,} ({kept / len(dialogues):.1%})")


if __name__ == "__main__":
    main()
