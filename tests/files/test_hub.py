"""The real huggingface_hub, against a mock of the Hub on the loopback address."""

import random

import fsspec
import pytest

import coarsen
from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.files.inputs import expand, files_in, named_file
from coarsen.files.output import claimed, output_file
from tests.files.helpers import FEW_FILES, contents, dialogues
from tests.files.hub import REPOSITORY, Hub
from tests.files.servers import serving
from tests.files.test_publishing import KIND, NEW, OLD, append, read_files, with_manifest

URL = f"hf://{REPOSITORY}"


@pytest.fixture
def hub(monkeypatch):
    constants = pytest.importorskip("huggingface_hub.constants")
    with serving(server := Hub()) as endpoint:
        monkeypatch.setenv("HF_TOKEN", "hf_madeup")
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        downloads = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", downloads)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        # Older releases would keep the endpoint of the test before.
        fsspec.get_filesystem_class("hf").clear_instance_cache()
        yield server


@pytest.fixture
def old(hub):
    hub.files |= {f"out/{name}": content for name, content in with_manifest(OLD).items()}
    return f"{URL}/out"


def test_a_build_and_an_append_into_a_new_repository_are_one_commit_each(hub, tmp_path):
    for day in (1, 2):
        (source := tmp_path / f"{day}.txt").write_text(dialogues(day))
        for output in (URL, tmp_path / "out"):
            coarsen.build(source, output=output, append=True, workers=1, **FEW_FILES)
        assert hub.commits == day
    assert hub.files.pop(".gitattributes") and hub.files == contents(tmp_path / "out")
    assert coarsen.verify(URL, workers=1).manifest.total().dialogues == 2


@pytest.mark.parametrize("url", [URL, f"{URL}@main"])
def test_one_process_sees_new_and_changed_files(hub, url):
    for number in (1, 2):
        hub.push(f"logs/deep/{number}.txt", b"hi\n")
        hub.push("logs/0.txt", b"hi\n" * number)
        assert len(files_in(f"{url}/logs", Report())) == 1 + number
        assert len(expand(f"{url}/logs/*/*.txt")) == number
        with named_file(f"{url}/logs/0.txt").open() as stream:
            assert stream.read() == b"hi\n" * number


@pytest.mark.parametrize(("name", "readings"), [("a.txt", 2), ("a.gz", 1)])
def test_a_reading_fetches_each_byte_once_and_a_large_file_needs_none_for_its_hash(
    hub, tmp_path, name, readings
):
    hub.push(name, content := random.Random(0).randbytes(3_000_000))
    (tmp_path / name).write_bytes(content)
    file = named_file(f"{URL}/{name}")
    assert file.sha256() == named_file(str(tmp_path / name)).sha256()
    with file.open() as stream:
        assert b"".join(iter(lambda: stream.read(50_000), b"")) == content
    assert hub.sent == readings * len(content)
    assert file.stamp() == file.stamp()


def test_a_build_fetches_a_small_file_once(hub, tmp_path):
    hub.push("a.txt", content := dialogues(1, 2).encode())
    coarsen.build(f"{URL}/a.txt", output=tmp_path, workers=1, **FEW_FILES)
    assert hub.sent == len(content)


def test_files_are_replaced_and_deleted_on_top_of_an_unrelated_commit(hub, old):
    hub.before_commit = lambda: hub.push("notes.txt", b"mine")
    append(old)
    assert read_files(old) == NEW and "out/parts/gone" not in hub.files
    assert (hub.commits, hub.files["notes.txt"]) == (2, b"mine")


def test_a_writer_that_another_overtakes_changes_nothing(hub, old):
    hub.before_commit = lambda: hub.push("out/manifest.json", b"theirs")
    with pytest.raises(CoarsenError, match="Another run has written"):
        append(old)
    assert hub.commits == 1


def test_a_file_that_the_hub_ignores_is_named(hub, old):
    hub.ignored = "out/parts/added"
    with pytest.raises(CoarsenError, match=r"lacks parts/added.*\.gitignore"):
        append(old)


@pytest.mark.parametrize(
    ("url", "cause"), [(URL, "access is refused"), (f"{URL}s", "repository or branch does not")]
)
def test_a_repository_that_cannot_be_written_fails_before_the_work(hub, url, cause):
    hub.is_read_only = True
    with pytest.raises(CoarsenError, match=cause), claimed(url, KIND) as output:
        output.work_on("recipe")


def test_a_single_file_is_one_commit(hub):
    with output_file(f"{URL}/pages/report.html") as draft:
        draft.write_text("page")
    assert (hub.commits, hub.files["pages/report.html"]) == (1, b"page")
