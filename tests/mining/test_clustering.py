import numpy as np
import pytest

from coarsen.annotation.topics.vectors import to_directions
from coarsen.mining import clustering
from coarsen.mining.clustering import build_tree, choose_count, cut_tree, smooth


def scatter(count, each, noise):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(count, 48)).repeat(each, axis=0)
    return to_directions(np.rint(100 * (centres + noise * rng.normal(size=centres.shape))))


def partition(clusters):
    return {frozenset(np.flatnonzero(clusters == each)) for each in set(clusters)}


def test_the_tree_is_wards(monkeypatch):
    hierarchy = pytest.importorskip("scipy.cluster.hierarchy")
    monkeypatch.setattr(clustering, "_ROWS_AT_ONCE", 32)
    directions = scatter(8, 12, 1.0)
    ours, theirs = build_tree(directions), hierarchy.ward(directions)
    for count in (2, 5, 8, 20):
        expected = hierarchy.fcluster(theirs, count, "maxclust")
        assert partition(cut_tree(ours, count)) == partition(expected)


@pytest.mark.parametrize("count", [3, 12, 28])
def test_the_count_is_that_of_the_groups(count):
    directions = scatter(count, 15, 0.6)
    assert choose_count(directions, build_tree(directions)) == count


def test_equal_directions_still_make_a_whole_tree():
    tree = build_tree(scatter(2, 6, 0))
    assert cut_tree(tree, 2).tolist() == [0] * 6 + [1] * 6
    assert cut_tree(tree, 12).tolist() == list(range(12))


def test_smoothing_takes_the_mean_with_the_nearest():
    directions = to_directions(np.array([[4, 3], [3, 4], [-1, 0]]))
    assert smooth(directions, 1)[:2].tolist() == [[1448, 1448]] * 2
    assert (smooth(directions, 0) == directions).all()
