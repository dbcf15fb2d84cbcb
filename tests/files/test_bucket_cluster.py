"""A cluster whose workers share nothing with the driver or each other but a bucket."""

from contextlib import ExitStack

import pytest

import coarsen
from coarsen.core.errors import CoarsenError
from tests.files.helpers import FEW_FILES, contents, dialogues, objects, put
from tests.pipeline.building.dask_cluster import Cluster


@pytest.fixture(scope="module")
def cluster(s3_server, tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


def test_a_build_and_an_append_give_the_bytes_of_local_ones(
    s3, cluster, examples, tmp_path, cache, monkeypatch
):
    monkeypatch.setattr("coarsen.pipeline.building.steps.TASK_CHARACTERS", 8000)
    cluster.hide(tmp_path, cache, examples)
    put(f"{s3.url}/ubuntu.txt", (examples / "ubuntu.txt").read_bytes())
    (day := tmp_path / "day.txt").write_text(dialogues(1, 2, 2))
    options = {"dedup": "exact", "append": True, "scheme": ["noun"], "split": "80/0/20"}
    for remote, local in [(f"{s3.url}/ubuntu.txt", examples / "ubuntu.txt"), (day, day)]:
        shared = coarsen.build(remote, output=f"{s3.url}/out", client=cluster.client, **options)
        alone = coarsen.build(local, output=tmp_path / "out", workers=1, **options)
        assert shared.manifest.fingerprint == alone.manifest.fingerprint
    assert objects(f"{s3.url}/out") == contents(tmp_path / "out")
    assert not list(cluster.folder.glob("*/coarsen-*"))


def test_a_stopped_build_resumes_from_the_pieces_in_the_bucket(s3, cluster, tmp_path, monkeypatch):
    put(f"{s3.url}/a.txt", dialogues(1, 2))
    options = {"output": f"{s3.url}/out", "client": cluster.client, **FEW_FILES}
    s3.refused = "PUT .*part-00000.parquet"
    with pytest.raises(CoarsenError, match="access is refused"):
        coarsen.build(f"{s3.url}/a.txt", **options)
    s3.refused = r"PUT .*\.arrow"
    monkeypatch.setenv("COARSEN_CACHE", str(tmp_path / "another driver"))
    built = coarsen.build(f"{s3.url}/a.txt", **options)
    assert coarsen.verify(f"{s3.url}/out").manifest == built.manifest


def test_a_worker_that_cannot_see_the_output_is_refused(memory, cluster, examples):
    with pytest.raises(CoarsenError, match=f"cannot see {memory}"):
        coarsen.build(examples / "ubuntu.txt", output=memory, client=cluster.client)
