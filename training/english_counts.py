"""Count the words of general English that `coarsen lexicon mine` compares a corpus with.

python -m training.english_counts ewt-train.tsv.gz masc.tsv.gz > resources/english/counts.txt
"""

import re
import sys
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

from training.tagger.sentences import read_columns

HEADER = """\
# How often each word comes in general English: a count, and then the words that have it.
# A capital marks a word that is mostly a proper noun. Written by training/english_counts.py from
# the train part of UD English EWT (CC BY-SA 4.0) and from MASC (Open American National Corpus)."""


def main(paths: list[Path]) -> None:
    counts: Counter[str] = Counter()
    as_name: Counter[str] = Counter()
    for word, tag in (pair for path in paths for row in read_columns(path) for pair in row):
        if re.fullmatch("[A-Za-z]+(-[A-Za-z]+)*", word):
            counts[word.lower()] += 1
            as_name[word.lower()] += tag.startswith("NNP")
    by_count = defaultdict(list)
    for word, count in sorted(counts.items()):
        by_count[count].append(word.capitalize() if as_name[word] > count / 2 else word)
    print(HEADER)
    for count, words in sorted(by_count.items(), reverse=True):
        for line in textwrap.wrap(" ".join(words), 94, break_on_hyphens=False):
            print(count, line)


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
