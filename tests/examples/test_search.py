import pytest

torch = pytest.importorskip("torch")

from examples.trainers.search import beam_search, sample  # noqa: E402

END, A, B = 2, 3, 4


def search(tables, limit=3, by=beam_search, end=END, **options):
    """Row i follows bigram table i, which gives the odds of <pad>, <unk>, END, A and B."""
    logits = torch.tensor(tables, dtype=torch.float).log()

    def step(last, state):
        return logits[state[:, 0].long(), last], state

    rows = torch.arange(len(tables))
    return by(step, rows * 0, rows[:, None].float(), end=end, limit=limit, **options).tolist()


def table(start, after_a, after_b):
    return [start, [1] * 5, [1] * 5, after_a, after_b]


def test_a_beam_finds_what_the_greedy_choice_misses():
    trap = table([0, 0, 0, 6, 4], after_a=[0, 6, 4, 0, 0], after_b=[0, 0, 1, 0, 0])
    longer = table([0, 0, 0, 0, 1], after_a=[0, 0, 1, 0, 0], after_b=[0, 0, 1, 9, 0])
    assert search([trap, longer], beams=1) == [[A, END, 0], [B, A, END]]
    assert search([trap, longer], beams=2) == [[B, END, 0], [B, A, END]]


def test_a_response_is_never_empty_and_never_holds_unk():
    tempting = table([9, 9, 9, 1, 0], after_a=[0, 9, 1, 0, 0], after_b=[1] * 5)
    assert search([tempting]) == [[A, END, 0]]


def test_a_loop_is_broken_before_three_tokens_repeat():
    looping = table([0, 0, 0, 1, 0], after_a=[0, 0, 0, 0, 1], after_b=[0, 0, 1, 99, 0])
    assert search([looping], limit=9) == [[A, B, A, B, END, 0, 0, 0, 0]]


@pytest.mark.parametrize(("temperature", "share"), [(1, 0.75), (0.5, 0.9)])
def test_samples_follow_the_odds_but_for_what_is_barred(temperature, share):
    torch.manual_seed(0)
    odds = table([9, 9, 9, 3, 1], after_a=[9, 9, 1, 0, 0], after_b=[0, 0, 0, 1, 0])
    drawn = search([odds] * 2000, by=sample, temperature=temperature)
    assert set(map(tuple, drawn)) == {(A, END, 0), (B, A, END)}
    assert drawn.count([A, END, 0]) / 2000 == pytest.approx(share, abs=0.03)


def test_a_sampled_plan_ends_with_pad_and_each_row_keeps_its_own_state():
    short = table([9, 0, 0, 1, 0], after_a=[1, 0, 0, 0, 0], after_b=[1] * 5)
    long = table([9, 0, 0, 1, 0], after_a=[0, 0, 0, 0, 1], after_b=[1, 0, 0, 0, 0])
    assert search([short, long], by=sample, end=0) == [[A, 0, 0], [A, B, 0]]
