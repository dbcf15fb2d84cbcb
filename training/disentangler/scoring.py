"""The measures of Kummerfeld et al. 2019, over the annotated lines of all logs together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import log
from typing import NamedTuple

from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from training.disentangler.logs import AnnotatedLog

Links = set[tuple[int, int]]


class Scores(NamedTuple):
    link_f1: float
    vi: float
    one_to_one: float
    conversation_f1: float

    def __str__(self) -> str:
        return "link F1 {:.1f}, VI {:.1f}, one-to-one {:.1f}, conversation F1 {:.1f}".format(*self)


def score_model(logs: Sequence[AnnotatedLog], link: Callable[[list], Sequence[int]]) -> Scores:
    """`link` gives the place of each message's parent. A line that is no message stands alone."""
    guesses = []
    for each in logs:
        lines = each.lines
        parents = {line: lines[row] for line, row in zip(lines, link(each.messages), strict=True)}
        guesses.append({(line, parents.get(line, line)) for line, _ in each.links})
    return score_links([each.links for each in logs], guesses)


def score_links(truths: Sequence[Links], guesses: Sequence[Links]) -> Scores:
    """Both have a set of (line, parent) for each log."""
    true_sets, guessed_sets, shared, matched = [], [], [], 0
    for number, (truth, guess) in enumerate(zip(truths, guesses, strict=True)):
        lines = sorted({line for line, _ in truth})
        true, guessed = label_conversations(truth, lines), label_conversations(guess, lines)
        true_sets += _group(number, lines, true)
        guessed_sets += _group(number, lines, guessed)
        shared += Counter(zip(true, guessed, strict=True)).values()
        table = coo_array(([1] * len(lines), (true, guessed))).toarray()
        matched += table[linear_sum_assignment(table, maximize=True)].sum()
    total = sum(shared)
    variation = (
        2 * _entropy(shared) - _entropy(map(len, true_sets)) - _entropy(map(len, guessed_sets))
    )
    return Scores(
        _f1(_pool(truths), _pool(guesses)),
        100 * (1 - variation / log(total)),
        100 * float(matched) / total,
        _f1(*({each for each in sets if len(each) > 1} for sets in (true_sets, guessed_sets))),
    )


def label_conversations(links: Links, lines: Sequence[int]) -> list[int]:
    """Number the connected part that holds each line."""
    children, parents = zip(*links, strict=True)
    size = max(*children, *parents) + 1
    graph = coo_array(([1] * len(links), (children, parents)), shape=(size, size))
    return connected_components(graph, directed=False)[1][lines].tolist()


def _group(number: int, lines: Sequence[int], labels: Sequence[int]) -> list[frozenset]:
    groups = defaultdict(set)
    for line, label in zip(lines, labels, strict=True):
        groups[label].add((number, line))
    return list(map(frozenset, groups.values()))


def _pool(logs: Sequence[Links]) -> set:
    return {(number, link) for number, links in enumerate(logs) for link in links}


def _entropy(sizes: Iterable[int]) -> float:
    sizes = list(sizes)
    total = sum(sizes)
    return -sum(size / total * log(size / total) for size in sizes)


def _f1(truth: set, guess: set) -> float:
    return 200 * len(truth & guess) / max(len(truth) + len(guess), 1)
