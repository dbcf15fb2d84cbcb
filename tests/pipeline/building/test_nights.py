"""However the input is cut into nights, the appends end with what one build of it all has."""

import csv
import gzip
import random
import re
import shutil
from collections import Counter
from itertools import groupby

import pyarrow.parquet as pq
import pytest

import coarsen
from coarsen.joining.hiding import conceal, trace
from tests.pipeline.building.helpers import (
    SPLITS,
    assert_counts_are_of_train,
    assert_decodes_to_its_rows,
    contents,
    dialogues_of,
    manifest_of,
    rows_of,
)

pytestmark = pytest.mark.slow

PEOPLE = ["Zorvan", "quilla_m", "Ana Brevik", "tibo42", "ubottu"]
SAYINGS = [
    "my disk is full",
    "thanks",
    "ask {name} about the kernel",
    "write to {mail} today",
    "{name} has rebooted it",
    "",
]
TICKETS = {"text": "text", "speaker": "who", "dialogue": "ticket", "time": "sent"}
THREADS = {"text": "text", "speaker": "who", "id": "id", "parent": "parent"}


def invent_messages(seed, count=40):
    """Short dialogues with few texts, so that copies come and go as they grow."""
    chance, rows = random.Random(seed), []
    for number in range(count):
        ticket = chance.randrange(count // 3)
        people = [PEOPLE[(ticket + step) % len(PEOPLE)] for step in range(3)]
        earlier = [row["id"] for row in rows if row["number"] == ticket]
        name = chance.choice(people).split()[0]
        saying = chance.choice(SAYINGS[: 2 if ticket % 2 else None])
        rows.append(
            {
                "number": ticket,
                "ticket": f"t{ticket}@tickets.example.org",
                "id": f"m{number}@mail.example.org" if number % 3 else str(number),
                "parent": chance.choice(earlier[-2:]) if earlier else "",
                "who": chance.choice(people),
                "sent": f"2024-03-05 10:{number:02}",
                "text": saying.format(name=name, mail=f"box{chance.randrange(2)}@example.org"),
            }
        )
    return rows


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(
            file, ["ticket", "id", "parent", "who", "sent", "text"], extrasaction="ignore"
        )
        writer.writeheader()
        writer.writerows(rows)


def cut(items, seed, nights=4):
    bounds = [
        0,
        *sorted(random.Random(seed).sample(range(len(items) // 3, len(items)), nights - 1)),
    ]
    return [items[start:stop] for start, stop in zip(bounds, [*bounds[1:], None], strict=True)]


def content_of(folder, without=()):
    """All the dialogues with their splits, in no order and without their ids."""
    gone = ("dialogue_id", *without)
    return Counter(
        (split, *(str({k: v for k, v in row.items() if k not in gone}) for row in dialogue))
        for split in SPLITS
        for dialogue in dialogues_of(rows_of(folder, split))
    )


def dropped_of(folder):
    tables = (pq.ParquetFile(path).read() for path in folder.glob("dropped/*"))
    return Counter((r["source"], r["record"], r["reason"]) for t in tables for r in t.to_pylist())


def assert_equals_one_build(tmp_path, without=(), **options):
    nightly, whole = tmp_path / "nightly", tmp_path / "whole"
    coarsen.build(tmp_path / "in", output=whole, workers=1, **options)
    assert content_of(nightly, without) == content_of(whole, without)
    if "mask" not in options and not without:
        assert dropped_of(nightly) == dropped_of(whole)
        assert manifest_of(nightly)["account"] == manifest_of(whole)["account"]
    coarsen.verify(nightly, workers=1)
    assert_decodes_to_its_rows(nightly)
    assert_counts_are_of_train(nightly)


def assert_holds_none_of(folder, *values):
    tables = (pq.ParquetFile(path).read().to_pydict() for path in folder.rglob("*.parquet"))
    stored = str([manifest_of(folder), *tables])
    assert not [value for value in values if value in stored]


@pytest.fixture
def append(tmp_path):
    (tmp_path / "in").mkdir()

    def run(inputs=tmp_path / "in", **options):
        return coarsen.build(inputs, output=tmp_path / "nightly", append=True, workers=1, **options)

    return run


CASES = [
    (TICKETS, {"dedup": "exact", "min_turns": 2, "shard_size": 15}),
    (TICKETS, {"mask": "all", "pseudonyms": True, "drop": "bots", "dedup": "near"}),
    (THREADS, {"dedup": "exact", "shard_size": 15}),
    (THREADS, {"mask": "all", "chains": "longest", "dedup": "near"}),
]


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_tables_and_threads(tmp_path, append, seed, case):
    fields, options = case
    options = options | {"field": fields, "scheme": "noun", "split": "40/30/30"}
    rows = invent_messages(seed)
    late = rows[20:]
    random.Random(seed).shuffle(late)  # An answer may come before its question.
    for night, its_rows in enumerate(cut(rows[:20] + late, seed)):
        write_table(path := tmp_path / "in" / f"night-{night}.csv", its_rows)
        append(path, **options)
    assert_equals_one_build(tmp_path, **options)
    places = ((row["source"], row["record"]) for row in rows_of(tmp_path / "nightly"))
    threads = [place for place, _ in groupby(places)]
    assert len(threads) == len(set(threads))  # The chains of each are side by side.
    if "mask" in options:
        assert_holds_none_of(tmp_path / "nightly", "example.org", "Brevik")


def test_a_message_that_is_alone_waits_for_its_answer(tmp_path, append):
    question = {"id": "1", "who": "Zorvan", "text": "write to box@example.org"}
    answer = {"id": "2", "parent": "1", "who": "tibo42", "text": "zorvan, it is done"}
    for count, row in enumerate([question, answer]):
        write_table(path := tmp_path / "in" / "today.csv", [row])
        built = append(path, field=THREADS, mask="all", dedup="near", scheme="noun")
        assert built.summary() and built.manifest.total().dialogues == count
        coarsen.verify(tmp_path / "nightly", workers=1)
    texts = [row["text"] for row in rows_of(tmp_path / "nightly")]
    assert (texts, built.manifest.left_out) == (["write to <email>", "<name>, it is done"], {})


def test_the_hashes_have_a_key_that_is_not_in_the_folder(tmp_path, append, monkeypatch):
    options, rows = {"field": TICKETS, "mask": "all", "scheme": "noun"}, invent_messages(9, 12)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    write_table(first := tmp_path / "in" / "0.csv", rows[:6])
    write_table(second := tmp_path / "in" / "1.csv", rows[6:9])
    append(first, **options)
    [file] = (tmp_path / "state/coarsen/keys").iterdir()
    secret = file.read_text().strip()
    assert file.stat().st_mode & 0o777 == 0o600
    unkeyed = [conceal(row[name], b"")[1:] for row in rows for name in ("ticket", "who")]
    unkeyed += [
        trace(word, b"")[2:] for row in rows for word in re.findall("[A-Z][a-z]+", row["who"])
    ]
    assert_holds_none_of(tmp_path / "nightly", secret, *unkeyed)
    file.unlink()
    with pytest.raises(coarsen.CoarsenError, match=f"keys/{file.name} from the machine"):
        append(second)
    append([first, second])  # The first input gives it again.
    file.unlink()
    monkeypatch.setenv("COARSEN_KEY", secret)
    write_table(third := tmp_path / "in" / "2.csv", rows[9:])
    append(third)
    assert_equals_one_build(tmp_path, **options)


def is_answered(dialogue):
    return len(dialogue) > 1


@pytest.mark.parametrize("option", ["filter", "exclude"])
def test_what_is_refused_cannot_be_read_in_the_folder(tmp_path, append, option):
    refused = "please never publish what I have told you about my illness"
    (tmp_path / "items.txt").write_text(refused)
    options = {"field": TICKETS, "scheme": "noun"}
    options[option] = is_answered if option == "filter" else tmp_path / "items.txt"
    said = [("1", "Zorvan", refused), ("2", "Zorvan", "hello"), ("2", "tibo42", "hi there")]
    said.append(("1", "tibo42", "we will not"))
    rows = [
        {"ticket": ticket, "who": who, "text": text, "sent": f"2024-03-05 10:0{at}"}
        for at, (ticket, who, text) in enumerate(said)
    ]
    write_table(tmp_path / "in" / "0.csv", rows[:3])
    append(**options)
    assert_holds_none_of(tmp_path / "nightly", refused)
    [sealed] = (tmp_path / "nightly").glob("history/part-*")
    assert b"PAR1" not in sealed.read_bytes()
    write_table(tmp_path / "in" / "1.csv", rows[3:])
    built = append(**options)
    assert built.manifest.total().dialogues == (2 if option == "filter" else 1)
    assert_equals_one_build(tmp_path, **options)


def test_a_rebuild_seals_the_history_and_needs_the_key_only_to_change_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    rows, options = invent_messages(3, 12), {"workers": 1, "filter": is_answered}
    write_table(first := tmp_path / "0.csv", rows[:8])
    write_table(second := tmp_path / "1.csv", rows[8:])
    plain, filtered, copy, masked = (tmp_path / name for name in "abcd")
    coarsen.build(first, output=plain, field=TICKETS, scheme="noun", workers=1)
    coarsen.build(plain, output=filtered, **options)
    coarsen.build(filtered, output=masked, mask="all", workers=1)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("XDG_STATE_HOME", str(tmp_path / "other"))
        coarsen.build(filtered, output=copy, min_turns=2, workers=1)
        with pytest.raises(coarsen.CoarsenError, match="its key is not here"):
            coarsen.build(filtered, output=tmp_path / "e", mask="all", workers=1)
        shutil.rmtree(filtered / "history")
        coarsen.build(filtered, output=tmp_path / "e", mask="all", workers=1)
    whole = coarsen.build([first, second], output=tmp_path / "f", field=TICKETS, **options)
    for folder in (copy, masked):
        assert {path.suffix for path in folder.glob("history/part-*")} == {".sealed"}
        built = coarsen.build(second, output=folder, append=True, **options)
        coarsen.verify(folder, workers=1)
    assert built.manifest.total().utterances == whole.manifest.total().utterances


def test_exports_that_overlap(tmp_path, append):
    options, rows = {"field": TICKETS, "mask": "emails", "scheme": "noun"}, invent_messages(5)
    for start, stop in [(0, 20), (10, 30), (1, 40)]:
        write_table(tmp_path / "in" / "export.csv", rows[start:stop])
        append(**options)
    write_table(tmp_path / "in" / "export.csv", rows)
    assert_equals_one_build(tmp_path, without=("source", "record"), **options)


def test_lines_that_grow_and_are_rotated(tmp_path, append, examples):
    text, log = (examples / "ubuntu.txt").read_bytes()[:3000], tmp_path / "in" / "chat.txt"
    options = {"dedup": "exact", "scheme": "noun"}
    for size in (text.index(b"\n", 500) + 1, text.index(b"\n", 1000), 1500):  # Then in mid-line.
        log.write_bytes(text[:size])
        append(**options)
    end = text.index(b"\n", 2000) + 1
    (tmp_path / "in" / "a.txt.gz").write_bytes(gzip.compress(text[:end]))
    log.write_bytes(text[end:])
    append(**options)
    assert_equals_one_build(tmp_path, without=("source",), **options)
    (tmp_path / "in" / "b.txt.gz").write_bytes(gzip.compress(log.read_bytes()))
    assert append(**options).was_up_to_date


@pytest.mark.parametrize("options", [{}, {"mask": "names"}])
def test_a_channel_in_exports_that_overlap(tmp_path, append, options):
    fields = {"text": "text", "speaker": "who", "time": "sent"}
    options = options | {"field": fields, "disentangle": True, "scheme": "noun"}
    rows = [row for row in invent_messages(6) if row["text"]]
    for night, (start, stop) in enumerate([(0, 15), (10, 25), (25, None)]):
        write_table(path := tmp_path / "in" / f"{night}.csv", rows[start:stop])
        append(path, **options)
    assert_equals_one_build(tmp_path, **options)


def test_a_private_chat_that_is_exported_again(tmp_path, append):
    said = ["are you there", "yes", "lunch?", "sure", "thanks for lunch", "any time", "bye"]
    lines = [
        f"{13 + number // 2}/03/2024, 10:0{number} - {PEOPLE[number % 2 * 2]}: {text}\n"
        for number, text in enumerate(said)
    ]
    path, options = (
        tmp_path / "in" / "WhatsApp Chat with Ana Brevik.txt",
        {"mask": "names", "scheme": "noun"},
    )
    for start, stop in [(0, 3), (1, 5), (1, 7)]:
        path.write_text("".join(lines[start:stop]))
        append(**options)
    assert_holds_none_of(tmp_path / "nightly", "Brevik", "Zorvan")
    path.write_text("".join(lines))
    assert_equals_one_build(tmp_path, without=("source", "record"), **options)


def test_only_the_part_of_a_dialogue_that_goes_on_is_written_again(tmp_path, append):
    options = {"field": TICKETS, "shard_size": 15, "split": "100/0/0", "scheme": "noun"}
    write_table(tmp_path / "in" / "0.csv", rows := invent_messages(7))
    append(**options)
    before, old_rows = contents(tmp_path / "nightly"), rows_of(tmp_path / "nightly")
    write_table(
        tmp_path / "in" / "1.csv", [*rows, rows[0] | {"sent": "2024-03-06", "text": "hi"}][1:]
    )
    append(**options)
    after = contents(tmp_path / "nightly")
    changed = [name for name in after if "/train/" in name and before.get(name) != after[name]]
    assert {name.split("/")[2].removesuffix(".parquet") for name in changed} == {"part-00000"}
    assert [row for row in rows_of(tmp_path / "nightly") if row["text"] != "hi"] == old_rows


@pytest.mark.parametrize("options", [{}, {"mask": "all", "pseudonyms": True, "drop": "bots"}])
def test_a_log_that_grows_and_goes_on_the_next_day(tmp_path, append, examples, options):
    for path in sorted((examples / "logs").rglob("*.txt")):
        lines = path.read_bytes().splitlines(keepends=True)
        for size in (len(lines) // 2, len(lines)):
            (tmp_path / "in" / path.name).write_bytes(b"".join(lines[:size]))
            append(tmp_path / "in" / path.name, scheme="noun", **options)
    assert_equals_one_build(tmp_path, scheme="noun", **options)
