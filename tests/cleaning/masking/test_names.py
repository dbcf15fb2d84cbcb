"""The names of a dialogue's people, in all their spellings, and the code that looks like them."""

import pytest

from coarsen.cleaning.masking import search
from tests.cleaning.masking.helpers import check, masked, texts_of


@pytest.fixture
def without_the_model(monkeypatch):
    """The rules must hold by themselves, whatever the model finds."""
    monkeypatch.setattr(search, "find_people", lambda texts, _: [[] for _ in texts])


@pytest.mark.usefixtures("without_the_model")
@pytest.mark.parametrize(
    ("author", "text", "expected"),
    [
        ("[Zork]_", "ZORK's disk, [zork]_ and zork42, not zorky", "#'s disk, # and #, not zorky"),
        ("Annika Berg", "is Annika or aberg in Bergen?", "is # or # in Bergen?"),
        ("odile_verhoef", "Odile Verhoef, Ms Verhoef, odile.verhoef", "#, Ms #, #"),
        ("OdileVerhoef", "for VERHOEF, Odile", "for #, #"),
        ("Odile Verhoef <ov@example.org>", "ask odileverhoef", "ask #"),
        ("Inés Quiñones", "Dear Ine\u0301s Quin\u0303ones, or ines", "Dear #, or #"),
        ("Ine\u0301s", "for Inés and In\u200bés", "for # and #"),
        ("Дмитрий Орлов", "спросите ДМИТРИЙ", "спросите #"),
        ("张伟", "你好张伟先生", "你好#先生"),
        (
            "Bill Wu",
            "The bill is late, Mr. Wu.\n\nRegards,\nBill",
            "The bill is late, Mr. #.\n\nRegards,\n#",
        ),
        ("Bill Wu", "Bill says so, thanks bill! -bill", "# says so, thanks #! -#"),
        ("Will", "Will it run? I will ask Will", "Will it run? I will ask #"),
        ("ubuntu", "ubuntu: it is Ubuntu, in /home/ubuntu", "#: it is Ubuntu, in /home/ubuntu"),
        ("1", "1, 2 and A", "1, 2 and A"),
        ("81", "@81 it is 81 now, @81", "# it is 81 now, #"),
        (
            "will",
            r"will@box:~$ ls /home/will C:\Users\will ~will",
            r"#@box:~$ ls /home/# C:\Users\# ~#",
        ),
        ("nancy", r"in C:\Users\nancy and /var/mail/nancy", r"in C:\Users\# and /var/mail/#"),
        ("usr", "usr: ls /usr/lib/totem", "#: ls /usr/lib/totem"),
        ("totem", "ls /usr/lib/totem", "ls /usr/lib/totem"),
        ("SpotifyCares", "@SpotifyCares Spotify is down", "# Spotify is down"),
        ("sacarlson", "sacrlson This is it", "# This is it"),
        ("gnomefreak", "gnome, then", "gnome, then"),
        ("user", "Dear user, hello", "Dear user, hello"),
    ],
)
def test_an_author_is_masked_in_any_spelling(author, text, expected):
    assert texts_of((author, text), mask="names") == [expected.replace("#", "<name>")]


@pytest.mark.usefixtures("without_the_model")
@pytest.mark.parametrize(
    "text",
    [
        "«name:@ann_lee», .«name:@Acme» «name:<@123456789>» «name:@bo:example.org» «name:@ann.lee»",
        "«name:@81» it never came, «name:@zork»/«name:@quix». Tell «name:zork»",
        "«name:zorblat»@«name:zorblat»-laptop:~$ cd /home/«name:quixie»/a /home/user /home/$USER",
        "he said [10:02] <«name:vexnar»> no, see twitter.com/«name:quixie»/status/1",
        "```python\n@dataclass\nclass A:\n    @my_own\n    def x(self): ...\n```",
        "npm i @types/node",
        "use @dataclass or `@my_own`, @app.route('/'), @angular/core, @media print, @ivar = 1",
        "«name:downbean»: have you tried launchpad.net/~«name:quixie» or /~ubuntu-wine",
        "«name:@81» We will send it over. -«name:MT» https://t.co/a",
        "«name:@7» use @retry, SELECT @total := 1; DECLARE @rownum INT",
        "{'last_name': '«name:Brunnhofer»'} Full name: «name:Tolu O'Dell» Age: 3",
        "last_name: String, first_name = Column(Text), file name: Zorblat",
        "«name:@81» Let us know the results.  -«name:Latitia»",
        "«name:@81» Have a good day 2/2^«name:bc»",
        "«name:@81» It still fails. - Thanks",
        "mount: you must run ls -R",
        "the @validator decorator, @MainActor class A",
        "@my_own\ndef f(): pass",
        "@reboot 1024x768@60 1280x1024 @75 @60Hz, see you @10 or @5pm, <div> a </div>",
    ],
)
def test_handles_and_logins_go_and_code_stays(text):
    check(text, mask="names")


def test_an_addressee_goes_and_speakers_are_still_told_apart():
    batch = masked(("zork", "well: is it up?", {"addressee": "well"}), ("well", "it is well"))
    assert batch.values("text") == ["<name>: is it up?", "it is well"]
    assert batch.bodies[0] == "is it up?"
    assert (batch.values("author"), batch.values("speaker")) == ([None, None], [0, 1])


def test_a_bystanders_nickname_is_masked_unless_it_is_a_word():
    message = ("zork", "as Quixie says of the penguin", {"mentions": ["Quixie", "penguin"]})
    assert texts_of(message) == ["as <name> says of the penguin"]


def test_a_name_found_once_is_masked_all_through_its_dialogue():
    said = ["Hi Lauren, I have asked our driver Tariq. -Becky", "the file lauren_2.txt is becky's"]
    assert texts_of(*said, pseudonyms=True) == [
        "Hi <name_1>, I have asked our driver <name_2>. -<name_3>",
        "the file <name_1>2.txt is <name_3>'s",
    ]


def test_a_found_name_takes_no_ordinary_word_with_it():
    check("Our colleague «name:Siobhan» will call.")
    check(["Hi «name:Roger», try again", "roger that"])


def test_a_greeted_name_and_its_handle_are_one_person():
    said = [("81", "it is late"), ("shop", "@81 Hi Lauren, sorry")]
    assert texts_of(*said, pseudonyms=True)[1] == "<name_1> Hi <name_1>, sorry"


def test_initials_are_masked_only_where_they_sign(monkeypatch):
    monkeypatch.setattr(
        search, "find_people", lambda texts, _: [[(9, 12)] * ("^" in t) for t in texts]
    )
    assert texts_of("Try it. ^DSL", "my DSL is down") == ["Try it. ^<name>", "my DSL is down"]
