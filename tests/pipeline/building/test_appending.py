"""`build --append`."""

import json
import pickle
import shutil
import signal
from pathlib import Path

import pytest

import coarsen
from coarsen.pipeline.building import pieces
from coarsen.pipeline.building.numbering import REPEATED
from tests.pipeline.building.helpers import (
    assert_counts_are_of_train,
    assert_decodes_to_its_rows,
    contents,
    kill_at_rename,
    manifest_of,
    rows_of,
    start_coarsen,
    vocabulary_of,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def days(examples, tmp_path):
    """A folder with one day's file, and the function that adds another day's."""
    lines = (examples / "ubuntu.txt").read_text("utf-8").splitlines(keepends=True)
    folder = tmp_path / "days"
    folder.mkdir()

    def add_day(number):
        (folder / f"day-{number}.txt").write_text("".join(lines[20 * number :][:20]), "utf-8")
        return folder

    return add_day


@pytest.fixture
def grown(days, tmp_path):
    """A data set of the first day, and the function that appends to it."""
    folder = tmp_path / "grown"
    coarsen.build(days(0), output=folder, shard_size=300, seed=3, max_words=150, workers=1)

    def append(inputs, **options):
        return coarsen.build(inputs, output=folder, append=True, **{"workers": 1, **options})

    append.folder = folder
    return append


def by_id(folder):
    return sorted(rows_of(folder), key=lambda row: row["dialogue_id"])


def test_old_files_keep_their_bytes_and_new_rows_are_a_full_builds(days, grown, tmp_path):
    before = contents(grown.folder)
    grown(days(1))
    grown(days(2))
    after = contents(grown.folder)
    changed = {name.partition("/")[0] for name in before if after[name] != before[name]}
    assert changed == {"manifest.json", "README.md", "vocab", "history"}
    coarsen.verify(grown.folder)
    assert_decodes_to_its_rows(grown.folder)
    coarsen.build(days(2), output=tmp_path / "whole", seed=3, workers=1)
    assert by_id(grown.folder) == by_id(tmp_path / "whole")
    for split in ("train", "validation", "test"):
        assert rows_of(grown.folder, split) == rows_of(tmp_path / "whole", split)


def test_only_the_new_data_is_annotated_and_the_summary_tells_of_it(days, grown, monkeypatch):
    annotate, sources = pieces.annotate, set()

    def noting(job, dialogues):
        sources.update(dialogues.values("source"))
        return annotate(job, dialogues)

    monkeypatch.setattr(pieces, "annotate", noting)
    built = grown(days(1))
    assert sources == {"day-1.txt"}
    new = built.manifest.total(run=1)
    [row] = [line.split() for line in built.summary().splitlines() if line.startswith("appended")]
    assert (row[1], row[5]) == ("20", f"{new.unknown['words'] / new.tokens['words']:.2%}")


def test_nothing_new_changes_nothing(days, grown):
    before = contents(grown.folder)
    assert grown(days(0)).was_up_to_date
    assert contents(grown.folder) == before


def test_the_first_night_builds_the_data_set(days, tmp_path):
    built = coarsen.build(days(0), output=tmp_path / "new", append=True, workers=1)
    assert built.manifest.total().dialogues == 20


def test_a_day_with_nothing_in_it_is_taken_in(days, grown):
    (days(0) / "quiet.txt").write_text("\n")
    assert grown(days(0)).manifest.total().dialogues == 20
    coarsen.verify(grown.folder)
    assert grown(days(0)).was_up_to_date


def test_a_file_that_was_edited_adds_only_what_is_new(days, grown):
    path = days(0) / "day-0.txt"
    path.write_text("edited __eou__\n" + path.read_text("utf-8"), "utf-8")
    built = grown(path)
    assert (built.manifest.total().dialogues, built.report.left_out[REPEATED]) == (21, 20)
    assert by_id(grown.folder)[-1]["source"] == "days/day-0.txt"
    coarsen.verify(grown.folder)


def test_a_json_array_that_has_grown_adds_only_what_is_new(tmp_path):
    chats = [{"messages": [{"role": "user", "content": f"item {n}"}]} for n in range(3)]
    for count in (1, 3):
        (tmp_path / "chats.json").write_text(json.dumps(chats[:count], indent=1))
        coarsen.build(tmp_path / "chats.json", output=tmp_path / "data", append=True, workers=1)
    assert [row["text"] for row in by_id(tmp_path / "data")] == ["item 0", "item 1", "item 2"]


def test_new_words_take_the_free_ids_up_to_the_cut_off(tmp_path):
    options = {"output": tmp_path / "data", "append": True, "workers": 1, "split": "100/0/0"}
    for night, text in enumerate(["b a a", "d c c e e e a", "f f f f"]):
        (path := tmp_path / f"{night}.txt").write_text(text)
        coarsen.build(path, max_words=4, **options)
    vocabulary = vocabulary_of(tmp_path / "data")
    assert vocabulary["token"][4:] == ["a", "b", "e", "c"]
    assert vocabulary["count"] == [0, 5, 3, 3, 3, 1, 3, 2]


def test_old_parts_are_written_again_when_the_ids_need_more_bytes(tmp_path):
    options = {"output": tmp_path / "data", "append": True, "workers": 1, "split": "100/0/0"}
    many = " ".join(f"w{number}" for number in range(1 << 16))
    for night, text in enumerate(["hello there", many]):
        (path := tmp_path / f"{night}.txt").write_text(text)
        coarsen.build(path, max_words=0, tokenizer="none", scheme="noun", **options)
    dataset = coarsen.Dataset(tmp_path / "data")
    assert dataset.decode(dataset[0]["words"])[:2] == ["hello", "there"]
    assert dataset.decode(dataset[1]["words"])[:-2] == many.split()


def test_another_built_in_lexicon_has_the_old_dialogues_annotated_anew(days, grown):
    before, ids = by_id(grown.folder), vocabulary_of(grown.folder)["token"]
    manifest = manifest_of(grown.folder)
    (grown.folder / "manifest.json").write_text(json.dumps(manifest | {"lexicon": "0" * 64}))
    built = grown(days(1))
    assert "Annotated the 20 old dialogues anew" in built.summary()
    assert built.manifest.lexicon == manifest["lexicon"]
    assert by_id(grown.folder)[: len(before)] == before
    assert vocabulary_of(grown.folder)["token"][: len(ids)] == ids
    assert_counts_are_of_train(grown.folder)


def test_the_users_lexicon_must_be_given_again(days, tmp_path):
    options = {"output": tmp_path / "own", "workers": 1, "append": True}
    coarsen.build(days(0), lexicon=Path(__file__).parents[2] / "released/lexicon-1", **options)
    with pytest.raises(coarsen.CoarsenError, match="your own lexicon"):
        coarsen.build(days(1), **options)


def test_a_data_set_without_its_history_opens_but_takes_no_append(days, grown):
    shutil.rmtree(grown.folder / "history")
    coarsen.verify(grown.folder)
    with pytest.raises(coarsen.CoarsenError, match="lacks its folder history"):
        grown(days(1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokenizer": "none"}, "--tokenizer changed from chat to none"),
        ({"seed": 0}, "--seed changed from 3 to 0"),
        ({"scheme": "noun"}, "the schemes changed"),
        ({"force": True}, "Choose one"),
    ],
)
def test_another_setting_is_refused(days, grown, options, message):
    with pytest.raises(coarsen.CoarsenError, match=message):
        grown(days(1), **options)


def test_new_data_of_another_corpus_is_refused(grown, examples):
    with pytest.raises(coarsen.CoarsenError, match="twitter"):
        grown(examples / "twitter.txt")


def test_a_new_file_may_be_saved_in_its_own_way(days, grown):
    (days(0) / "latin.txt").write_bytes(b"caf\xe9 __eou__\n")
    grown(days(0) / "latin.txt", encoding="cp1252")
    assert by_id(grown.folder)[-1]["text"] == "café"
    assert manifest_of(grown.folder)["runs"][1]["reading"] == {"encoding": "cp1252"}


def test_a_users_scheme_must_be_named_again(days, examples, tmp_path):
    options = {"output": tmp_path / "own", "workers": 1, "append": True}
    scheme = f"{examples}/bottleneck_state.py:bottleneck"
    coarsen.build(days(0), scheme=scheme, **options)
    with pytest.raises(coarsen.CoarsenError, match="the schemes changed from bottleneck"):
        coarsen.build(days(1), **options)
    assert coarsen.build(days(1), scheme=scheme, **options).manifest.total().dialogues == 40


def test_borrowed_vocabularies_need_no_lender_again(days, grown, tmp_path):
    options = {"output": tmp_path / "borrower", "workers": 1}
    coarsen.build(days(0), vocab_from=grown.folder, **options)
    coarsen.build(days(1), append=True, **options)
    assert_decodes_to_its_rows(tmp_path / "borrower")


def test_a_copy_of_an_old_dialogue_is_found(days, tmp_path):
    folder, options = tmp_path / "distinct", {"workers": 1, "append": True}
    coarsen.build(days(0), output=folder, dedup="exact", **options)
    fourth = (days(0) / "day-0.txt").read_text("utf-8").splitlines()[3]
    (days(0) / "new.txt").write_text(f"something new __eou__\n{fourth}\n", "utf-8")
    assert coarsen.build(days(0), output=folder, **options).manifest.total().dialogues == 21
    with coarsen.connect(folder) as connection:
        dropped = connection.sql("SELECT source, record, duplicate_of FROM dropped").fetchall()
    assert dropped == [("new.txt", 2, 3)]
    coarsen.verify(folder)


def test_an_open_data_set_outlives_an_append(days, grown):
    dataset, nouns = coarsen.Dataset(grown.folder), vocabulary_of(grown.folder, "noun")["token"]
    grown(days(1))
    assert len(list(dataset)) == len(dataset) < len(coarsen.Dataset(grown.folder))
    for each in (dataset, pickle.loads(pickle.dumps(dataset))):
        assert list(each.vocabulary("noun")) == nouns


@pytest.mark.parametrize("ending", [".arrow", "publishing.json"])
def test_a_kill_leaves_the_old_data_set_whole_and_a_rerun_finishes(days, grown, ending):
    fingerprint = manifest_of(grown.folder)["fingerprint"]
    command = "build", days(1), "-o", grown.folder, "--append", "--workers", 1
    process = start_coarsen(*command, before=kill_at_rename(ending))
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    coarsen.verify(grown.folder, expect=fingerprint)
    assert grown(days(1)).manifest.total().dialogues == 40
    coarsen.verify(grown.folder)
    assert not (grown.folder / ".coarsen-work").exists()


def test_logs_of_one_name_are_told_apart_by_the_date_in_their_paths(examples, tmp_path):
    monday, tuesday = (path.read_bytes() for path in sorted((examples / "logs").rglob("*.txt")))

    def build(day, content, **options):
        (tmp_path / day).mkdir(exist_ok=True)
        (tmp_path / day / "#help.txt").write_bytes(content)
        return coarsen.build(tmp_path / day, output=tmp_path / "built", workers=1, **options)

    build("2024-03-05", monday)
    with pytest.raises(coarsen.CoarsenError, match="changed from 2024-03-05 to 2024-03-06"):
        build("2024-03-06", monday)
    assert len(build("2024-03-06", tuesday, append=True).manifest.inputs) == 2
