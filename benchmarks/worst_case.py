"""Check that time is linear in a line's length: python -m benchmarks.worst_case"""

import time
from itertools import product

import coarsen

PIECES = [
    *"a1.,'-/:@+(<&*~^ \x01",
    "www.",
    "a://",
    "DOT",
    "--a=",
    "n't",
    "\u200d",
    "\u0301",
    "🇨",
    "<3",
]
SHORT, LONG = 4000, 32000


def seconds(text: str, corpus: str, tokenizer: str) -> float:
    start = time.process_time()
    coarsen.annotate([text], corpus=corpus, tokenizer=tokenizer)
    return time.process_time() - start


def main() -> None:
    """A line repeats a pair of pieces. Linear time grows 8 times, and quadratic time 64 times."""
    for corpus, tokenizer in product(("ubuntu", "twitter"), ("chat", "moses")):
        seconds("warm-up", corpus, tokenizer)
        units = ["".join(pair) for pair in product(PIECES, repeat=2)]
        short = {unit: seconds(unit * (SHORT // len(unit)), corpus, tokenizer) for unit in units}
        slowest = sorted(units, key=short.__getitem__)[-20:]
        long = {unit: seconds(unit * (LONG // len(unit)), corpus, tokenizer) for unit in slowest}
        worst = max(long, key=long.__getitem__)
        print(
            f"{corpus} {tokenizer}: the slowest repeats {worst!r}, {long[worst]:.3f} s for "
            f"{LONG:,} characters, {long[worst] / short[worst]:.1f} times that for {SHORT:,}"
        )


if __name__ == "__main__":
    main()
