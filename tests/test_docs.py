"""The manual's examples run, its links lead somewhere, and it misses no option, format or name."""

import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from io import StringIO
from itertools import zip_longest
from pathlib import Path

import pytest
from click.testing import CliRunner

import coarsen
from coarsen.cli import main
from coarsen.readers.formats.registry import FORMATS
from docs import write_options

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
LINKING = [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", ROOT / "examples/README.md"]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEEDED_BY = {
    "coarsen pack": "transformers",
    "coarsen.Packed": "transformers",
    "from transformers": "transformers",
    "finetune.py": "accelerate",
    "coarsen.torch": "torch",
    "coarsen.jax": "jax",
}

# A new interpreter would spend most of its time on imports and on loading the models. So the shell
# hands each `coarsen` and `python` back to this process, and waits for its output and status.
HANDING_BACK = """
hand_back() {
  cat > .stdin
  printf '%s\\0' "$@" > .arguments
  echo >&$REQUESTS
  read -r status <&$REPLIES
  cat .stderr >&2
  cat .stdout
  return $status
}
coarsen() { hand_back coarsen "$@"; }
python() { hand_back python "$@"; }
"""


def run_shell(code):
    """Run a block in bash, and return what it prints. Fails if a command does."""
    (requests, their_requests), (their_replies, replies) = os.pipe(), os.pipe()
    log = Path(".printed")
    with os.fdopen(requests) as asked, os.fdopen(replies, "w") as answers, log.open("wb") as out:
        shell = subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", HANDING_BACK + code],
            env=os.environ | {"REQUESTS": str(their_requests), "REPLIES": str(their_replies)},
            pass_fds=(their_requests, their_replies),
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=out,
        )
        os.close(their_requests)
        os.close(their_replies)
        for _ in asked:
            arguments = Path(".arguments").read_text("utf-8").split("\0")[:-1]
            print(run_command(*arguments), file=answers, flush=True)
    status, printed = shell.wait(), log.read_text("utf-8")
    assert status == 0, f"{code}\nprinted:\n{printed}"
    return printed


def run_command(program, *arguments):
    """Run what the shell handed back, leave its output in files, and return its status."""
    status, stdout, stderr = 0, b"", b""
    if program == "python":
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", list(arguments))
            runpy.run_path(arguments[0], run_name="__main__")
    else:
        stdin = Path(".stdin").read_bytes()
        result = CliRunner().invoke(main, arguments, stdin, catch_exceptions=False)
        status, stdout, stderr = result.exit_code, result.stdout_bytes, result.stderr_bytes
    Path(".stdout").write_bytes(stdout)
    Path(".stderr").write_bytes(stderr)
    return status


def run_python(code, names):
    with redirect_stdout(StringIO()) as printed:
        exec(code, names)
    return printed.getvalue()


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


def is_in_manual(name):
    return re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", MANUAL)


def prose_of(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def leads_somewhere(link, page):
    """Whether the file is there, and has a heading to which GitHub gives the link's anchor."""
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", list(filter(runnable_blocks, PAGES)), ids=lambda page: page.name)
def test_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    """A block that needs a missing extra is passed over, and the page then counts as skipped."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    # With one usable core, no command starts workers.
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)
    names, missing = {}, set()
    for language, code, shown in runnable_blocks(page):
        needed = {extra for sign, extra in NEEDED_BY.items() if sign in code}
        if absent := {extra for extra in needed if not find_spec(extra)}:
            missing |= absent
            continue
        printed = run_shell(code) if language == "sh" else run_python(code, names)
        assert shown is None or matches(shown, printed), f"{code}\nprinted:\n{printed}"
    if missing:
        pytest.skip(f"some blocks need {', '.join(sorted(missing))}")


def test_the_checks_of_the_manual_can_fail(tmp_path, monkeypatch):
    assert matches("a\n...\nd 1...\n", "a \nb\nc\nd 12\n")
    assert not matches("a\nb\n", "a\nc\n")
    assert is_in_manual("--tokenizer") and not is_in_manual("--token")
    assert leads_somewhere("docs/read.md#reply-chains", README)
    assert not any(leads_somewhere(link, README) for link in ("none.md", "docs/read.md#no", "#no"))
    monkeypatch.chdir(tmp_path)
    assert run_shell("echo 'Hi, you' | coarsen tokenize - | tr a-z A-Z") == "HI , YOU __EOU__\n"
    with pytest.raises(AssertionError, match=r"Error: .*nothing"):
        run_shell("coarsen verify nothing\necho 'went on'")


def test_the_page_of_options_is_current():
    page = write_options.PAGE.read_text("utf-8")
    assert page == write_options.make_page(), "Run: python docs/write_options.py"


def test_every_command_has_an_example_in_its_help_and_in_the_manual():
    examples = "".join(block[3] for block in BLOCK.finditer(MANUAL))
    for name, command in write_options.list_commands():
        assert f"coarsen {name}" in command.help
        assert f"coarsen {name}" in examples


def test_every_public_name_and_format_is_in_the_manual():
    names = [*(f"coarsen.{name}" for name in coarsen.__all__), *(f"`{name}`" for name in FORMATS)]
    assert [name for name in names if not is_in_manual(name)] == []


@pytest.mark.parametrize("page", LINKING, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))
    assert [link for link in links if not leads_somewhere(link, page)] == []


def test_the_readme_lists_every_page():
    assert [p.name for p in PAGES[1:] if f"(docs/{p.name})" not in README.read_text("utf-8")] == []


def test_the_pages_that_the_source_names_are_there():
    folders = ("coarsen", "benchmarks", "training", "examples")
    sources = [ROOT / "NOTICE", *(p for folder in folders for p in (ROOT / folder).rglob("*.py"))]
    named = re.compile(r"(?:docs/[\w-]+|CONTRIBUTING|examples/README)\.md(?:#[\w-]+)?")
    links = {link for source in sources for link in named.findall(source.read_text("utf-8"))}
    assert links
    assert [link for link in links if not leads_somewhere(link, README)] == []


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
