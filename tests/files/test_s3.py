"""Against moto on the loopback address, with made-up keys."""

import gzip
import random
import subprocess
import sys

import pytest

import coarsen
from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.files.inputs import expand, files_in, named_file
from coarsen.pipeline.building import pieces
from coarsen.store.snapshot import open_data_set
from tests.files.helpers import FEW_FILES, contents, dialogues, objects, put, upload
from tests.files.servers import KEY, SECRET

PART = "parquet/train/part-00000.parquet"


def test_a_bucket_gets_the_bytes_of_a_local_build_and_the_manifest_last(
    run, s3, examples, local, cache
):
    put(f"{s3.url}/in/ubuntu.txt", (examples / "ubuntu.txt").read_bytes())
    run("build", f"{s3.url}/in", "-o", f"{s3.url}/out", "--workers", 2)
    written = [request for request in s3.requests if request.startswith("PUT")]
    assert written[-1].endswith("/out/manifest.json")
    assert objects(f"{s3.url}/out") == contents(local)
    assert not (cache / "work").exists()
    assert "is intact" in run("verify", f"{s3.url}/out", "--expect", local).stdout
    run("verify", local, "--expect", f"{s3.url}/out/manifest.json")


def test_an_up_to_date_bucket_is_neither_written_nor_downloaded(run, s3, examples, local):
    out = upload(local, f"{s3.url}/out")
    put(f"{out}/.coarsen-work/old/piece", "left by a stopped run")
    s3.refused = r"PUT|DELETE|POST|GET .*\.(npy|parquet)\?"
    assert "is up to date" in run("build", examples / "ubuntu.txt", "-o", out).stderr


def test_a_listing_of_over_a_thousand_objects_is_whole(s3):
    from moto.core import DEFAULT_ACCOUNT_ID
    from moto.s3.models import s3_backends

    names = [f"{number}.txt" for number in range(1050)]
    for name in ["", *names]:  # The first is a web console's mark for a folder.
        s3_backends[DEFAULT_ACCOUNT_ID]["aws"].put_object(s3.url[5:], f"logs/{name}", b"hi\n")
    assert sorted(file.name for file in files_in(f"{s3.url}/logs", Report())) == sorted(names)
    assert expand(f"{s3.url}/logs/*.txt") == [f"{s3.url}/logs/{name}" for name in names]


def test_a_folder_that_cannot_be_listed_fails_the_glob(s3):
    for name in ("a/1.txt", "b/2.txt"):
        put(f"{s3.url}/{name}", "hi\n")
    s3.refused = "prefix=b"
    with pytest.raises(CoarsenError, match="/b: access is refused"):
        expand(f"{s3.url}/*/*.txt")


def test_any_range_of_an_object_can_be_read(s3):
    content = random.Random(0).randbytes(1_000_000)
    put(f"{s3.url}/#a b+[1].bin", content)
    [url] = expand(f"{s3.url}/#a b+[1].bin")
    with named_file(url).open() as stream:
        for start, size in [(999_990, 99), (5, 10), (262_100, 400_000), (2_000_000, 1), (0, None)]:
            stream.seek(start)
            assert stream.read(size) == content[start:][:size]


def test_a_filter_reads_and_writes_a_bucket(run, s3):
    put(f"{s3.url}/in/a.txt.gz", gzip.compress(b"Hello, there\n"))
    put(f"{s3.url}/in/empty.txt", b"")
    run("tokenize", f"{s3.url}/in/", "-o", f"{s3.url}/out/tokens.txt", "--workers", 1)
    assert objects(f"{s3.url}/out") == {"tokens.txt": b"Hello , there __eou__\n"}


@pytest.mark.parametrize("skips", [[], ["--skip-bad"]])
def test_a_broken_download_is_no_shorter_input(run, s3, tmp_path, skips):
    put(f"{s3.url}/a.txt", dialogues(*range(50)))
    s3.cut = "GET .*a.txt"
    result = run("build", f"{s3.url}/a.txt", "-o", tmp_path / "out", *skips, exit_code=1)
    [message] = result.stderr.splitlines()
    assert "a.txt: the transfer failed" in message
    assert not (tmp_path / "out").exists()


def test_a_broken_download_leaves_nothing_in_the_cache(s3, small, cache):
    snapshot = open_data_set(upload(small, f"{s3.url}/out"))
    s3.cut = "GET .*parquet"
    with pytest.raises(CoarsenError, match="the transfer failed"):
        snapshot.path(PART)
    assert not any(contents(cache).values())
    s3.reset()
    assert snapshot.path(PART).read_bytes() == (small / PART).read_bytes()


