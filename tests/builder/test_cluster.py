"""Against a real `dask scheduler` and two `dask worker` processes, all on loopback."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from coarsen.builder import cluster as cluster_module
from coarsen.builder.build import build
from coarsen.core.errors import CoarsenError
from tests.builder.helpers import KILL_AT_RENAME, contents, vocabulary_of, wait_until

distributed = pytest.importorskip("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        details = folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", details)
        wait_until(lambda: details.exists() and details.read_text().endswith("}"))
        self.address = json.loads(details.read_text())["address"]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))
        self.workers = [self.start_worker() for _ in range(2)]
        self.client.wait_for_workers(2, timeout=120)

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def start_worker(self):
        options = ["--nthreads", "2", "--no-nanny", "--local-directory", self.folder]
        return self.start("worker", self.address, *options)

    def on_one_worker(self, statement):
        self.client.run(exec, statement, {}, workers=[min(self.client.nthreads())])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def build_on(cluster, examples, tmp_path, small_pieces):
    def build_on(**options):
        folder = tmp_path / "built"
        build(
            examples / "ubuntu.txt", output=folder, shard_size=500, client=cluster.client, **options
        )
        return folder

    return build_on


def test_a_scheduler_gives_the_bytes_of_a_local_build(
    run, cluster, arguments, reference, tmp_path, small_pieces, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # The workers are elsewhere, so the path must be made absolute.
    run(*arguments, "-o", "built", "--scheduler", cluster.address)
    assert contents(tmp_path / "built") == contents(reference)


def test_a_callers_client_stays_open_and_sees_an_edited_lexicon(build_on, cluster, tmp_path):
    (tmp_path / "lexicon").mkdir()
    for entity in ("wifi", "grub"):
        (tmp_path / "lexicon" / "entities.txt").write_text(entity)
        folder = build_on(lexicon=tmp_path / "lexicon", split="100/0/0", force=True)
        assert f"{entity}_entity" in vocabulary_of(folder, "activity_entity")["token"]
    assert cluster.client.status == "running"


def test_a_worker_of_another_version_is_refused(build_on, cluster, tmp_path):
    cluster.on_one_worker("import coarsen.builder.tools as t; t.__version__ += '.other'")
    try:
        with pytest.raises(CoarsenError, match=r"tcp://127.*refused.*version of coarsen.*other"):
            build_on()
    finally:
        cluster.on_one_worker(
            "import coarsen.builder.tools as t; t.__version__ = t.__version__[:-6]"
        )
    assert not (tmp_path / "built").exists()


@pytest.mark.parametrize("joins_late", [False, True])
def test_a_worker_with_another_lexicon_is_refused(
    build_on, cluster, tmp_path, monkeypatch, joins_late
):
    """The workers read the lexicon after it has changed under the driver."""
    entities, check = tmp_path / "lexicon" / "entities.txt", cluster_module._check_workers
    entities.parent.mkdir()
    entities.write_text("wifi")

    def edit_and_check(client, job):
        entities.write_text("grub")
        if not joins_late:
            check(client, job)

    monkeypatch.setattr(cluster_module, "_check_workers", edit_and_check)
    with pytest.raises(CoarsenError, match=r"refused.*the lexicon changed"):
        build_on(lexicon=entities.parent)
    assert not (tmp_path / "built" / "manifest.json").exists()


def test_a_worker_killed_midway_changes_no_byte(build_on, cluster, reference):
    cluster.on_one_worker(KILL_AT_RENAME.format(ending=".npy"))
    assert contents(build_on()) == contents(reference)
    assert {worker.poll() for worker in cluster.workers} == {None, -9}
    cluster.workers.append(cluster.start_worker())
    cluster.client.wait_for_workers(2, timeout=120)


@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_scheduler_is_a_clear_error(run, arguments, tmp_path, monkeypatch, listens):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = run(*arguments, "-o", tmp_path / "built", "--scheduler", address, exit_code=1)
    [message] = result.stderr.splitlines()
    assert f"scheduler at {address} cannot be reached" in message
    assert not (tmp_path / "built").exists()
