"""From logs in a bucket to batches, with one recipe file and nothing on a local disk."""

import multiprocessing
import pickle

import numpy as np
import pytest

import coarsen
from tests.files.helpers import contents, objects, put, upload
from tests.packing.models import make_tokenizer

RECIPE = """
inputs = "{top}/logs"
output = "{top}/built"
split = "100/0/0"
scheme = ["noun"]
workers = 1

[pack]
model = "model"
context = 256
output = "{top}/packed"
"""


def test_a_recipe_builds_appends_and_packs_in_a_bucket(run, s3, examples, tmp_path):
    make_tokenizer().save_pretrained(tmp_path / "model")
    log = min(path for path in (examples / "logs").rglob("*") if path.is_file()).read_bytes()
    for top in (s3.url, tmp_path):
        (recipe := tmp_path / "coarsen.toml").write_text(RECIPE.format(top=top))
        for day in ("08", "09"):
            (tmp_path / "logs/2016/06" / day).mkdir(parents=True, exist_ok=True)
            put(f"{top}/logs/2016/06/{day}/#ubuntu.txt", log.replace(b" the ", f" {day} ".encode()))
            run("build", "--config", recipe, "--append")
        run("pack", "--config", recipe)
        assert "is up to date" in run("pack", "--config", recipe).stderr
    for name in ("built", "packed"):
        assert objects(f"{s3.url}/{name}") == contents(tmp_path / name)
    assert len(coarsen.verify(f"{s3.url}/built").manifest.runs) == 2
    coarsen.verify(f"{s3.url}/packed", expect=tmp_path / "packed")
    remote, local = (coarsen.Packed(f"{top}/packed") for top in (s3.url, tmp_path))
    assert np.array_equal(pickle.loads(pickle.dumps(remote))[0]["labels"], local[0]["labels"])


def test_commands_give_for_a_url_what_they_give_for_a_folder(run, memory, local):
    upload(local, memory)
    query = "SELECT split, count(*) FROM utterances GROUP BY ALL ORDER BY ALL"
    for command, *rest in (["sql", query], ["stats", "--json"], ["show", 3]):
        assert run(command, memory, *rest).stdout == run(command, local, *rest).stdout


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_loader_fetches_only_what_it_reads(s3, small):
    dataset = coarsen.Dataset(upload(small, f"{s3.url}/out"))
    s3.refused = "parquet/|noun"
    with multiprocessing.get_context("fork").Pool(1) as pool:
        batch = pool.apply_async(dataset.batch, ([0, 1],), {"streams": ["words"]}).get(120)
    assert np.array_equal(batch["words"], coarsen.Dataset(small).batch([0, 1])["words"])
