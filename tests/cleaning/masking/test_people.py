import random
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.names import Labelled, measure, read_tuning, score
from coarsen.cleaning.masking import people
from coarsen.cleaning.masking.people import find_people

# Names stand in square brackets.
NAMED = [
    "Hi [Lauren], can you DM us? -[Becky]",
    "Hi [Will], your parcel is on its way.",
    "We'll look into it ^[Sam]",
    "That should be fixed now. Regards, [Bill]",
    "Mr. [Wu] will see you now",
    "Please ask Ms [Verhoef] about it",
    "Sorry about that, [Priyanka]! *[MariaK]",
    "Dear [Xqwarl], your order has shipped",
    "my name is [priya raghunathan] and i need help",
    "[José O'Brien-Smith] called yesterday",
    "Talk to Dr. [Patel]. [Alice] and [Bob] agree.",
    "See you then.\n\nBest,\n[Anna Lee]",
    "Hi [Zoe\u0308], how are you?",
    "Hi [Lau\u200bren], how are you?",
    "😀😀 Thanks, [Daniel]!",
    "Hi [Иван], thanks for waiting",
    "Let us know. ^[JB]",
    "Let us know ^[jb] https://t.co/abc",
    "Let us know.  *[TMB] 2/2",
    "Let us know /[RA]\r\n",
    "Let us know! -[CS]",
]
NAMELESS = [
    "",
    " \n\u200b",
    "Hi there, Tesco is closed in London. Thanks, Amazon",
    "I installed Ubuntu and Firefox with Jenkins and Django on my Dell",
    "Can you mark it as paid? The bill came in May.",
    "We fly from Manchester to Orlando on Friday",
    "see https://example.com/John/Smith or https://example.com/a.-JB",
    "ask @john, or write to john@smith.com",
    "Ich habe die Bestellung gestern bei der Post abgeholt.",
    "import numpy as np; class DataLoader(Dataset): pass",
    "Hello World",
    "ls -LR",
    "the device name (e.g. sdb) is shown",
    "mount it on /USB",
    "Countries:\n- USA\n- UK",
    "a^B + x^ab",
    "OSX, Windows, Linux, *BSD",
]


def unmarked(text):
    return text.replace("[", "").replace("]", "")


def marked(text):
    [spans] = find_people([text])
    for start, end in reversed(spans):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


@pytest.mark.parametrize("text", NAMED + NAMELESS)
def test_finds_people_and_nothing_else(text):
    assert marked(unmarked(text)) == text


def test_no_texts():
    assert find_people([]) == []


def test_a_texts_spans_depend_on_it_alone(monkeypatch):
    draw = random.Random(0)
    parts = [part for text in NAMED + NAMELESS for part in unmarked(text).split(" ")]
    parts += ["\0", "\ud800", "\u0301", "://", "@", "^", "-", "A" * 30, "\U0001d400", "\r"]
    texts = [draw.choice([" ", " ", ""]).join(draw.choices(parts, k=n % 9)) for n in range(300)]
    alone = [find_people([text])[0] for text in texts]
    assert sum(map(len, alone)) > 50
    assert find_people(texts) == alone
    monkeypatch.setattr(people, "_CHARACTERS_AT_ONCE", 500)
    monkeypatch.setattr(people, "_WORDS_AT_ONCE", 7)
    assert find_people(texts[::-1]) == alone[::-1]
    for text, spans in zip(texts, alone, strict=True):
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        assert all(before <= after for before, after in pairwise(edges))


def test_every_sum_is_exact_in_float32():
    finder = people.load_finder()
    for array in vars(finder).values():
        assert array.dtype.kind in "biu" or (array == array.round()).all()
    hidden = np.abs(finder.hidden_weights).sum(axis=0) * people.LARGEST_INPUT
    assert (hidden + np.abs(finder.style_biases)).max() < 2**24
    assert np.abs(finder.gate_weights).sum() * people.LARGEST_INPUT < 2**24
    largest = np.abs(finder.output_weights).sum() * people.LARGEST_ACTIVATION
    assert largest + finder.costs.sum() + finder.doubts.sum() < 2**24
    assert people.WEIGHTS.stat().st_size < 5_000_000


def test_a_name_counts_only_if_all_of_it_is_hidden():
    text = Labelled(
        "Ann Lee, Bo and @cy in Rome", [(0, 7, "name"), (9, 11, "name"), (16, 19, "handle")]
    )
    result = score([text], [[(0, 3), (9, 11), (17, 19), (23, 27)]])
    assert result._asdict() == {"names": 2, "hidden": 1, "found": 3, "right": 2}


def test_quality_on_the_tuning_sets(data):
    for labelled in read_tuning(data).values():
        result = measure(labelled)
        assert result.hidden / result.names > 0.67
        assert result.right / result.found > 0.75


TECHNICAL = "my nvidia driver broke grub after the upgrade"


@pytest.mark.parametrize("text", ["so is Muine", "Trembulus is also popular"])
def test_a_technical_dialogue_doubts_a_word_without_a_cue(text):
    assert find_people([TECHNICAL, text, text], [7, 7, 2]) == [[], [], find_people([text])[0]]
    assert find_people([text]) != [[]]


def test_a_technical_dialogue_keeps_names_with_a_cue():
    texts = [*map(unmarked, NAMED), "Hi Ruby, try again", "Thanks, Kate", "Roger has the logs"]
    found = find_people([TECHNICAL * 9, *texts], [0] * (len(texts) + 1))[1:]
    assert all(found)
    assert found == find_people(texts)


@pytest.mark.parametrize("text", ["Roger that", "thanks bud", "oic", "dpkg -l | grep ^ii"])
def test_exclamations_and_patterns_are_no_names(text):
    assert find_people([text]) == [[]]
