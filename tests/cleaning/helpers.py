import random

import pyarrow.parquet as pq


def line_of(*turns):
    return " ".join(f"{turn} __eou__ __eot__" for turn in turns)


def invented_turns(seed, turns=6, words=15):
    draw = random.Random(seed)
    return [" ".join(f"w{draw.randrange(500)}" for _ in range(words)) for _ in range(turns)]


def dropped_of(folder):
    files = sorted(folder.glob("dropped/*.parquet"))
    tables = (pq.read_table(file).drop_columns("item") for file in files)
    return [tuple(row.values()) for table in tables for row in table.to_pylist()]
