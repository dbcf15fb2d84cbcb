"""Against Python's own file server on the loopback address."""

import gzip
import shutil
from urllib.parse import quote

import pytest

import coarsen
from coarsen.core.report import Report
from coarsen.files.inputs import expand, files_in, named_file
from tests.files.helpers import contents, dialogues
from tests.files.servers import serving, web_server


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


def read(url):
    return named_file(url).open().read()


def test_the_proxy_of_the_environment_is_used_unless_the_host_is_exempt(web, tmp_path, monkeypatch):
    folder, address = web
    (folder / "a.txt").write_text("direct")
    (tmp_path / "a.txt").write_text("by proxy")
    with serving(web_server(tmp_path)) as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        assert read(f"{address}/a.txt") == b"by proxy"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert read(f"{address}/a.txt") == b"direct"


def test_a_busy_server_is_asked_again(web):
    folder, address = web
    (folder / "busy").mkdir()
    (folder / "busy/a.txt").write_text("hi")
    assert [file.open().read() for file in files_in(f"{address}/busy/", Report())] == [b"hi"]


@pytest.mark.parametrize(
    ("target", "asked"),
    [("/a%20b.txt?s=x%2Fy%7E%3a", "/a%20b.txt?s=x%2Fy%7E%3a"), ("/a b.txt", "/a%20b.txt")],
)
def test_a_signed_query_keeps_its_spelling_even_in_a_redirect(web, target, asked):
    (web[0] / "a b.txt").write_text("hi")
    with serving(server := web_server(web[0])) as address:
        for url in (address + target, f"{address}/moved?to={quote(target)}"):
            assert read(url) == b"hi"
    assert {path for path in server.requests if "moved" not in path} == {asked}


def test_every_form_of_link_in_an_index_is_followed(web):
    folder, address = web
    names = ["Q&A.txt", "bare.txt", "full.txt", "it's.txt", "private.txt", "sub/é.txt", "top.txt"]
    (folder / "logs/sub").mkdir(parents=True)
    for name in [*names, "hidden.txt"]:
        (folder / "logs" / name).write_text(name)
    (folder / "logs/index.html").write_text(
        f"""<a href="Q&amp;A.txt"><A HREF=bare.txt><a class=x href = '{address}/logs/full.txt'>
        <a href="./it's.txt#end"><a href="private.txt?a=1&amp;token=2"><a href=sub/>
        <a href="/logs/top.txt"><a href="top.txt?to=preview"><a href="?C=N;O=D"><a href="../">
        <a href="/other/x.txt"><a href="mailto:a"><a name=x><!-- <a href="hidden.txt"> -->"""
    )
    files = files_in(f"{address}/logs", Report())
    assert {file.name: file.open().read().decode() for file in files} == {n: n for n in names}
    assert [read(url).decode() for url in expand(f"{address}/logs/*.txt")] == names[:5] + names[6:]


def test_a_folders_token_holds_for_its_glob(web):
    folder, address = web
    (folder / "private").mkdir()
    (folder / "private/a.txt").write_text("hi")
    assert list(map(read, expand(f"{address}/private/*.txt?token=1"))) == [b"hi"]
