"""Real files, each counted again here without the readers."""

import csv
import gzip
import json
import re
import tarfile

import pytest

from tests.readers.helpers import read, text_form, texts


@pytest.fixture
def formats(data):
    return data / "formats"


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def json_records(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def twcs_links(path):
    rows = csv_rows(path)
    return {row["tweet_id"]: row["in_response_to_tweet_id"].removesuffix(".0") for row in rows}


def v1_links(path):
    return {tweet["id"]: tweet["in_reply_to_status_id"] for tweet in json_records(path)}


def v2_links(path):
    links, waiting = {}, json_records(path)
    for item in waiting:
        references = item.get("referenced_tweets", [])
        waiting += item.get("data", []) + item.get("includes", {}).get("tweets", []) + references
        if "text" in item:
            parents = [to["id"] for to in references if to["type"] == "replied_to"]
            links[item["id"]] = parents[0] if parents else None
    return links


@pytest.mark.parametrize(
    ("name", "links_of", "count"),
    [
        ("twcs-sample.csv", twcs_links, 28),
        ("twcs-pandas.csv", twcs_links, 1_588),
        ("twitter-v1.jsonl.gz", v1_links, 1_836),
        ("twitter-v2-pages.jsonl.gz", v2_links, 31),
        ("twitter-v2-flat.jsonl.gz", v2_links, 31),
    ],
)
def test_threads(formats, name, links_of, count):
    links, chains = links_of(formats / name), []
    for tweet in links.keys() - links.values():
        length = 1
        while links[tweet] in links:
            tweet, length = links[tweet], length + 1
        if length > 1:
            chains.append((str(tweet), length))
    dialogues, _ = read(formats / name)
    assert len(chains) == count
    assert sorted((each.root, len(each.texts)) for each in dialogues) == sorted(chains)
    assert len(texts(formats / name, chains="longest")) == len({root for root, _ in chains})


def test_pages_and_flattened_tweets_agree(formats):
    pages, flat = (text_form(formats / f"twitter-v2-{form}.jsonl.gz") for form in ("pages", "flat"))
    assert sorted(pages) == sorted(flat)


@pytest.mark.parametrize(("name", "count"), [("train", 99), ("valid", 99), ("labels", 50)])
def test_ubuntu_v2(formats, name, count):
    path, expected = formats / f"ubuntu-v2-{name}.csv", []
    for row in csv_rows(path):
        context, response, *_ = row.values()
        expected.append(f"{context} {response} __eot__" if float(row.get("Label", 1)) else context)
    assert len(expected) == count
    assert [line.split() for line in text_form(path)] == [line.split() for line in expected]


def test_kaggle(formats):
    path, expected = formats / "ubuntu-kaggle.csv", {}
    for row in csv_rows(path):
        expected.setdefault((row["folder"], row["dialogueID"]), []).append(row["text"].strip())
    assert len(expected) == 500
    assert texts(path) == list(expected.values())


def test_the_raw_archive(formats, tmp_path):
    folder = formats / "ubuntu-dialogs"
    files = sorted(folder.iterdir(), key=lambda path: int(path.stem))
    rows = [path.read_bytes().splitlines() for path in files]
    assert len(rows) == 50
    assert texts(folder) == [[row.split(b"\t")[3].decode().strip() for row in of] for of in rows]
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as tar:
        tar.add(folder, "dialogs")
    assert read(tmp_path / "a.tgz")[0] == read(folder)[0]


def test_blocks(formats):
    path = formats / "twitter-blocks.txt"
    blocks = re.split(r"\n\s*\n", path.read_bytes().decode().strip())
    assert len(blocks) == 1_925
    expected = [[line.strip() for line in block.split("\n")] for block in blocks]
    assert texts(path, format="blocks") == expected


def test_dailydialog(formats):
    path = formats / "dailydialog.txt"
    counts = [line.count(b"__eou__") for line in path.read_bytes().splitlines()]
    assert len(counts) == 200
    assert [each.turns[-1] + 1 for each in read(path, format="dailydialog")[0]] == counts


def test_lines(data):
    path = data / "ubuntu/dialogues.txt"
    expected = [line.decode().split() for line in path.read_bytes().splitlines()]
    assert len(expected) == 4_123
    assert [line.split() for line in text_form(path)] == expected
