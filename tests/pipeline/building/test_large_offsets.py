"""Offsets past 2^31, without the gigabytes that they would point into."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coarsen.pipeline.building.parts import PartPlanner
from coarsen.pipeline.building.pieces import Piece
from coarsen.store.arrays import ArrayWriter, OffsetsWriter

LENGTHS = np.full(3, 2**30, np.int32)


def test_offsets_go_past_32_bits_within_and_between_row_groups(tmp_path):
    with (tmp_path / "offsets.npy").open("wb") as file:
        writer = OffsetsWriter(file)
        writer.append(LENGTHS)
        writer.append(LENGTHS)
    offsets = np.load(tmp_path / "offsets.npy")
    assert offsets.dtype == np.int64
    assert offsets.tolist() == [step * 2**30 for step in range(7)]


def test_the_header_has_room_for_a_length_past_32_bits(tmp_path):
    with (tmp_path / "ids.npy").open("wb") as file:
        writer = ArrayWriter(file, "<u2")
        writer.append([5])
        file.truncate(file.tell() + 2 * 2**32)  # A hole, which takes no room on the disk.
        writer.length += 2**32
        writer.append([7])
    ids = np.load(tmp_path / "ids.npy", mmap_mode="r")
    assert (len(ids), ids[0], ids[-1]) == (2**32 + 2, 5, 7)


def planned(pieces, shard_size):
    """Each part's dialogues, as the number of their piece and their number in it."""
    planner = PartPlanner(shard_size)
    for number, sizes in enumerate(pieces):
        places = np.arange(len(sizes))
        planner.add(Piece(number, places, np.array(sizes, np.int32), places, None), places)
    return [
        [(span.selection.piece, at) for span in part for at in span.selection.dialogues]
        for part in planner.parts
    ]


def test_a_shard_may_hold_more_than_32_bits_of_tokens():
    assert list(map(len, planned([LENGTHS, LENGTHS], 5 * 2**30))) == [5, 1]


@given(st.lists(st.lists(st.integers(0, 9), max_size=6), max_size=6), st.integers(1, 20))
def test_parts_are_as_if_dialogues_were_dealt_one_by_one(pieces, shard_size):
    expected = []
    for size in (size for sizes in pieces for size in sizes):
        if not expected or sum(expected[-1]) >= shard_size:
            expected.append([])
        expected[-1].append(size)
    assert [[pieces[p][at] for p, at in part] for part in planned(pieces, shard_size)] == expected
