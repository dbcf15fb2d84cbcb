import pytest

from coarsen import CoarsenError
from coarsen.cleaning.bots import BOT_MESSAGES, CALLS, NOTHING_ELSE, BotRemover
from coarsen.core.corpora import UBUNTU
from coarsen.core.report import Report
from tests.cleaning.helpers import dropped_of, line_of
from tests.dialogues import batch_of, unpack

ANSWER = "GRUB is the default boot manager, and its manual is at https://example.org/grub"


def reason_of(author, text, *names):
    return BotRemover(UBUNTU, names).find_reasons(batch_of([(author, text)]))[0]


@pytest.mark.parametrize(
    "name", ["ubottu", "factbot", "ubot3_", "FloodBot1", "deploy-bot", "HelpBot", "renovate[bot]"]
)
def test_a_bot_is_known_by_its_name(name):
    assert reason_of(name, "hello") == BOT_MESSAGES


@pytest.mark.parametrize("name", ["Talbot", "mikebot", "robot", "bot_killer", "abbott", "ann"])
def test_a_person_stays_whatever_the_wording(name):
    assert reason_of(name, "Sorry, I don't know anything about that") is None


def test_more_bots_can_be_named_in_any_case():
    assert reason_of("Marvin", "hello", "marvin") == BOT_MESSAGES
    assert reason_of("ann", "marvin: tell bob about grub", "Marvin") == CALLS
    assert reason_of("ann", "marvin: tell bob about grub") is None


@pytest.mark.parametrize(
    "text",
    ["!ask", "!grub | bob", "!it|bob", "!x > bob", "!info vim xenial", "!tell bob about grub"],
)
def test_a_bare_call_goes(text):
    assert reason_of("ann", text) == CALLS


@pytest.mark.parametrize(
    "text",
    ["!!!", "!= is not equal", "!grub | bob read the second part", "try !grub", "ubottu is slow"],
)
def test_a_message_with_words_of_its_own_stays(text):
    assert reason_of("ann", text) is None


def test_speakers_turns_and_replies_are_as_if_the_messages_were_never_sent():
    messages = [
        ("cy", "!grub"),
        ("ann", "it hangs"),
        ("ubottu", ANSWER),
        ("ann", "no"),
        ("di", "ok"),
    ]
    links = [{"message_id": str(n), "reply_to": str(n - 1) if n else None} for n in range(5)]
    dialogue = batch_of([(*each, link) for each, link in zip(messages, links, strict=True)])
    report = Report()
    [rest] = unpack([BotRemover(UBUNTU, ())(dialogue, report)])
    assert (rest.texts, rest.speakers, rest.turns) == (
        ["it hangs", "no", "ok"],
        [0, 0, 1],
        [0, 0, 1],
    )
    assert [each.reply_to for each in rest.details] == [None, "1", "3"]
    assert sorted(report.drops) == [("log", 1, CALLS), ("log", 3, BOT_MESSAGES)]


@pytest.mark.parametrize(
    ("line", "rest"),
    [
        (line_of("it hangs", "!grub", ANSWER, "thanks"), line_of("it hangs", "thanks")),
        (line_of("it hangs", "!grub", "still"), "it hangs __eou__ still __eou__ __eot__"),
        (line_of("it hangs", "oh __eou__ !grub"), line_of("it hangs", "oh")),
        ("!grub __eou__ a __eou__ __eot__ b __eou__", "a __eou__ __eot__ b __eou__"),
        (line_of("a", "ann: Please don't flood; use http://example.org"), line_of("a")),
        (
            line_of("!grub", "thanks, I had not seen that page before"),
            line_of("thanks, I had not seen that page before"),
        ),
        (line_of("!grub", ANSWER), ""),
        (
            "<first_speaker> !x </s> <second_speaker> a </s> <third_speaker> b </s> </d>",
            "<first_speaker> a </s> <second_speaker> b </s> </d>",
        ),
    ],
)
def test_without_authors_the_form_tells_and_the_markers_are_mended(cleaned, line, rest):
    assert cleaned([line], drop="bots") == [rest]


def test_a_data_set_lists_each_message_and_the_emptied_dialogue(build, write):
    folder = build(write([line_of("hi", "ho"), line_of("!grub", ANSWER)]), drop="bots")
    assert dropped_of(folder) == [
        ("input.txt", 2, reason, None) for reason in (BOT_MESSAGES, CALLS, NOTHING_ELSE)
    ]


def test_naming_a_bot_without_dropping_bots_is_refused(cleaned):
    with pytest.raises(CoarsenError, match="Add --drop bots"):
        cleaned(["hi"], bot="marvin")


def test_what_a_chats_assistant_says_is_never_a_call():
    chat = [(None, "!pip install numpy", {"role": role}) for role in ("assistant", None)]
    assert BotRemover(UBUNTU, ()).find_reasons(batch_of(chat)) == [None, CALLS]
