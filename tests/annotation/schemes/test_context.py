import numpy as np

from coarsen.annotation.schemes.context import Rule, RuleTable, WordClasses
from coarsen.annotation.tagging import TAG_IDS
from coarsen.annotation.tokenizers import Tokens


def matching(rules, texts):
    """The words that some rule fits, in `word_TAG` texts. A word with no tag is a noun."""
    batch = [[(*word.split("_"), "NN")[:2] for word in text.split()] for text in texts]
    tokens = Tokens.from_lists([[word for word, _ in pairs] for pairs in batch])
    tags = np.array([TAG_IDS[tag] for pairs in batch for _, tag in pairs], np.uint8)
    classes = WordClasses(rules, {"PET": ["cat"]})
    is_match = RuleTable(rules, classes).matches(classes.read(tokens, tags), np.arange(len(tags)))
    return tokens.table.words[tokens.ids[is_match]].tolist()


def test_any_number_of_rules_and_slots():
    numbers = range(200)
    rules = [Rule(f"w{n}", before=(f"b{n}",), after=(f"a{n}",)) for n in numbers]
    assert matching(rules, [f"b{n} w{n} a{n}" for n in numbers]) == [f"w{n}" for n in numbers]
    assert matching(rules, [f"b{n} w{n} a{(n + 64) % 200}" for n in numbers]) == []


def test_a_slot_accepts_words_shapes_kinds_and_tags():
    rules = [Rule("NOT", after=("dog FLAG PET JJ",))]
    texts = ["a Dog", "b -v", "c cat", "d big_JJ", "e big", "f"]
    assert matching(rules, texts) == ["a", "b", "c", "d"]


def test_end_stands_beyond_both_ends_of_an_utterance():
    rules = [Rule("NAME", before=("END",), after=("NOT NN", "END"))]
    assert matching(rules, ["a", "", "b c", "d e_VB", "f g_VB h"]) == ["a", "d"]


def test_a_rule_may_ask_for_its_word_s_tag():
    assert matching([Rule("a b", tagged="VB")], ["a_VB b c_VB"]) == ["a"]
