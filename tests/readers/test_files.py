import bz2
import gzip
import lzma
import os
import threading

import pyarrow
import pytest

from coarsen.core.corpora import TWITTER
from coarsen.core.errors import CoarsenError
from coarsen.core.settings import Settings
from coarsen.joining.planning import read_dialogues, read_tasks
from coarsen.readers.formats.registry import FORMATS, format_named
from coarsen.readers.inputs import Inputs
from tests.dialogues import unpack
from tests.readers.helpers import as_jsonl, as_twcs, read, refusal, texts

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pyarrow.compress(content, "zstd", asbytes=True),
}
MANY_LINES = "".join(f"line {number**3} __eou__\n" for number in range(20_000)).encode()
THREAD = as_twcs((1, "", "a", "hi"), (2, 1, "b", "yo"))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compression_in_files_and_pipes(write, pipe_in, suffix):
    joined = COMPRESSORS[suffix](b"a\n") + COMPRESSORS[suffix](b"b\n")
    assert texts(write(f"a.txt.{suffix}", joined)) == [["a"], ["b"]]
    assert texts(write("misnamed.txt", joined)) == [["a"], ["b"]]
    assert texts(pipe_in(joined)) == [["a"], ["b"]]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("kept", [12, 20_000, -2])
def test_a_truncated_file_stops_even_with_skip_bad(write, suffix, kept):
    path = write(f"a.txt.{suffix}", COMPRESSORS[suffix](MANY_LINES)[:kept])
    message = refusal(path, skip_bad=True)
    assert message.startswith((f"{path}, line ", f"{path}, at its start"))
    assert "truncated" in message


def test_standard_input_loses_nothing_to_the_first_look(pipe_in):
    assert texts(pipe_in(MANY_LINES)) == [[f"line {number**3}"] for number in range(20_000)]


def test_a_table_in_a_text_file_is_refused_with_its_format(write, pipe_in):
    for path in (write("a.txt", THREAD), pipe_in(THREAD.encode())):
        assert "--format twcs" in refusal(path)
    assert texts(pipe_in(THREAD.encode()), format="twcs") == [["hi", "yo"]]


def test_a_named_pipe_is_recognized_by_its_header(tmp_path):
    os.mkfifo(pipe := tmp_path / "63")
    threading.Thread(target=pipe.write_text, args=(THREAD,)).start()
    inputs = Inputs(pipe)
    assert (inputs.corpus, inputs.size, inputs.files[0].path) == (TWITTER, None, None)
    assert [(each.texts, each.source) for each in unpack(read_dialogues(inputs))] == [
        (["hi", "yo"], "pipe")
    ]


def test_paths_keep_their_order_and_matches_are_in_natural_order(write, tmp_path):
    names = ["2/1.txt", "2/02.txt", "2/10.txt", "2-b/1.txt", "10/1.txt", "B.txt", "a.txt"]
    for name in reversed(names):
        write(f"in/{name}", name)
    for given in ("in", "in/**/*.txt", "in/**", "in/*"):
        assert texts(tmp_path / given) == [[name] for name in names]
    assert texts([tmp_path / "in/a.txt", tmp_path / "in/B.txt"]) == [["a.txt"], ["B.txt"]]


def test_a_name_that_looks_like_a_glob_is_a_file(write):
    write("a1.txt", "other")
    assert texts(write("a[1].txt", "mine")) == [["mine"]]


def test_sources_are_as_short_as_keeps_them_distinct(write):
    paths = [write(f"{folder}/x/a.txt", "hi") for folder in ("one", "two")]
    assert [each.source for each in read(paths)[0]] == ["one/x/a.txt", "two/x/a.txt"]
    assert [each.source for each in read([paths[0], paths[0]])[0]] == ["a.txt", "a.txt"]


def test_a_folder_names_the_files_that_it_passes_over(write, tmp_path):
    write("in/1.tsv", "2005-05-25T11:26\tann\t\thi\n")
    strays = ["README.txt", "LICENSE", ".hidden.tsv", ".git/a.txt", "notes.txt", "a.png", "b.tgz"]
    for name in strays:
        write(f"in/{name}", "some words")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    dialogues, report = read(tmp_path / "in")
    assert [dialogue.texts for dialogue in dialogues] == [["hi"]]
    assert report.left_out == {"files that are not data": 8}
    assert all(name in "\n".join(report.lines()) for name in [*strays, "loop"])


def test_an_unknown_table_in_a_folder_is_a_bad_record(write, tmp_path):
    write("in/a.txt", "hi __eou__")
    write("in/toc.csv", "lines,words\n3,4\n")
    assert "toc.csv, line 1: its columns are of no known layout" in refusal(tmp_path / "in")
    assert texts(tmp_path / "in", skip_bad=True) == [["hi"]]


def test_plain_forms_take_the_corpus_of_the_others(write):
    chat = write("a.jsonl", as_jsonl({"messages": [{"role": "user", "content": "hello"}]}))
    tweets, ubuntu = write("b.csv", THREAD), write("c.txt", "hi __eou__")
    assert Inputs(chat).corpus.name == "chat"
    assert Inputs([chat, tweets]).corpus.name == "twitter"
    assert texts([tweets, chat]) == [["hello"], ["hi", "yo"]]
    assert f"{tweets} is twitter" in refusal([tweets, ubuntu])
    assert texts([tweets, ubuntu], corpus="ubuntu") == [["hi"], ["hi", "yo"]]


def test_the_tasks_add_up_to_the_size(write):
    inputs = Inputs([write("a.txt.gz", gzip.compress(MANY_LINES)), write("b.txt", MANY_LINES)])
    sizes = [task.size for task in read_tasks(inputs, 100_000)]
    assert sum(size > 0 for size in sizes) > 8
    assert sum(sizes) == inputs.size == sum(file.path.stat().st_size for file in inputs.files)


def test_inputs_that_are_not_there(tmp_path):
    assert refusal(tmp_path / "a\nb.txt") == f"{tmp_path}/a\\nb.txt does not exist. Check the path."
    assert "matches no file" in refusal(tmp_path / "*.txt")
    assert "holds no file" in refusal(tmp_path)
    assert "No input" in refusal([])
    assert "only once" in refusal(["-", "-"])
    assert "None is not a path" in refusal(None)


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
@pytest.mark.parametrize("content", ["", "\n \n"])
def test_no_dialogue_is_an_error(write, name, content):
    path = write(name, content)
    assert refusal(path).startswith(f"No dialogue in {path}: it holds no message")


def test_an_empty_file_among_others_is_reported(write):
    _, report = read([write("a.txt", ""), write("b.txt", "hi")])
    assert report.left_out == {"files with no dialogue": 1}


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *[(name, value) for name in ("format", "corpus", "chains") for value in ("x", [], 0)],
        *[("encoding", value) for value in ("klingon", "base64", "", None, 8, "a\0")],
        ("skip_bad", "no"),
    ],
)
def test_options_are_checked(option, value):
    with pytest.raises(CoarsenError) as caught:
        Inputs("-", Settings(**{option: value}))
    assert repr(value) in str(caught.value)


def test_every_format_has_a_reader():
    assert all(callable(format_named(name).read) for name in FORMATS)
