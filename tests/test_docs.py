"""The manual's commands run, its links lead somewhere, and it misses no command or option."""

import inspect
import os
import re
import shutil
import subprocess
import sys
from itertools import zip_longest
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
NEEDED_BY = {"examples.trainers": "torch", "coarsen pack": "transformers", "finetune": "accelerate"}
CUT = "END-OF-BLOCK"


def runnable_blocks(page):
    """Each block's language and code, and the `text` block straight after it, if there is one."""
    text = page.read_text("utf-8")
    blocks = list(BLOCK.finditer(text))
    return [
        (block[2], block[3], after[3] if shows_output(text, block, after) else None)
        for block, after in zip_longest(blocks, blocks[1:])
        if block[2] in ("sh", "python") and not block[1]
    ]


def shows_output(text, block, after):
    return after and after[2] == "text" and not text[block.end() : after.start()].strip()


def matches(shown, printed):
    """Line by line, where `...` stands for anything."""
    shown, printed = (re.sub(r" +$", "", each, flags=re.M).strip("\n") for each in (shown, printed))
    return re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL)


def is_in_manual(flag):
    return re.search(rf"(?<![\w-]){flag}(?![\w-])", MANUAL)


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
    blocks.sort(key=lambda block: block[0] == "python")
    shell = "".join(f"{code}echo {CUT}\n" for kind, code, _ in blocks if kind == "sh")
    python = "".join(f"{code}print('{CUT}')\n" for kind, code, _ in blocks if kind == "python")
    for extra in EXTRAS:
        if re.search(rf"(import|from) (coarsen\.)?{extra}\b", python):
            pytest.importorskip(extra)
    for sign, extra in NEEDED_BY.items():
        if sign in shell + python:
            pytest.importorskip(extra)
    # Only a page that packs may download, and then only its model.
    offline = {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    hub = {} if "coarsen pack" in shell else offline
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text(python, "utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", f"{shell}\npython -u page.py"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path} | hub,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert result.returncode == 0, result.stdout
    for (_, code, shown), printed in zip(blocks, result.stdout.split(CUT), strict=False):
        assert shown is None or matches(shown, printed), f"{code}\nprinted:\n{printed}"


def test_the_checks_of_the_manual_can_fail():
    assert matches("a\n...\nd 1...\n", "a \nb\nc\nd 12\n")
    assert not matches("a\nb\n", "a\nc\n")
    assert is_in_manual("--tokenizer") and not is_in_manual("--token")


@pytest.mark.parametrize(("name", "command"), list(commands()))
def test_a_command_has_an_example_and_its_options_are_in_the_manual(name, command):
    assert name in command.help
    assert name in MANUAL
    options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
    assert [o.name for o in options if not any(map(is_in_manual, o.opts))] == []


def test_every_public_name_is_in_the_manual():
    assert [name for name in coarsen.__all__ if not is_in_manual(f"coarsen.{name}")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")


@pytest.mark.parametrize("name", [name for name in coarsen.__all__ if name != "__version__"])
def test_a_public_docstring_tells_of_every_parameter(name):
    public = getattr(coarsen, name)
    functions = [public]
    if inspect.isclass(public):
        members = inspect.getmembers(public, inspect.isfunction)
        functions += [method for member, method in members if not member.startswith("_")]
    for function in [] if public is coarsen.CoarsenError else functions:
        told = inspect.getdoc(function) or ""
        parameters = set(inspect.signature(function).parameters) - {"self"}
        assert told, function
        assert [each for each in parameters if not re.search(rf"\b{each}:", told)] == [], function
