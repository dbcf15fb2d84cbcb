import csv
from itertools import count

import pytest

import coarsen


@pytest.fixture
def write(tmp_path):
    """Save lines as a file, and give its path."""

    def write(lines, name="input.txt"):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def write_table(tmp_path):
    def write_table(header, rows):
        with (tmp_path / "table.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return tmp_path / "table.csv"

    return write_table


@pytest.fixture
def cleaned(write):
    """The lines that `tokenize` makes of these lines, with their words as they were."""
    return lambda lines, **options: list(
        coarsen.tokenize(write(lines), **{"tokenizer": "none", **options})
    )


@pytest.fixture
def build(tmp_path):
    """Build and verify, all into train unless told otherwise, and give the folder."""
    numbers = count()

    def build(inputs=None, **options):
        options = {"output": tmp_path / f"built-{next(numbers)}", "workers": 1, **options}
        coarsen.build(inputs, **({"split": "100/0/0"} if inputs else {}) | options)
        coarsen.verify(options["output"])
        return options["output"]

    return build
