"""The main job must run from an installed copy, far from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import coarsen

ROOT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "--quiet"]
ALONE = ["--no-deps", "--no-build-isolation", "--no-index"]


def wheel(folder):
    subprocess.run([*PIP, "wheel", *ALONE, "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("coarsen_dialogue-*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git clone")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_the_main_job(source, tmp_path):
    pytest.importorskip("hatchling")
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", *ALONE, "--target", site, source(tmp_path)], check=True)

    def run(*arguments, **options):
        options |= {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
        return subprocess.check_output([sys.executable, *arguments], **options)

    assert run("-c", "from coarsen.core.paths import *; print(RESOURCES)").startswith(str(site))
    [notice] = site.glob("coarsen_dialogue-*/licenses/NOTICE")
    assert "CC BY-SA 4.0" in notice.read_text()
    command = site / "bin/coarsen", "extract", "--scheme", "activity-entity", "-"
    assert "install_activity firefox_entity" in run(*command, input="please install firefox\n")


def test_every_public_name_can_be_imported():
    assert all(getattr(coarsen, name) for name in coarsen.__all__)
    assert not hasattr(coarsen, "no_such_name")
