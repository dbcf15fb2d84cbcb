import os
from itertools import count

import fsspec
import pytest

import coarsen
from tests.files.helpers import FEW_FILES
from tests.files.servers import S3, serving, web_server

_numbers = count()


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("COARSEN_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def local(examples, tmp_path_factory):
    """The Ubuntu examples, built on this machine. Tests must not change it."""
    folder = tmp_path_factory.mktemp("local") / "ubuntu"
    coarsen.build(examples / "ubuntu.txt", output=folder, workers=1)
    return folder


@pytest.fixture(scope="session")
def small(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small") / "ubuntu"
    coarsen.build(examples / "ubuntu.txt", output=folder, workers=1, **FEW_FILES)
    return folder


@pytest.fixture(scope="module")
def s3_server(tmp_path_factory):
    s3fs = pytest.importorskip("s3fs")
    pytest.importorskip("moto.server")
    s3 = S3()
    with serving(s3.server()) as endpoint, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in s3.environment(endpoint, tmp_path_factory.mktemp("aws")).items():
            patch.setenv(name, value)
        patch.delitem(fsspec.config.conf, "s3", raising=False)  # It could name another endpoint.
        patch.setattr(s3fs.S3FileSystem, "retries", 1)
        s3fs.S3FileSystem.clear_instance_cache()
        s3.files = s3fs.S3FileSystem(use_listings_cache=False)
        yield s3
        s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def s3(s3_server):
    """The server, with a new bucket at `s3.url`."""
    s3_server.reset()
    s3_server.url = f"s3://bucket-{next(_numbers)}"
    s3_server.files.mkdir(s3_server.url)
    return s3_server


@pytest.fixture
def memory():
    url = f"memory://test-{next(_numbers)}"
    fsspec.filesystem("memory").mkdir(url)
    yield url
    fsspec.filesystem("memory").rm(url, recursive=True)


@pytest.fixture
def web(tmp_path_factory, monkeypatch):
    """A folder, and the address that serves it."""
    pytest.importorskip("aiohttp")
    monkeypatch.setattr("coarsen.files.web.PAUSES", (0, 0))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("served")
    with serving(web_server(folder)) as address:
        yield folder, address
