"""The manual's commands run, its links lead somewhere, and it misses no command or option."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

import coarsen
from coarsen.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXTRAS = ("torch", "jax", "datasets", "distributed")


def runnable_blocks(page):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    return [
        (kind, code) for skipped, kind, code in blocks if kind in ("sh", "python") and not skipped
    ]


def commands(group=main, path="coarsen"):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        else:
            yield pytest.param(f"{path} {name}", command, id=name)


@pytest.mark.parametrize("page", list(filter(runnable_blocks, PAGES)), ids=lambda page: page.name)
def test_a_page_runs_from_top_to_bottom(page, tmp_path):
    """Shell blocks run first, and then the Python blocks as one program."""
    blocks = runnable_blocks(page)
    shell, python = ("\n".join(c for k, c in blocks if k == kind) for kind in ("sh", "python"))
    for extra in EXTRAS:
        if re.search(rf"(import|from) (coarsen\.)?{extra}\b", python):
            pytest.importorskip(extra)
    if "examples.trainers" in shell + python:
        pytest.importorskip("torch")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text(python, "utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", f"{shell}\npython page.py"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(("name", "command"), list(commands()))
def test_a_command_has_an_example_and_its_options_are_in_the_manual(name, command):
    assert name in command.help
    assert name in MANUAL
    options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
    assert [o.name for o in options if not any(flag in MANUAL for flag in o.opts)] == []


def test_every_public_name_is_in_the_manual():
    assert [name for name in coarsen.__all__ if f"coarsen.{name}" not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")
