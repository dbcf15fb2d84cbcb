import pytest

from coarsen.annotation.tokenizers import Tokenizer
from coarsen.core.corpora import CHAT, PLACEHOLDER_PATTERN, TWITTER, UBUNTU


def tokens(text, corpus=CHAT, name="chat", protect=()):
    return " ".join(Tokenizer(name, corpus, protect)([text]).lists()[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<div class="zd" dir=auto><p>Hi&nbsp;Ann,</p><p>see</p></div>', "Hi Ann , see"),
        ("<a href='http://x.org/?a=1&amp;b=>'>the <b>b</b>ook</a>", "the book"),
        ("one<br>two<BR/>three", "one two three"),
        ("<style>p { color: red }</style><!-- a > b --><p>yes</p>", "yes"),
        ("<p>1 &lt; 2, it&#39;s &lt;div&gt;</p>", "1 < 2 , it 's < div >"),
        ("Tom &amp; Jerry &notes; R&D", "Tom & Jerry & notes ; R & D"),
        ("how do I center a <div>?", "how do I center a < div > ?"),
        ("type `<b>x</b> &amp;`", "type ` < b > x < /b > & amp ; `"),
        ("<p>run apt install <package></p>", "run apt install < package >"),
        ("it is _not at all_ in __init__ or _a_b", "it is not at all in __init__ or _a_b"),
        ("thanks :blush: :+1::skin-tone-2: (:100:)", "thanks :blush: :+1: :skin-tone-2: ( :100: )"),
        ("é :slightly_smiling_face:! 😀:tada:", "é :slightly_smiling_face: ! 😀 :tada:"),
        ("root:x:0: std::vector: 10:30:", "root : x : 0 : std : : vector : 10 : 30 :"),
    ],
)
def test_markup_gives_no_words(text, expected):
    assert tokens(text) == expected


def test_an_emojis_name_is_one_token_in_every_corpus():
    assert tokens("ok :blush:", UBUNTU) == tokens("OK :blush:", TWITTER) == "ok :blush:"


def test_a_placeholder_within_a_tag_goes_with_it_and_a_protected_tag_stays():
    text = '<p>ask <a href="mailto:<email>"><name></a> <code>ls</code></p>'
    assert tokens(text, protect=[PLACEHOLDER_PATTERN, "</?code>"]) == "ask <name> <code> ls </code>"


def test_the_other_tokenizers_see_the_text_as_it_is():
    assert tokens("<p>a</p>", name="none") == "<p>a</p>"
    assert tokens("<p>a</p>", name="moses") == "< p > a < / p >"


@pytest.mark.parametrize("piece", ['<a b="', "<!--", "```", "<style ", " _a", "<p a", ":ab:", "`"])
def test_unclosed_markup_does_not_hang(piece):
    assert tokens("<p>a</p> " + piece * 20_000).startswith("a")
