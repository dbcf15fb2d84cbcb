"""Offsets past 2^31, without the gigabytes that they would point into."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coarsen.builder.planning import PartPlanner, Span
from coarsen.store.npy import ArrayWriter, OffsetsWriter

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


def test_a_shard_may_hold_more_than_32_bits_of_tokens():
    planner = PartPlanner(5 * 2**30)
    planner.add(0, LENGTHS)
    planner.add(1, LENGTHS)
    assert planner.parts == [[Span(0, 0, 3), Span(1, 0, 2)], [Span(1, 2, 3)]]


@given(st.lists(st.lists(st.integers(0, 9), max_size=6), max_size=6), st.integers(1, 20))
def test_parts_are_as_if_dialogues_were_dealt_one_by_one(pieces, shard_size):
    planner, expected = PartPlanner(shard_size), []
    for number, sizes in enumerate(pieces):
        planner.add(number, np.array(sizes, np.int32))
        for size in sizes:
            if not expected or sum(expected[-1]) >= shard_size:
                expected.append([])
            expected[-1].append(size)
    found = [
        [n for p, start, stop in part for n in pieces[p][start:stop]] for part in planner.parts
    ]
    assert found == expected
