"""Against a real `dask scheduler` and two `dask worker` processes, all on loopback."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from coarsen.core.errors import CoarsenError
from coarsen.pipeline.building import cluster as cluster_module
from coarsen.pipeline.building.build import build
from tests.pipeline.building.dask_cluster import Cluster
from tests.pipeline.building.helpers import KILL_AT_RENAME, contents, rows_of, vocabulary_of

distributed = pytest.importorskip("distributed")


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


def test_a_users_scheme_travels_to_the_workers(build_on, cluster, examples, tmp_path):
    (tmp_path / "own").mkdir()
    scheme = tmp_path / "own" / "my.py"
    scheme.write_text("def first(utterance): return [(utterance.tokens[0].lower(), [0])]")
    cluster.hide(scheme.parent)
    options = {"scheme": [f"{scheme}:first"], "shard_size": 500, "workers": 1}
    build(examples / "ubuntu.txt", output=tmp_path / "local", **options)
    folder = build_on(scheme=options["scheme"])
    assert contents(folder) == contents(tmp_path / "local")
    assert all(row["first"] == [row["tokens"][0].lower()] for row in rows_of(folder))


def test_the_driver_reads_an_input_that_the_workers_cannot_see(
    cluster, examples, reference, tmp_path, small_pieces
):
    source = shutil.copy(examples / "ubuntu.txt", tmp_path)
    cluster.hide(source)
    build(source, output=tmp_path / "built", shard_size=500, client=cluster.client)
    assert contents(tmp_path / "built") == contents(reference)


def test_a_worker_that_cannot_see_the_output_is_refused(build_on, cluster, tmp_path):
    cluster.hide(tmp_path)
    with pytest.raises(CoarsenError, match=r"tcp://127.*cannot see .*built"):
        build_on()


def test_an_adaptive_cluster_with_no_worker_is_woken(examples, reference, tmp_path):
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        ThreadPoolExecutor(1) as thread,  # So that a hang fails the test.
        distributed.LocalCluster(0, 1, processes=False, **local) as adaptive,
        distributed.Client(adaptive, set_as_default=False) as client,
    ):
        adaptive.adapt(minimum=0, maximum=1, interval="100ms", wait_count=1000)
        options = {"output": tmp_path / "built", "shard_size": 500, "client": client}
        thread.submit(build, examples / "ubuntu.txt", **options).result(120)
    assert contents(tmp_path / "built") == contents(reference)


def test_a_worker_of_another_version_is_refused(build_on, cluster, tmp_path):
    cluster.on_one_worker("import coarsen.pipeline.building.job as t; t.__version__ += '.other'")
    try:
        with pytest.raises(CoarsenError, match=r"tcp://127.*refused.*version of coarsen.*other"):
            build_on()
    finally:
        cluster.on_one_worker(
            "import coarsen.pipeline.building.job as t; t.__version__ = t.__version__[:-6]"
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


def test_cleaned_logs_are_the_same_on_a_cluster(cluster, examples, tmp_path):
    options = {"drop": "bots", "mask": "all", "min_turns": 3, "dedup": "near"}
    build(examples / "logs", output=tmp_path / "local", workers=1, **options)
    build(examples / "logs", output=tmp_path / "built", client=cluster.client, **options)
    assert contents(tmp_path / "built") == contents(tmp_path / "local")
