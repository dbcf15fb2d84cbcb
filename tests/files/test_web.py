"""Against Python's own file server on the loopback address."""

import gzip
import shutil

import pytest

import coarsen
from tests.files.helpers import dialogues
from tests.pipeline.building.helpers import contents


@pytest.mark.parametrize("given", ["logs", "logs/", "logs/*/*", "logs/**/*.txt*", "logs/1/c.txt"])
def test_files_folders_and_globs_give_the_bytes_of_a_disk(web, tmp_path, given):
    folder, address = web
    for number, name in enumerate(["1/#a b.txt", "1/c.txt", "2/c.txt", "2/d.txt.gz"]):
        (path := folder / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
        content = dialogues(number).encode()
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    for name, top in [("web", address), ("disk", folder)]:
        coarsen.build(f"{top}/{given}", output=tmp_path / name, workers=1)
    assert contents(tmp_path / "web") == contents(tmp_path / "disk")


@pytest.mark.parametrize("form", ["http://ann:secret@{}", "http://{}?token=secret"])
def test_credentials_are_used_and_never_kept(run, web, examples, local, tmp_path, form):
    folder, address = web
    shutil.copytree(local, folder / "private" / "built")
    shutil.copy(examples / "ubuntu.txt", folder / "private")
    source, built = (
        form.format(f"{address[7:]}/private/{name}") for name in ("ubuntu.txt", "built")
    )
    told = run("build", source, "-o", tmp_path / "out", "--workers", 1).output
    assert contents(tmp_path / "out") == contents(local)
    told += run("verify", built, "--expect", local).output
    told += run("verify", built, "--expect", "0" * 16, exit_code=1).output
    told += run("stats", built, "--html", tmp_path / "page.html").output
    told += run("sql", built, "SELECT nothing FROM utterances", exit_code=1).output
    told += run("show", built, 10**6, exit_code=1).output
    told += run("verify", source, exit_code=1).output
    told += repr(coarsen.Dataset(built)) + (tmp_path / "page.html").read_text()
    assert "secret" not in told


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cut.txt", "the transfer failed"),
        ("failing.txt", "the transfer failed (HTTP status 500)"),
        ("private.txt?wrong=secret", "private.txt: access is refused"),
        ("absent.txt?token=secret", "absent.txt does not exist"),
        ("page.html", "is a web page"),
        ("*.csv", "matches no file"),
    ],
)
def test_a_failure_is_named(run, web, name, cause):
    folder, address = web
    for served in ("cut.txt", "private.txt", "page.html"):
        (folder / served).write_text(dialogues(*range(9)))
    result = run("tokenize", f"{address}/{name}", "--skip-bad", "--workers", 1, exit_code=1)
    [message] = result.output.splitlines()
    assert cause in message and "secret" not in message


def test_two_files_that_only_a_query_tells_apart_are_refused(run, web):
    urls = [f"{web[1]}/download?id={number}" for number in (1, 2)]
    assert "but for their queries" in run("tokenize", *urls, exit_code=1).stderr


def test_more_files_than_a_client_keeps_connections_for(run, web):
    folder, address = web
    for number in range(110):
        (folder / f"{number}.txt").write_text(f"hi {number}\n")
    lines = run("tokenize", f"{address}/", "--workers", 1).stdout.splitlines()
    assert lines == [f"hi {number} __eou__" for number in range(110)]
