"""Best fit: the longest sequence goes first, each into the fullest row that still has room."""

from bisect import bisect_left, insort
from collections import defaultdict

import numpy as np

from coarsen.core.ragged import Ints


def best_fit(lengths: Ints, context: int) -> list[list[int]]:
    """Group the sequences' numbers into rows of at most `context` tokens."""
    rows: list[list[int]] = []
    rows_by_room: defaultdict[int, list[list[int]]] = defaultdict(list)
    rooms: list[int] = []  # The keys of `rows_by_room` that have a row, in order.
    order = np.argsort(-lengths, kind="stable")
    for number, length in zip(order.tolist(), lengths[order].tolist(), strict=True):
        if (at := bisect_left(rooms, length)) == len(rooms):
            rows.append([])
            room, row = context, rows[-1]
        else:
            room = rooms[at]
            row = rows_by_room[room].pop()
            if not rows_by_room[room]:
                del rooms[at]
        row.append(number)
        if not rows_by_room[room - length]:
            insort(rooms, room - length)
        rows_by_room[room - length].append(row)
    # By the place of each row's longest sequence, so that the rows are not in order of length.
    return sorted(rows)
