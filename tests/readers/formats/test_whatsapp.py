from datetime import UTC, datetime

import pytest

from tests.readers.formats.helpers import as_zip, crowd
from tests.readers.helpers import column, read, refusal, texts


def micros(*parts):
    return int(datetime(*parts, tzinfo=UTC).timestamp()) * 10**6


def chat(*stamps):
    return "".join(f"{stamp}{'AB'[n % 2]}: m{n}\n" for n, stamp in enumerate(stamps))


@pytest.mark.parametrize(
    "stamp",
    [
        "3/25/25, 3:01 PM - ",
        "3/25/25, 3:01\u202fPM - ",
        "25/03/2025, 15:01 - ",
        "25.03.25, 15:01 - ",
        "25/3/25 3:01 p.\xa0m. - ",
        "25/03/2025 à 15:01 - ",
        "25.3.2025 klo 15.01 - ",
        "25-03-2025 15:01 - ",
        "2025/3/25 下午3:01 - ",
        "2025. 3. 25. 오후 3:01 - ",
        "[25/03/2025, 15:01:00] ",
        "\u200e[3/25/25, 3:01:00\u202fPM] ",
        "[2025-03-25, 3:01:00 PM] ",
        "25/03/2025, 15:01:00: ",
        "2025년 3월 25일 오후 3:01 - ",
        "25\u200f/3\u200f/2025، 3:01 م - ",
        "25/3/25, 3:01 μ.μ. - ",
        "2025-03-25 15 h 01 - ",
        "15:01, 25/03/2025 - ",
        "[3:01 PM, 3/25/2025] ",
    ],
)
def test_each_devices_stamp(write, stamp):
    dialogues, _ = read(write("a.txt", chat(stamp, stamp)))
    assert (dialogues[0].texts, column(dialogues, "author")) == (["m0", "m1"], [["A", "B"]])
    assert dialogues[0].details[0].time == micros(2025, 3, 25, 15, 1)


@pytest.mark.parametrize(
    ("dates", "options", "first"),
    [
        (["3/4/26", "3/25/26"], {}, (2026, 3, 4)),
        (["3/4/26", "25/4/26"], {}, (2026, 4, 3)),
        (["3/4/26", "1/5/26"], {}, (2026, 4, 3)),
        (["03.04.26"], {}, (2026, 4, 3)),
        (["3/4/26"], {"time_format": "%m/%d/%y"}, (2026, 3, 4)),
        (["3/4/26"], {"time_format": "%d/%m/%Y, %H:%M"}, (2026, 4, 3)),
    ],
)
def test_the_whole_file_settles_day_and_month(write, dates, options, first):
    path = write("a.txt", chat(*(f"{date}, 10:00 - " for date in dates)))
    assert read(path, **options)[0][0].details[0].time == micros(*first, 10)


def test_ambiguous_dates_are_null_and_silences_still_cut(write):
    stamps = ["3/4/26, 10:00 - ", "3/4/26, 10:01 - ", "3/5/26, 10:00 - ", "3/5/26, 10:01 - "]
    dialogues, report = read(write("a.txt", chat(*stamps)))
    assert column(dialogues, "time") == [[None] * 2] * 2
    assert report.left_out == {"times that are ambiguous or unreadable": 4}
    assert "--time-format" in report.notes[0]


def test_dates_that_fit_no_order_are_refused(write):
    path = write("a.txt", chat("3/25/26, 10:00 - ", "26/3/26, 10:00 - ", "3/27/2026, 10:00 - "))
    assert "does not fit" in refusal(path)


def test_a_clock_that_goes_back_keeps_the_order(write):
    path = write("a.txt", chat("25.10.26, 02:50 - ", "25.10.26, 02:10 - "))
    assert texts(path) == [["m0", "m1"]]


