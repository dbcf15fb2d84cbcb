"""Score the built-in disentangler: python -m benchmarks.disentangling DATA [--split test]

It scores the annotated lines of all logs together, and a line that is no message links to itself.
One variant enciphers every nick and every word outside the 2,000 commonest. The other keeps 40% of
the conversations, is five times as slow, and has 80% of the opening nicks taken away.
"""

import gzip
import re
from itertools import pairwise
from pathlib import Path
from random import Random
from string import ascii_lowercase

import click

from coarsen.core.paths import RESOURCES
from coarsen.joining.disentangling.model import load_built_in
from training.disentangler.logs import AnnotatedLog, read_split
from training.disentangler.scoring import Scores, score_links, score_model
from training.disentangler.variants import drop_nicks, slow_down, thin

_WORD = re.compile(r"[\w\[\]\\`^{}|-]+(?:'\w+)?")
_ENGLISH_WORDS = 2000


def score_baseline(logs: list[AnnotatedLog]) -> Scores:
    """Link each line to the one before. As in the paper, a `===` line stands alone."""
    guesses = []
    for log in logs:
        lines = gzip.decompress(log.path.read_bytes()).split(b"\n")
        said = [number for number, line in enumerate(lines, 1) if not line.startswith(b"===")]
        parents = {line: before for before, line in pairwise(said)}
        guesses.append({(line, parents.get(line, line)) for line, _ in log.links})
    return score_links([log.links for log in logs], guesses)


def link(messages: list) -> list[int]:
    return load_built_in().link(messages, {}).tolist()


def disguise(log: AnnotatedLog, english: set[str], random: Random) -> AnnotatedLog:
    """Encipher every nick, and every word that is not common in general English."""
    cipher = str.maketrans(ascii_lowercase, "".join(random.sample(ascii_lowercase, 26)))

    def encipher(word: re.Match[str]) -> str:
        lower = word[0].lower()
        is_english = lower.replace("'", "") in english or "'" in lower
        return lower if is_english else lower.translate(cipher)

    messages = [
        row | {key: _WORD.sub(encipher, row[key]) for key in ("text", "author")}
        for row in log.messages
    ]
    return log._replace(messages=messages)


def read_common_english() -> set[str]:
    lines = (RESOURCES / "english" / "counts.txt").read_text("utf-8").splitlines()
    words = [word for line in lines if not line.startswith("#") for word in line.split()[1:]]
    return {word.lower() for word in words[:_ENGLISH_WORDS]}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--split", type=click.Choice(["dev", "test"]), default="dev")
def main(data: Path, split: str) -> None:
    """Print the measures for the logs as they are, and for two imitations of other channels."""
    logs, english, random = read_split(data, split), read_common_english(), Random(0)
    disguised = [disguise(log, english, random) for log in logs]
    quiet = [drop_nicks(slow_down(thin(log, 0.4, random), 5, random), 0.8, random) for log in logs]
    print(f"Each message answers the one before: {score_baseline(logs)}")
    print(f"The built-in model: {score_model(logs, link)}")
    print(f"  with nicks and subject disguised: {score_model(disguised, link)}")
    print(f"  in a quiet channel with few nicks typed: {score_model(quiet, link)}")


if __name__ == "__main__":
    main()
