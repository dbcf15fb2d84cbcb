"""Logs and tables of messages, through the commands."""

import csv
import json
import tarfile

import pyarrow.dataset
import pytest

from coarsen.joining import channels
from coarsen.joining.disentangling import stretches


def rows_of(folder):
    files = sorted((folder / "parquet").rglob("*.parquet"))
    rows = pyarrow.dataset.dataset(files).to_table().to_pylist()
    return sorted(rows, key=lambda row: row["dialogue_id"])


@pytest.fixture(scope="module")
def built(run, examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs") / "built"
    run("build", examples / "logs", "-o", folder, "--workers", 1)
    return folder


def test_every_line_of_a_log_is_a_row_or_is_listed_as_dropped(built, run, examples):
    run("verify", built)
    lines = {
        f"{path.name}:{number}": line
        for path in (examples / "logs").iterdir()
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
    }
    rows = rows_of(built)
    dropped = pyarrow.dataset.dataset(built / "dropped").to_table().to_pylist()
    places = [f"{each['source']}:{each['record']}" for each in dropped]
    assert sorted([row["message_id"] for row in rows] + places) == sorted(lines)
    assert all(lines[row["message_id"]].endswith(row["text"]) for row in rows)


def test_the_example_comes_apart_into_its_conversations(built):
    """Each of them has one visitor, who opens it, beside the regulars."""
    regulars = {"tessa_k", "brannock", "yusra", "okoro", "factbot"}
    visits = {(row["dialogue_id"], row["author"].strip("_")) for row in rows_of(built)}
    visits = [(number, author) for number, author in visits if author not in regulars]
    assert len(visits) == len(dict(visits)) == len({author for _, author in visits}) == 42


def test_a_conversation_runs_over_midnight(built):
    replies = [(row["message_id"], row["reply_to"]) for row in rows_of(built) if row["reply_to"]]
    assert any(child[:10] != parent[:10] for child, parent in replies)


def test_an_addressee_is_in_the_text_but_not_in_the_tokens_or_the_chat(built, run, tmp_path):
    reply = next(row for row in rows_of(built) if row["text"].startswith("marlo: which"))
    assert (reply["addressee"], reply["tokens"][0]) == ("marlo", "which")
    run("export", built, "--to", "jsonl", "-o", tmp_path / "chat")
    chats = "".join(path.read_text("utf-8") for path in (tmp_path / "chat").glob("*.jsonl"))
    contents = [
        each["content"] for line in chats.splitlines() for each in json.loads(line)["messages"]
    ]
    assert any(content.startswith("which driver") for content in contents)
    assert "marlo" not in chats


@pytest.mark.slow
def test_it_does_not_matter_who_reads_a_log(run, examples, tmp_path, monkeypatch):
    monkeypatch.setattr(stretches, "BLOCK_MESSAGES", 20)
    monkeypatch.setattr(stretches, "STRETCH_BLOCKS", 2)
    logs = examples / "logs"
    by_worker = run("tokenize", logs, "--workers", 1).stdout
    with tarfile.open(tmp_path / "logs.tar", "w") as archive:
        archive.add(logs, "logs")
    assert run("tokenize", tmp_path / "logs.tar", "--workers", 1).stdout == by_worker
    joined = b"".join(path.read_bytes() for path in sorted(logs.iterdir()))
    assert run("tokenize", "-", "--workers", 1, stdin=joined).stdout == by_worker
    monkeypatch.setattr(channels, "SHORT_LOG", 0)
    assert run("tokenize", logs, "--workers", 2).stdout == by_worker


def test_a_table_gives_the_same_conversations_as_its_log(run, examples, example, tmp_path):
    with (tmp_path / "chat.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["who", "at", "body"])
        writer.writerows(
            (row["author"], row["time"] // 10**6, row["text"]) for row in example[:100]
        )
    fields = ["--field", "speaker=who", "--field", "time=at", "--field", "text=body"]
    table = run("tokenize", tmp_path / "chat.csv", "--disentangle", *fields).stdout
    log = run("tokenize", examples / "logs").stdout
    assert table.splitlines()[:3] == log.splitlines()[:3]
