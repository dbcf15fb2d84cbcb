"""URLs on fsspec's memory file system, which needs no extra."""

import json
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import coarsen
from coarsen.core.errors import CoarsenError
from coarsen.files.inputs import expand
from coarsen.files.urls import public
from coarsen.pipeline.building import pieces
from coarsen.store.snapshot import open_data_set
from tests.files.helpers import contents, dialogues, objects, put, upload

PART = "parquet/train/part-00000.parquet"


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://ann:p@ss@host:8000/a@b.txt?token=x#y", "https://host:8000/a@b.txt"),
        ("https://token@host/a.txt", "https://host/a.txt"),
        ("http://host:8000/a@b.txt", "http://host:8000/a@b.txt"),
        ("s3://KEY:se/cr+et@bucket/a.txt", "s3://bucket/a.txt"),
        ("s3://KEY:12/3@bucket/a.txt", "s3://bucket/a.txt"),
        ("s3://bucket/a.txt?X-Amz-Signature=a/b", "s3://bucket/a.txt"),
        ("s3://bucket/201?/#ubuntu.txt", "s3://bucket/201?/#ubuntu.txt"),
        ("hf://datasets/ann/chat@main/a.txt", "hf://datasets/ann/chat@main/a.txt"),
        ("logs/a:b@c.txt?d=e", "logs/a:b@c.txt?d=e"),
    ],
)
def test_a_message_shows_no_credentials(url, expected):
    assert public(url) == expected


@pytest.mark.parametrize(
    "pattern", ["*", "*.txt", "?/*.txt", "**", "**/*.txt", "a/**/[12].txt", "*/", "*/.*"]
)
def test_a_glob_matches_as_on_a_disk(memory, tmp_path, pattern):
    for name in ("10.txt", "9.txt", "x.csv", ".h.txt", "a/1.txt", "a/.h", "a/b/2.txt", ".g/3.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).touch()
    upload(tmp_path, memory)

    def matches(top):
        return [match.removeprefix(top).strip("/") for match in expand(f"{top}/{pattern}")]

    assert matches(memory) == matches(str(tmp_path))


def test_a_build_inside_its_input_is_that_of_a_disk_and_then_up_to_date(memory, examples, local):
    put(f"{memory}/ubuntu.txt", (examples / "ubuntu.txt").read_bytes())
    assert coarsen.build(memory, output=f"{memory}/out", workers=1).output == f"{memory}/out"
    assert objects(f"{memory}/out") == contents(local)
    for inputs in (memory, f"{memory}/*"):
        assert coarsen.build(inputs, output=f"{memory}/out", workers=1).was_up_to_date


def test_other_buckets_take_the_same_way(memory, examples, local, monkeypatch):
    scheme = "gs"

    class StandIn(MemoryFileSystem):
        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.removeprefix(f"{scheme}://"))

    monkeypatch.setitem(import_module("fsspec.registry")._registry, scheme, StandIn)
    url = memory.replace("memory", scheme)
    put(f"{memory}/in/ubuntu.txt", (examples / "ubuntu.txt").read_bytes())
    coarsen.build(f"{url}/in/*.txt", output=f"{url}/out", workers=1)
    assert objects(f"{memory}/out") == contents(local)
    assert len(coarsen.Dataset(f"{url}/out")) == len(coarsen.Dataset(local))


def test_force_leaves_no_old_part_and_mends_a_damaged_one(memory, local, examples, tmp_path):
    options = {"output": upload(local, memory), "workers": 1}
    put(f"{memory}/{PART}", (local / PART).read_bytes()[::-1])
    assert not coarsen.build(examples / "ubuntu.txt", force=True, **options).was_up_to_date
    assert objects(memory) == contents(local)
    (source := tmp_path / "a.txt").write_text(dialogues(1))
    with pytest.raises(CoarsenError, match="holds another data set"):
        coarsen.build(source, **options)
    put(f"{memory}/notes.txt", "mine")
    coarsen.build(source, force=True, **options)
    coarsen.build(source, output=tmp_path / "fresh", workers=1)
    assert objects(memory) == contents(tmp_path / "fresh") | {"notes.txt": b"mine"}


def test_other_objects_are_never_touched(memory, examples):
    put(f"{memory}/thesis.tex", "mine")
    for output, cause in [(memory, "holds other files"), (f"{memory}/thesis.tex", "is a file")]:
        with pytest.raises(CoarsenError, match=cause):
            coarsen.build(examples / "ubuntu.txt", output=output, force=True, workers=1)
    assert objects(memory) == {"thesis.tex": b"mine"}


def test_a_writer_on_another_machine_is_noticed(memory, local, tmp_path, monkeypatch):
    annotate = pieces.annotate
    monkeypatch.setattr(
        pieces, "annotate", lambda *given: upload(local, memory) and annotate(*given)
    )
    (source := tmp_path / "a.txt").write_text(dialogues(1))
    with pytest.raises(CoarsenError, match="Another build has written"):
        coarsen.build(source, output=memory, workers=1)
    coarsen.verify(memory, expect=local)


def test_work_that_another_machine_has_cleared_is_not_published(memory, tmp_path, monkeypatch):
    annotate, clear = pieces.annotate, partial(fsspec.filesystem("memory").rm, recursive=True)
    monkeypatch.setattr(
        pieces, "annotate", lambda *given: clear(f"{memory}/.coarsen-work") or annotate(*given)
    )
    (source := tmp_path / "a.txt").write_text(dialogues(1))
    with pytest.raises(CoarsenError, match="Another build has written"):
        coarsen.build(source, output=memory, workers=1)
    assert "manifest.json" not in objects(memory)


