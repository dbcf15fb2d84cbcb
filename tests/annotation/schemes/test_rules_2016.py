import numpy as np
import pytest

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes.rules_2016 import Rules2016
from coarsen.annotation.tagging import TAGS
from coarsen.annotation.tokenizers import Tokens

LEXICON = Lexicon(
    activities={"fix": "mend", "log": "log", "login": "login", "boot": "boot", "try": "try"}
    | {"trying": "try", "thanks": "thank"},
    entities={"otter": "otter", "usb": "usb", "sea_lion": "seal", "lion": "lion", "boot": "shoe"},
    commands=frozenset({"grep", "sudo", "otter"}),
    ambiguous_commands=frozenset({"find"}),
    rules="2016",
)
TAG_OF = {
    **dict.fromkeys(["fix", "Fix", "log", "boot", "fix/try", "try", "tring", "f-i_x"], "VB"),
    **dict.fromkeys(["i'm", "thats", "'s", "don't"], "VBZ"),
    **{"I'll": "MD", "can't": "MD", "in": "IN", "my": "PRP$"},
}


class TableTagger:
    """Tags from a table, and keeps what it was shown."""

    def tag(self, tokens):
        self.seen = [" ".join(words) for words in tokens.lists()]
        words = tokens.table.words[tokens.ids]
        return np.array([TAGS.index(TAG_OF.get(word, "NN")) for word in words], dtype=np.uint8)


def extract(*utterances):
    rules, tokens = Rules2016(LEXICON), Tokens.from_lists([text.split() for text in utterances])
    return rules.extract(tokens, rules.tag(tokens, TableTagger()))


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        ("Otter U.S.B. otter", "otter usb"),
        ("otter.com", "<url>"),
        ("http", ""),
        ("/etc/otter", "<path>"),
        ("/otter", ""),
        ("otter-dev", "otter"),
        ("usb-stick", ""),
        ("otter/x-y", "otter"),
        ("otter\\x", "otter"),
        ("otter/", ""),
        ("otter12-dev", "otter"),
        ("usb3", "usb"),
        ("sea lion", "seal lion"),
        ("otter" + "7" * 200_000, "otter"),
        ("otter" + "-x/y\\z" * 50_000, "otter"),
    ],
    ids=lambda value: value[:20],
)
def test_entities(text, entities):
    assert extract(text).lists()[0][2:-1] == [f"{name}_entity" for name in entities.split()]


@pytest.mark.parametrize(
    ("text", "activities"),
    [
        ("log in then Fix", "log mend login"),
        ("fix/try f-i_x", "mend try"),
        ("login now", "login"),
        ("Login now", "none"),
        ("my login", "none"),
        ("login don't", "none"),
        ("boot", "none"),
        ("thanks", "none"),
        ("tring", "try"),
    ],
)
def test_activities(text, activities):
    found = [token for token in extract(text).lists()[0] if token.endswith("_activity")]
    assert found == [f"{name}_activity" for name in activities.split()]


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("grep", "cmd"),
        ("Grep", "no_cmd"),
        ("find -x", "no_cmd"),
        ("otter", "no_cmd"),
        ("grep example.com", "no_cmd"),
    ],
)
def test_commands(text, flag):
    assert extract(text).lists()[0][-1] == flag


def test_only_contractions_on_pronouns_lose_their_tense():
    sequences = extract("i'm", "thats", "it 's", "I'll", "don't", "can't").lists()
    tenses = [sequence[0] for sequence in sequences]
    assert tenses == ["no_tenses"] * 4 + ["present_tenses", "future_tenses"]


def test_the_tagger_sees_stand_ins_and_the_tags_fit_the_real_words():
    texts = ["fix sea lion usb in **unknown**", "", "usb", "try a-b find sudo x grep -v in my"]
    tagger, tokens = TableTagger(), Tokens.from_lists([text.split() for text in texts])
    tags = [TAGS[tag] for tag in Rules2016(LEXICON).tag(tokens, tagger)]
    assert tagger.seen == ["fix something in something", "", "something", "try something in my"]
    assert " ".join(tags) == "VB NN NN NN IN NN NN VB NN NN NN NN NN NN IN PRP$"


def test_tokens_point_to_their_words_and_an_empty_utterance_has_a_sequence():
    coarse = extract("sea lion log in", "")
    assert [" ".join(sequence) for sequence in coarse.lists()] == [
        "no_tenses log_activity login_activity seal_entity lion_entity no_cmd",
        "no_tenses none_activity no_cmd",
    ]
    assert coarse.sources() == [[[], [2], [2, 3], [0, 1], [1], []], [[], [], []]]
    assert extract().lists() == []
