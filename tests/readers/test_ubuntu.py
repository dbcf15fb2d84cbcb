import gzip
import io
import tarfile
import zipfile

import pytest

from coarsen.joining.planning import read_dialogues
from coarsen.readers.inputs import Inputs
from tests.dialogues import unpack
from tests.readers.helpers import as_csv, read, refusal, text_form, texts

CONTEXT = "hi __eou__ anyone? __eou__ __eot__ "
KAGGLE_HEADER = ("folder", "dialogueID", "date", "from", "to", "text")
RAW_NAMES = ["10/1.tsv", "3/10.tsv", "3/2.tsv"]


def row(author, text):
    return f"2005-05-25T11:26:00.000Z\t{author}\t\t{text}\n"


def as_tar(names, top="dialogs/"):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for name in names:
            entry, text = tarfile.TarInfo(top + name), row("ann", name).encode()
            entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text))
    return content.getvalue()


def test_a_false_response_is_left_out_and_counted(write):
    rows = [("Context", "Utterance", "Label")]
    rows += [(CONTEXT, "yes __eou__", "1.0"), (CONTEXT, "cats __eou__", "0")]
    path = write("train.csv", as_csv(rows))
    assert text_form(path) == [CONTEXT + "yes __eou__ __eot__", CONTEXT.strip()]
    assert read(path)[1].left_out == {"responses with label 0": 1}


def test_distractors_are_never_used(write):
    rows = [("Distractor_0", "Context", "Ground Truth Utterance"), ("cats", CONTEXT, "a __eou__ b")]
    (dialogue,), _ = read(write("valid.csv", as_csv(rows)))
    assert dialogue[:5] == (["hi", "anyone?", "a", "b"], [0, 0, 1, 1], [0, 0, 1, 1], "valid.csv", 2)
    assert dialogue.gaps is None


def test_a_label_must_be_0_or_1(write):
    path = write("a.csv", "Context,Utterance,Label\na,b,0.5\n")
    assert "line 2: the label '0.5'" in refusal(path)


def test_a_header_of_both_shapes_is_ambiguous(write):
    path = write("a.csv", "Context,Utterance,Label,Ground Truth Utterance\na,b,1,c\n")
    assert "ambiguous" in refusal(path)


def test_kaggle_gathers_scattered_rows_by_folder_and_id(write):
    rows = [
        (3, "1.tsv", "", "ann", "", "a"),
        (4, "1.tsv", "", "cy", "", "other"),
        ("3.0", "1.tsv", "", "Ann", "", "null"),
        (3, "1.tsv", "", "bob", "", " "),
        (3, "1.tsv", "", "bob", "", "x __eou__ y"),
    ]
    (first, second), report = read(write("k.csv", as_csv([KAGGLE_HEADER, *rows])))
    assert first[:5] == (["a", "null", "x __eou__ y"], [0, 0, 1], [0, 0, 1], "k.csv", 2)
    assert (second.texts, second.record) == (["other"], 3)
    assert report.left_out == {"empty messages": 1}


def test_raw_rows_have_no_quoting(write):
    path = write("1.tsv", row("ann", '"open') + row("bob", "a\tb\rc") + row("bob", 'shut"'))
    assert read(path)[0][0][:3] == (['"open', "a\tb\rc", 'shut"'], [0, 1, 1], [0, 1, 1])


def test_a_short_raw_row_is_a_bad_record(write):
    path = write("1.tsv", "torn\n" + row("ann", "hi"))
    assert "line 1: the row has 1 of the 4" in refusal(path)
    assert texts(path, skip_bad=True) == [["hi"]]


@pytest.mark.parametrize("top", ["dialogs/", "./dialogs/", "./", "/"])
def test_an_archive_gives_what_its_folder_gives(write, pipe_in, tmp_path, top):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr("__MACOSX/dialogs/._1.tsv", "junk")
        for name in RAW_NAMES:
            zipped.write(write(f"dialogs/{name}", row("ann", name)), top + name)
    expected, _ = read(tmp_path / "dialogs")
    assert [dialogue.source for dialogue in expected] == ["3/2.tsv", "3/10.tsv", "10/1.tsv"]
    packed = gzip.compress(as_tar([*RAW_NAMES, "README", "3/._2.tsv"], top))
    for path in (write("a.tgz", packed), pipe_in(packed), tmp_path / "a.zip"):
        assert read(path)[0] == expected


def test_an_archive_is_one_file_with_the_format_of_its_members(write):
    inputs = Inputs(path := write("a.tar", as_tar(RAW_NAMES)))
    assert [(file.path, file.format) for file in inputs.files] == [(path, "ubuntu-raw")]
    assert len(unpack(read_dialogues(inputs))) == 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda tar: tar[:520],
        lambda tar: tar[:1024],
        lambda tar: tar[:1100],
        lambda tar: tar[:1024] + b"junk" + tar[1028:],
        lambda tar: gzip.compress(tar)[:-3],
    ],
)
def test_a_damaged_archive_is_never_taken_for_a_short_one(write, damage):
    path = write("a.tar", damage(as_tar(RAW_NAMES)))
    message = refusal(path, skip_bad=True)
    assert message.startswith(f"{path}, at or after dialogs/")
    assert "truncated or damaged" in message