def test_android(write):
    bodies = [
        "Messages and calls are end-to-end encrypted. Tap to learn more.",
        'Ann changed the subject from "a" to "Trip: Rome"',
        "Ann added Bob",
        "Ann: one\n\n[25/03/2025, 15:01:00] Cy: pasted",
        "Bob: <Media omitted>",
        "Bob: <Medien ausgeschlossen>",
        "Bob: <Без медиафайлов>",
        "Bob: <insert a joke>",
        "Bob: IMG-20250325-WA0001.jpg (file attached)\na caption",
        "Bob: This message was deleted",
        "Bob: Missed voice call",
        "Bob: plan.pdf (file attached)\nplan.pdf",
        "Bob: Данное сообщение удалено",
        "Bob: Verpasster Sprachanruf",
        "Bob: UMFRAGE:\nWann?\nOPTION: Heute (1 Stimme)",
        "+31 6 1234: note: fixed <This message was edited>",
        "Ann: @\u2068Bob Ray\u2069 <div>",
    ]
    content = "".join(f"25/03/2025, 15:01 - {body}\n" for body in bodies).replace("\n", "\r\n")
    dialogues, report = read(write("WhatsApp Chat with Dev Team.txt", "\ufeff" + content))
    assert dialogues[0].texts == [
        "one\n\n[25/03/2025, 15:01:00] Cy: pasted",
        "<insert a joke>",
        "a caption",
        "note: fixed",
        "@Bob Ray <div>",
    ]
    assert column(dialogues, "author") == [["Ann", "Bob", "Bob", "+31 6 1234", "Ann"]]
    assert (dialogues[0].details[0].channel, sum(report.left_out.values())) == ("Dev Team", 12)


def test_ios_in_its_zip(write):
    bodies = [
        "Trip: \u200eNachrichten und Anrufe sind Ende-zu-Ende-verschlüsselt.",
        "Ann: \u200eimage omitted",
        "Ann: \u200e<attached: 00000003-notes.csv>",
        "Ann: a.pdf • \u200e3 pages \u200edocument omitted",
        "Ann: plan.docx \u200eDokument weggelassen",
        "Ann: plan.txt \u200e<attached: 00000005-plan.txt>",
        "Ann: look \u200e<attached: 00000004-PHOTO.jpg>",
        "~\u202fBob: fine \u200e<This message was edited>",
    ]
    content = "".join(f"[25.03.25, 15:01:07] {body}\r\n" for body in bodies)
    files = {"_chat.txt": content, "00000003-notes.csv": "a,b"}
    dialogues, _ = read(write("WhatsApp Chat - Trip.zip", as_zip(files)))
    assert [(each.author, each.text, each.channel) for each in dialogues[0].details] == [
        ("Ann", "look", "Trip"),
        ("Bob", "fine", "Trip"),
    ]


def test_a_large_group_is_disentangled_also_from_a_pipe(pipe_in):
    content = "".join(f"3/4/26, 10:{n:02} - {a}: {b}\n" for n, (a, b) in enumerate(crowd(12)))
    found = texts(pipe_in(content.encode()))
    assert ["my disk is broken, any ideas?", "asker5: reset the disk"] in found


def test_night_and_other_calendars(write):
    path = write("a.txt", chat("25/03/25, 11:30 at night - ", "26/03/25, 1:00 at night - "))
    assert column(read(path)[0], "time") == [[micros(2025, 3, 25, 23, 30), micros(2025, 3, 26, 1)]]
    thai = write("b.txt", chat("25/3/68 15:01 - ", "25/3/68 15:02 - "))
    assert column(read(thai)[0], "time") == [[None, None]]


def test_whatsapp_web(write):
    bodies = [
        "- Ann changed settings: only admins can send messages",
        "You: <image omitted> our cat",
        "Ann: [Forwarded] <album message>",
        "Ann: <document omitted> plan.pdf",
        "Ann: [Forwarded] read this",
    ]
    content = "Messages and calls are end-to-end encrypted.\n"
    content += "".join(f"[3/25/26, 6:37:43 PM] {body}\n" for body in bodies)
    assert texts(write("chat.txt", content)) == [["our cat", "read this"]]
