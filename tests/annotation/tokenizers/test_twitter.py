import pytest

from coarsen.annotation.tokenizers import Tokenizer
from coarsen.core.corpora import TWITTER


@pytest.mark.parametrize(
    ("tweet", "expected"),
    [
        ("@Demo_1 Look: https://t.co/AbC1", "<at> look : <url>"),
        (".@demo's pic.example.com/x1", ". <at> 's <url>"),
        ("mail me@example.com", "mail me@example.com"),
        ("I &lt;3 you ❤️❤️ <333", "i <heart> you <heart> <heart>"),
        ("rock &amp; roll &#8217;n r&not", "rock & roll ' n r & not"),
        (
            "paid $1,200.50 at 10:30 on the 2nd, b4 covid-19",
            "paid $ <number> at <number> on the 2nd , b4 covid-19",
        ),
        ("#Monday#blues (cont)", "monday blues <cont>"),
        ("(really) [sic] {ok} :)", "really sic ok :)"),
        ("what?!?! wait...no!!! so…", "what ? wait . no ! so ."),
        ("Don’t CAFÉ 😂", "don 't café 😂"),
        ("<at> **unknown** <number>!", "<at> **unknown** <number> !"),
    ],
)
def test_normalization(tweet, expected):
    assert Tokenizer("chat", TWITTER)([tweet]).lists() == [expected.split()]


def test_the_none_tokenizer_does_not_normalize():
    assert Tokenizer("none", TWITTER)(["@Demo Hi!!"]).lists() == [["@Demo", "Hi!!"]]
