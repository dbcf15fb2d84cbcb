import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, which the repository cannot hold."""
    if not os.environ.get("COARSEN_DATA"):
        pytest.skip("needs real data: set COARSEN_DATA to its folder")
    return Path(os.environ["COARSEN_DATA"]).resolve()


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="session")
def run():
    """Run the command line in this process. Fails unless it ends with the expected exit code."""
    from click.testing import CliRunner

    from coarsen.cli import main

    def run(*arguments, stdin=None, exit_code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    return run


def pytest_make_parametrize_id(val, argname):
    """Packed bytes can hold a timestamp, and parallel workers must agree on a test's name."""
    return argname if isinstance(val, bytes) else None