def test_a_broken_upload_keeps_the_old_data_set_and_is_resumed(s3, small, tmp_path):
    out, options = upload(small, f"{s3.url}/out"), {"force": True, "workers": 1, **FEW_FILES}
    (source := tmp_path / "a.txt").write_text(dialogues(1))
    s3.refused = "PUT .*vocab/words"
    with pytest.raises(CoarsenError, match="access is refused"):
        coarsen.build(source, output=out, **options)
    coarsen.verify(out, expect=small)
    s3.refused = "PUT .*staged/arrays"
    for output in (out, tmp_path / "fresh"):
        coarsen.build(source, output=output, **options)
    assert objects(out) == contents(tmp_path / "fresh")


def test_a_broken_swap_shows_the_new_data_set_and_any_machine_finishes_it(
    s3, small, tmp_path, monkeypatch
):
    out, options = upload(small, f"{s3.url}/out"), {"workers": 1, **FEW_FILES}
    (source := tmp_path / "a.txt").write_text(dialogues(1))
    s3.refused = "PUT .*/out/vocab/words"
    with pytest.raises(CoarsenError, match="access is refused"):
        coarsen.build(source, output=out, force=True, **options)
    s3.reset()
    assert coarsen.Dataset(out).vocabulary() != coarsen.Dataset(small).vocabulary()
    monkeypatch.setenv("COARSEN_CACHE", str(tmp_path / "another machine"))
    assert coarsen.build(source, output=out, **options).was_up_to_date
    coarsen.build(source, output=tmp_path / "fresh", **options)
    assert objects(out) == contents(tmp_path / "fresh")


def test_an_append_downloads_no_old_part_and_keeps_the_bytes_of_a_local_one(s3, tmp_path):
    (tmp_path / "in").mkdir()
    options = {"append": True, "dedup": "exact", "workers": 1, **FEW_FILES}
    for day, text in enumerate([dialogues(1, 2), dialogues(2, 3)]):
        put(f"{s3.url}/in/{day}.txt", text)
        (tmp_path / "in" / f"{day}.txt").write_text(text)
        for top in (s3.url, tmp_path):
            coarsen.build(f"{top}/in", output=f"{top}/out", **options)
        s3.refused = r"(PUT|GET|DELETE) .*train/part-00000(\.parquet|/words)"
    s3.reset()
    assert objects(f"{s3.url}/out") == contents(tmp_path / "out")
    put(f"{s3.url}/in/0.txt", dialogues(1, 9))
    grown = coarsen.build(f"{s3.url}/in", output=f"{s3.url}/out", **options)
    assert grown.manifest.total().dialogues == 4


def test_an_object_that_changes_while_it_is_read_fails_the_build(s3, monkeypatch):
    put(f"{s3.url}/a.txt", dialogues(1))
    annotate = pieces.annotate
    monkeypatch.setattr(
        pieces, "annotate", lambda *given: put(f"{s3.url}/a.txt", dialogues(2)) or annotate(*given)
    )
    with pytest.raises(CoarsenError, match="changed while it was read"):
        coarsen.build(f"{s3.url}/a.txt", output=f"{s3.url}/out", workers=1)
    assert list(objects(s3.url)) == ["a.txt"]


def test_ranks_that_start_at_once_download_a_file_once(s3, small):
    out = upload(small, f"{s3.url}/out")
    program = (
        "import sys; from coarsen.store.snapshot import open_data_set\n"
        f"snapshot = open_data_set({out!r}); print(flush=True); input()\n"
        f"sys.stdout.buffer.write(snapshot.path({PART!r}).read_bytes())"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    ranks = [subprocess.Popen([sys.executable, "-c", program], **pipes) for _ in range(2)]
    assert [rank.stdout.readline() for rank in ranks] == [b"\n", b"\n"]
    for rank in ranks:
        rank.stdin.write(b"\n")
    assert [rank.communicate()[0] for rank in ranks] == 2 * [(small / PART).read_bytes()]
    assert sum(r.startswith("GET") and r.endswith(PART) for r in s3.requests) == 1


@pytest.mark.parametrize(
    ("output", "refused", "cause"),
    [
        ("{url}/out", ".", "access is refused"),
        ("{url}/out", "PUT", "access is refused"),
        ("s3://no-such-bucket/out", None, "its bucket does not exist"),
        (f"s3://{KEY}:{SECRET}@bucket/out", None, "s3://bucket/out was given with a user"),
    ],
)
def test_a_bucket_that_cannot_be_written_fails_before_the_work(
    run, s3, examples, monkeypatch, output, refused, cause
):
    monkeypatch.setattr(pieces, "annotate", None)
    s3.refused = refused
    arguments = ["-o", output.format(url=s3.url), "--workers", 1]
    [message] = run("build", examples / "ubuntu.txt", *arguments, exit_code=1).stderr.splitlines()
    assert cause in message and KEY not in message and SECRET not in message