def test_ids_are_borrowed_from_a_url(memory, local, tmp_path):
    (source := tmp_path / "a.txt").write_text(dialogues(1))
    for name, lender in [("a", local), ("b", upload(local, memory))]:
        coarsen.build(source, output=tmp_path / name, vocab_from=lender, workers=1)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_an_export_goes_from_a_url_to_a_url(memory, local, tmp_path):
    coarsen.export(local, tmp_path / "chat", to="jsonl")
    source = upload(local, f"{memory}/built")
    coarsen.export(source, f"{memory}/chat", to="jsonl")
    assert objects(f"{memory}/chat") == contents(tmp_path / "chat")
    with pytest.raises(CoarsenError, match="Use --force"):
        coarsen.export(source, f"{memory}/chat", to="jsonl")
    with pytest.raises(CoarsenError, match="would spoil"):
        coarsen.export(source, f"{source}/parquet/chat", to="jsonl")


def test_a_file_is_fetched_on_first_use_and_again_if_its_copy_is_damaged(memory, local, cache):
    snapshot = open_data_set(upload(local, memory))
    assert not contents(cache)
    snapshot.path(PART).write_bytes((local / PART).read_bytes()[::-1])
    assert snapshot.path(PART).read_bytes() == (local / PART).read_bytes()
    fsspec.filesystem("memory").rm(f"{memory}/{PART}")
    assert open_data_set(memory).path(PART).read_bytes() == (local / PART).read_bytes()


def test_a_changed_object_is_refused_and_verify_looks_past_the_cache(memory, local, cache):
    coarsen.verify(upload(local, memory))
    put(f"{memory}/{PART}", (local / PART).read_bytes()[::-1])
    put(f"{memory}/parquet/test/part-9.parquet", "stray")
    with pytest.raises(CoarsenError, match=rf"{PART} has changed.*\n.*part-9.parquet is not in"):
        coarsen.verify(memory)
    open_data_set(memory).path(PART).unlink()
    with pytest.raises(CoarsenError, match=f"{memory}/{PART} cannot be read: it has changed"):
        open_data_set(memory).path(PART)


def test_a_reader_never_mixes_two_builds(memory, local, tmp_path):
    snapshot = open_data_set(upload(local, memory))
    (source := tmp_path / "a.txt").write_text(dialogues(1))
    coarsen.build(source, output=memory, force=True, workers=1)
    with pytest.raises(CoarsenError, match="was built again"):
        snapshot.path(PART)


def test_a_manifest_cannot_name_a_file_outside_the_cache(memory, local, cache):
    manifest = json.loads((local / "manifest.json").read_text())
    manifest["files"][PART] = "../../outside"
    put(f"{upload(local, memory)}/manifest.json", json.dumps(manifest))
    with pytest.raises(CoarsenError, match="cannot be read"):
        open_data_set(memory).path(PART)
    assert not list(cache.iterdir())


def test_a_cache_that_cannot_be_written_is_named(memory, local, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("COARSEN_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(CoarsenError, match="point COARSEN_CACHE at another folder"):
        open_data_set(upload(local, memory)).path(PART)


@pytest.mark.parametrize(
    ("scheme", "command"),
    [("s3", r"'\.\[remote\]'"), ("gs", "gcsfs"), ("hf", "huggingface_hub"), ("https", ".*aiohttp")],
)
def test_a_missing_back_end_gives_its_install_command(monkeypatch, scheme, command):
    def missing(protocol):
        raise ImportError(protocol)

    monkeypatch.setattr(fsspec, "get_filesystem_class", missing)
    for act in (expand, coarsen.verify):
        with pytest.raises(CoarsenError, match=f"pip install {command}"):
            act(f"{scheme}://127.0.0.1/name")


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("http://ann:secret@127.0.0.1/out", "http://127.0.0.1/out is a web address"),
        ("HTTPS://127.0.0.1/out?secret", "can only be read"),
        ("s4://bucket/out", "unknown kind"),
        (Path("s3://bucket/out"), "one slash"),
    ],
)
@pytest.mark.parametrize("command", ["build", "tokenize", "export", "stats"])
def test_a_url_never_becomes_a_local_folder(
    run, examples, local, tmp_path, monkeypatch, command, output, cause
):
    monkeypatch.chdir(tmp_path)
    arguments = {"export": [local, "--to", "text", "-o"], "stats": [local, "--html"]}
    given = arguments.get(command, [examples / "ubuntu.txt", "-o"])
    [message] = run(command, *given, output, exit_code=1).stderr.splitlines()
    assert cause in message and "secret" not in message
    assert not list(tmp_path.iterdir())


def test_a_file_url_is_a_path(examples, local, tmp_path):
    coarsen.build((examples / "ubuntu.txt").as_uri(), output=(tmp_path / "a b").as_uri(), workers=1)
    assert contents(tmp_path / "a b") == contents(local)


def test_a_librarys_words_reach_no_traceback(monkeypatch):
    def fail(*_):
        raise ValueError("bad header: " + "secret".upper())

    monkeypatch.setattr(type(fsspec.filesystem("memory")), "info", fail)
    with pytest.raises(CoarsenError, match=r"the transfer failed \(ValueError\)") as caught:
        expand("memory://a")
    assert "SECRET" not in "".join(traceback.format_exception(caught.value))
