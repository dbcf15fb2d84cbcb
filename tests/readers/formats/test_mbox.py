# ruff: noqa: E501
from email.message import EmailMessage

import pytest

from coarsen.readers.formats.mail_text import PageText, keep_own_words
from tests.readers.helpers import column, read, refusal, texts

START = b"From ann@a.org Sat Nov  8 11:37:32 2014\n"


def mail(own, body, *ancestors, sender="Ann <ann@a.org>", **content):
    message = EmailMessage()
    message["From"], message["Subject"], message["Message-ID"] = sender, "[dev] hi", f"<{own}@a>"
    message["Date"] = "Sat, 8 Nov 2014 11:37:32 -0800"
    if ancestors:
        message["In-Reply-To"] = f"<{ancestors[-1]}@a>"
        message["References"] = " ".join(f"<{each}@a>" for each in ancestors)
    message.set_content(body, **content)
    return message


def mbox(*mails):
    return b"".join(START + each.as_bytes() + b"\n" for each in mails)


@pytest.mark.parametrize("name", ["dev.mbox", "2014-November.txt", "mbox"])
def test_threads_follow_the_headers(write, tmp_path, name):
    with_file = mail("c", "<p>café</p>", "a", "private", subtype="html")
    with_file.add_attachment("not this", filename="a.txt")
    write(
        f"in/{name}",
        mbox(
            mail("b", "déjà vu", "a", sender="Zoë <z@a.org>", charset="latin-1", cte="base64"),
            mail("a", "Why?\n\nFrom here on, it fails:\n> x <- 1"),
            with_file,
        ),
    )
    dialogues, _ = read(tmp_path / "in", keep=["Subject"])
    question = "Why?\n\nFrom here on, it fails:\n> x <- 1"
    assert [each.texts for each in dialogues] == [[question, "déjà vu"], [question, "café"]]
    assert column(dialogues, "author")[0] == ["Ann", "Zoë"]
    first = dialogues[0].details[0]
    assert (first.channel, first.time, first.kept) == ("dev", 1415475452 * 10**6, ("[dev] hi",))


def test_mailmans_addresses_flowed_text_and_carriage_returns(write):
    content = START + (
        b"From: ann at a.org (=?utf-8?q?Zo=C3=AB?=)\nContent-Type: text/plain; format=flowed\n\n"
        b"one \nline\n>From me\n-- \nZoe\n"
    )
    dialogues, _ = read(write("a.txt", content.replace(b"\n", b"\r\n")), min_turns=1)
    assert (dialogues[0].texts, column(dialogues, "author")) == (["one line\nFrom me"], [["Zoë"]])


def test_what_is_no_mail_and_what_is_too_large(write, monkeypatch):
    assert "line 1: it is no mail" in refusal(write("a.mbox", "hello\n"))
    monkeypatch.setattr("coarsen.readers.formats.mbox.MAX_RECORD_BYTES", 1000)
    path = write("b.mbox", mbox(mail("a", "x\n" * 1000), mail("b", "hi"), mail("c", "yo", "b")))
    assert "line 1: the mail is over the limit" in refusal(path)
    assert texts(path, skip_bad=True) == [["hi", "yo"]]


@pytest.mark.parametrize(
    ("body", "own"),
    [
        ("Yes.\n\nOn Sat, Nov 8, 2014 at 11:37 AM, Ann <ann at a.org\n> wrote:\n\n> Why?", "Yes."),
        ("Yes.\n\nOn 8 Nov 2014, at 11:37, Ann <a@a.org> wrote:\n\nWhy?", "Yes."),
        ("Ann writes:\n> Why?\n\nBecause.\n\n> And?\n>> old\nNothing.", "Because.\n\nNothing."),
        ("Am 08.11.2014 um 11:37 schrieb Ann:\n> Why?\nDarum.", "Darum."),
        ("* Ann <a@a.org> [2014-11-08]:\n> Why?\nSo.", "So."),
        ("Yes.\n\n-----Original Message-----\nFrom: Ann\n\nWhy?", "Yes."),
        ("Yes.\n________________________________\nFrom: Ann\nSent: Saturday\n\nWhy?", "Yes."),
        ("Yes.\n\nSent from my iPhone\n\n> Why?", "Yes."),
        ("Yes.\n--\nBob\nACME", "Yes."),
        ("Yes.\n\nFrom: Ann\nTo: dev\nCc: Cy\nDate: Saturday\n\nWhy?", "Yes."),
        ("Yes.\n\nBest regards,\nBob Ray\nACME | +1 555 0100", "Yes."),
        ("Yes.\nThanks,\nBob\nPS: it works", "Yes.\nThanks,\nBob\nPS: it works"),
        ("Yes.\n    On Friday, March 1, 2024, 10:00 AM, Ann <a@a.org> wrote:\n\n Why?", "Yes."),
        ("Yes.\n\n---- On Fri, 01 Mar 2024 Ann <a@a.org> wrote ---\n\nWhy?", "Yes."),
        ("Yes.\n\n发件人: Ann\n发送时间: 2024\n\nWhy?", "Yes."),
        ("Ann wrote:\n| Why?\n|\nSo.", "So."),
        ('>>>>> "AL" == Ann Lee writes:\n\n    AL> Why?\n\nSo.', "So."),
        ("Yes.\n\n" + "-=" * 11 + "-\nGroups.io Links: You receive all messages.\nMute", "Yes."),
        ("Yes.\n" + "_" * 47 + "\nDev mailing list\ndev@a.org", "Yes."),
        ("Try this:\n>>> 1 + 1\n2", "Try this:\n>>> 1 + 1\n2"),
        ("On Monday it broke, and the log said:\nno disk", "On Monday it broke, and the log said:\nno disk"),
        ("Look.\nOn my 2019 laptop the log said:\nno disk", "Look.\nOn my 2019 laptop the log said:\nno disk"),
    ],
)  # fmt: skip
def test_only_the_authors_words_stay(body, own):
    assert keep_own_words(body, is_reply=True) == own


def test_html_gives_its_text_without_what_it_quotes():
    page = (
        "<style>p {}</style><div>Yes,\n it&#39;s <b>so</b>.<br>Really.</div>"
        "<div>On Sat, Nov 8, 2014, Ann wrote:<br></div><blockquote><p>Why?</p></blockquote>"
    )
    assert keep_own_words(PageText.convert(page), is_reply=True) == "Yes, it's so.\nReally."


@pytest.mark.parametrize("start", [b"From \n", b"From -8763451234567890123\n"])
@pytest.mark.parametrize("sender", [b"@nn @end|ng |rom @@org (Lee, Ann)", b'"Lee, Ann" <a@a.org>'])
def test_bare_separators_disguised_addresses_and_windows_quotes(write, start, sender):
    one = b"From: %s\nContent-Type: text/plain; charset=iso-8859-1\n\nit\x92s\n\n" % sender
    dialogues, _ = read(write("a.mbox", (start + one) * 2), min_turns=1)
    assert [(each.texts, each.details[0].author) for each in dialogues] == [
        (["it\u2019s"], "Lee, Ann")
    ] * 2
