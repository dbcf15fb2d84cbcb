from coarsen.loaders.feeding import read_ahead


def test_later_items_are_made_before_the_first_is_handed_on():
    source = iter(range(5))
    assert next(read_ahead(source, 2)) == 0
    assert list(source) == [3, 4]
