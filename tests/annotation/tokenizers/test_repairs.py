"""No word is lost or damaged by what it is glued to."""

import pytest

import coarsen
from coarsen.annotation.tokenizers import Tokenizer
from coarsen.core.corpora import CORPORA
from tests.reference.tokenizers import moses

TOKENIZERS = {name: Tokenizer("chat", corpus) for name, corpus in CORPORA.items()}
LINKS = """
    https://t.co/abc123 HTTP://example.com/a ftp://example.org/pub smb://host/share
    www.example.com pic.twitter.com/abc123 youtu.be/abc123
"""
NAMES = """
    xorg.conf System.map ubuntu.com Amazon.Com ASP.Net OpenOffice.Org README.TXT Makefile.PL
    rc.Local
    libc.so libc.a Makefile.in amazon.it pidgin.im org.gnome.Vino com.canonical.Unity.Panel o.O
    C.L.I System.Drawing Gone.With.The.Wind.avi .Xauthority ~/.Trash john.Smith@example.com
    http://example.com/listen.not git+https://example.com/a sftp://host/a /var/www.example.com/a
    http://web.archive.org/web/2010/http://example.com me@www.example.com awww.cute photo.JPG
"""
EMOJI = [
    *("1\ufe0f\u20e3", "#\ufe0f\u20e3", "*\u20e3", "\u2139\ufe0f", "\u24c2\ufe0f", "🅰\ufe0f"),
    *(
        "\u203c\ufe0f",
        "\u263a\ufe0f",
        "👍🏽",
        "🇨🇦",
        "🤷🏻\u200d\u2640\ufe0f",
        "\u2764\ufe0f\u200d🔥",
    ),
    "👩\u200d\u2764\ufe0f\u200d👨",
    "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
]


def tokenize(text, corpus="ubuntu"):
    return " ".join(TOKENIZERS[corpus]([text]).lists()[0])


@pytest.mark.parametrize("link", LINKS.split())
@pytest.mark.parametrize("before", ["bike", "café", "ext4", "bike.", "bike😂", "bike:", "a-b"])
def test_the_word_before_a_glued_link(before, link):
    assert tokenize(f"new {before}{link}") == f"new {tokenize(before)} {link}"
    assert tokenize(before + link, "twitter") == f"{tokenize(before, 'twitter')} <url>"


@pytest.mark.parametrize(
    ("tweet", "expected"),
    [
        ("@demohttps://t.co/a #taghttps://t.co/b", "<at> <url> tag <url>"),
        (
            "it.bit.ly/a1 https://t.co/a😂wow https://t.co/a.Then",
            "it . <url> <url> 😂 wow <url> . then",
        ),
        (
            "\u263a\ufe0f@demo \u263a\ufe0f#tag \u263a\ufe0f42",
            "\u263a\ufe0f <at> \u263a\ufe0f tag \u263a\ufe0f <number>",
        ),
        ("\u2066@demo\u2069 \u2665\ufe0e (:\0", "<at> <heart> (:"),
        ("\u2764\ufe0f\u2764\ufe0f\u200d🔥", "<heart> \u2764\ufe0f\u200d🔥"),
    ],
)
def test_placeholders_beside_what_is_glued(tweet, expected):
    assert tokenize(tweet, "twitter") == expected


@pytest.mark.parametrize(
    "expected",
    [
        *("firefox . Then", "firefox . then", "Firefox . THEN", "firefox . Chrome", "fine . It"),
        *("work . I 'm", "work . it 's", "work . don 't", "good . sorry . I", "ext4 . Nothing"),
        *("xorg.conf . Then", "/etc/fstab . Then", "12.04 . Since", "ubuntu.com . Thanks"),
        *("( it ) . Firefox", ". Then", "Mr. Smith", "café . École", "me@example.com . Thanks"),
    ],
)
def test_a_full_stop_with_no_space(expected):
    assert tokenize(expected.replace(" ", "")) == expected


def test_a_tweet_is_cut_before_it_loses_its_capitals():
    assert tokenize("my phone.Battery died", "twitter") == "my phone . battery died"


@pytest.mark.parametrize("name", NAMES.split())
def test_a_dot_within_a_name(name):
    assert tokenize(f"see {name}, ok") == f"see {name} , ok"


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("unknown", ["<unk>", "<UNK>", "[UNK]"])
def test_an_unknown_word_is_one_token_and_no_noun(corpus, unknown):
    [utterance] = coarsen.annotate([f"my {unknown} is down,{unknown}'s too"], corpus=corpus)
    kept = "<unk>" if corpus == "twitter" else unknown
    assert utterance.tokens == ["my", kept, "is", "down", ",", kept, "'s", "too"]
    assert "unk" not in str(utterance.coarse).lower()


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize(
    "word",
    [
        *(
            "\x0304firefox\x03",
            "\x034firefox\x0f",
            "\x0304,12firefox\x0399",
            "\x04FF0000firefox\x04",
        ),
        *("\x02\x0312fire\x0304fox", "\x1dfire\x1dfox", "fire\x1ffox\x1f", "\x16\x11\x1efirefox"),
        *("\x1b[1;31mfirefox\x1b[0m", "firefox\0", "firefox\0\0", "\ufe0ffirefox\ufe0f"),
    ],
)
def test_codes_are_dropped(corpus, word):
    assert tokenize(f"install {word} now", corpus) == "install firefox now"


def test_a_code_takes_no_more_than_its_own_digits():
    assert tokenize("\x030412.04 \x034,ok \x034\x1f2nd") == "12.04 , ok 2nd"


@pytest.mark.parametrize("corpus", ["ubuntu", "twitter"])
@pytest.mark.parametrize("emoji", EMOJI, ids=ascii)
def test_an_emoji_is_one_token(corpus, emoji):
    assert tokenize(f"so{emoji}{emoji}good", corpus) == f"so {emoji} {emoji} good"


def test_a_joiner_joins_pictures_or_letters_but_not_one_to_the_other():
    sinhala = "\u0dc1\u0dca\u200d\u0dbb\u0dd3"
    assert tokenize(f"👍\u200dgood ok\u200d👍 {sinhala}") == f"👍 good ok 👍 {sinhala}"


def test_moses_is_not_repaired():
    texts = ["firefox.Then <unk> \x0304red bikehttps://t.co/a 1\ufe0f\u20e3 un\x1fder"]
    assert Tokenizer("moses", CORPORA["ubuntu"])(texts).lists() == list(map(moses, texts))
