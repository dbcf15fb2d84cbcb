import random

import pyarrow.parquet as pq

from coarsen.core.dialogue import Details, Dialogue, speakers_and_turns


def line_of(*turns):
    return " ".join(f"{turn} __eou__ __eot__" for turn in turns)


def invented_turns(seed, turns=6, words=15):
    draw = random.Random(seed)
    return [" ".join(f"w{draw.randrange(500)}" for _ in range(words)) for _ in range(turns)]


def dialogue_of(*messages):
    """From triples of an author, a text and perhaps more details."""
    details = [
        Details(author, record=number, **(more[0] if more else {}))
        for number, (author, _, *more) in enumerate(messages, 1)
    ]
    speakers, turns = speakers_and_turns(each.author for each in details)
    return Dialogue([each[1] for each in messages], speakers, turns, "log", 1, details=details)


def dropped_of(folder):
    files = sorted(folder.glob("dropped/*.parquet"))
    return [tuple(row.values()) for file in files for row in pq.read_table(file).to_pylist()]
