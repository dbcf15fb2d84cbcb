from itertools import filterfalse, product
from string import punctuation
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen.annotation.tokenizers import Tokenizer
from coarsen.annotation.tokenizers.chat import ChatRules
from coarsen.core.corpora import TWITTER, UBUNTU
from coarsen.joining.planning import read_dialogues
from coarsen.readers.inputs import Inputs
from tests.reference import tokenizers as reference

WHOLE = """
    /etc/fstab ~/.bashrc apt-get --purge 12.04 xorg.conf c++ :) **unknown** ./configure ../lib
    /dev/sda1 /var/log/ $HOME/bin etc/X11/xorg.conf .config/autostart C:\\Windows\\system32 .bashrc
    https://example.com/a?b=1&c=%20#top http://example.org/wiki/Shell_(computing) www.example.com
    paste.example.com/123/ me@example.com ppa:team/name --prefix=/usr -rf x86_64 g++-4.8 libstdc++6
    c# *.deb 1:2.6.32-5~bpo+1 192.168.0.1 1,000 :-( ;P :D ^_^ <3 👍🏽 👩‍👩‍👧 🇨🇦 naïve e.g.
"""


def tokenize(text):
    return Tokenizer("chat", UBUNTU)([text]).lists()[0]


@pytest.mark.parametrize("word", WHOLE.split())
def test_technical_words_stay_whole(word):
    assert tokenize(f'try {word}, "{word}" or {word}') == [
        *("try", word, ",", '"', word, '"', "or", word)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("edit /etc/fstab. then reboot", "edit /etc/fstab . then reboot"),
        ("(see http://example.com/a).", "( see http://example.com/a ) ."),
        ("i use firefox. it works", "i use firefox . it works"),
        ("run `ls -la` in 12.04...", "run ` ls -la ` in 12.04 ..."),
        ("and/or 'quoted'", "and / or ' quoted '"),
        ("doesn't doesn’t doesn 't does n't", "doesn 't doesn ’t doesn 't does n't"),
        ("thanks:) nick:please", "thanks :) nick : please"),
        ("**unknown**'s (**unknown**)", "**unknown** 's ( **unknown** )"),
        ("\x02bold\x02 zero\u200bwidth 😂😂", "bold zerowidth 😂 😂"),
        ("cafe\u0301's cafe\u0301?", "caf\xe9 's caf\xe9 ?"),
        ("\u1112\u1161\u11ab \u212b,", "\ud55c \xc5 ,"),
    ],
)
def test_what_is_split(text, expected):
    assert tokenize(text) == expected.split()


def test_ordinary_prose_is_split_as_moses_does():
    text = """Mr. Lee didn't pay $1,200.50 (or 5%) at 10:30, did he? Well... "No!" It's a no-go."""
    assert tokenize(text) == reference.moses(text)


pieces = st.sampled_from([*WHOLE.split(), *" .,:'/-+@()!?aZ1\t\x03"])
texts = st.lists(pieces | st.characters(codec="utf-8"), max_size=12).map("".join)


@given(st.lists(texts, max_size=6))
def test_generated_text_matches_the_plain_tokenizer(batch):
    batch = list(filterfalse(reference.may_be_repaired, batch))
    assert Tokenizer("chat", UBUNTU)(batch).lists() == list(map(reference.chat, batch))


@pytest.mark.slow
@pytest.mark.parametrize("corpus", [UBUNTU, TWITTER], ids=["ubuntu", "twitter"])
def test_the_short_cuts_for_ascii_change_no_token(corpus):
    alphabet = [*punctuation, *"aB8sé", "www", "ppa", "n't", *corpus.markers, *corpus.placeholders]
    chunks = list(map("".join, product(alphabet, repeat=3)))
    chunks += map("".join, product("a8.,'-():;", repeat=5))
    rules = ChatRules(corpus)
    for chunk, tokens in zip(chunks, rules.split(chunks), strict=True):
        if tokens != reference.chat(chunk, corpus.name):
            assert reference.may_be_repaired(chunk), chunk
            # An invisible sign sends a chunk the long way.
            assert [tokens] == rules.split([chunk + "\u200b"]), chunk


@given(texts.filter(str.isprintable).filter(lambda text: not {*text} & {"\ufe0e", "\ufe0f"}))
def test_no_visible_character_is_lost(text):
    assert "".join(tokenize(text)) == "".join(normalize("NFC", text).split())


def test_real_text_matches_the_plain_tokenizer_but_for_a_few_repairs(data):
    texts = [
        text
        for each in read_dialogues(Inputs(data / "ubuntu/dialogues.txt"))
        for text in each.bodies
    ]
    pairs = zip(texts, Tokenizer("chat", UBUNTU)(texts).lists(), strict=True)
    changed = {text: tokens for text, tokens in pairs if tokens != reference.chat(text)}
    assert 0 < len(changed) < len(texts) / 500
    for text, tokens in changed.items():
        assert reference.may_be_repaired(text)
        assert "".join(tokens) == "".join(reference.chat(text)) or {*text} & {"<", "&"}
