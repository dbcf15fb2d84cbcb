import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coarsen.packing.parts import fit_rows


@given(st.lists(st.integers(1, 50), max_size=60))
def test_every_sequence_is_in_one_row_and_no_two_rows_would_fit_in_one(lengths):
    rows = fit_rows(np.array(lengths, int), 50)
    assert sorted(number for row in rows for number in row) == list(range(len(lengths)))
    filled = sorted(sum(lengths[number] for number in row) for row in rows)
    assert all(0 < each <= 50 for each in filled)
    assert len(filled) < 2 or filled[0] + filled[1] > 50


def test_a_sequence_goes_into_the_fullest_row_with_room():
    assert fit_rows(np.array([12, 10, 9, 1]), 20) == [[0], [1, 2, 3]]
