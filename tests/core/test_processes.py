"""What only a real process shows: pipes, terminals, locales and imports."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

COARSEN = [sys.executable, "-m", "coarsen"]


def test_a_closed_pipe_ends_the_run_quietly(examples, tmp_path):
    path = tmp_path / "long.txt"
    path.write_bytes((examples / "ubuntu.txt").read_bytes() * 200)
    command = [*COARSEN, "tokenize", path, "--workers", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"how do I install firefox ?")
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == 0


def test_output_is_utf8_in_any_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    output = subprocess.check_output(
        [*COARSEN, "tokenize", "-"], input="café!".encode(), env=environment
    )
    assert output == "café ! __eou__\n".encode()


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "coarsen", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_extract_and_build_load_only_what_they_need(examples, tmp_path):
    heavy = {"duckdb", "jax", "pandas.core", "phonenumbers", "py3langid", "sacremoses", "simplemma"}
    heavy |= {"spacy", "torch", "coarsen.cleaning.masking.masker"}
    assert imported_by("--help") & {"click", "numpy", "pyarrow.lib", *heavy} == {"click"}
    for command in (("extract", "--scheme", "activity-entity"), ("build", "-o", tmp_path / "data")):
        assert imported_by(*command, examples / "ubuntu.txt") & {"regex", *heavy} == {"regex"}


def test_a_users_code_can_still_pass_between_arrow_and_pandas():
    pytest.importorskip("pandas")
    code = """from coarsen.core.processes import tune_process; tune_process()
import pandas, pyarrow
print(pyarrow.Table.from_pandas(pandas.DataFrame({"a": [1, 2]})).to_pandas().a.sum())"""
    assert subprocess.check_output([sys.executable, "-c", code]) == b"3\n"
