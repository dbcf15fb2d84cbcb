import pytest

torch = pytest.importorskip("torch")

from examples.trainers.beam import beam_search  # noqa: E402

END, A, B = 2, 3, 4


def search(tables, limit=3, **options):
    """Row i follows bigram table i, which gives the odds of <pad>, <unk>, END, A and B."""
    logits = torch.tensor(tables, dtype=torch.float).log()

    def step(last, state):
        return logits[state[:, 0].long(), last], state

    rows = torch.arange(len(tables))
    return beam_search(
        step, rows * 0, rows[:, None].float(), end=END, limit=limit, **options
    ).tolist()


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
