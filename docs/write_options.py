"""Write docs/options.md from the commands themselves: python docs/write_options.py"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from coarsen.cli import main

PAGE = Path(__file__).with_name("options.md")
_OPENING = """\
# Options

<!-- Written by `python docs/write_options.py`. Change the settings or the commands instead. -->

`coarsen COMMAND --help` prints the same. An INPUT is a file, a folder, a glob, a URL, or `-` for
standard input. Data goes to standard output or `-o`, and messages go to standard error. A fault
gives a message and a nonzero exit status."""
_DEFAULT = re.compile(r"\s*\[default: (.*?)\]")
_FORMATS = re.compile(r" One of: .*")
_CODE = re.compile(r"(?<![\w`])(--drop bots|--[\w-]+|<\w+>|%s)")


def list_commands(group: click.Group = main) -> Iterator[tuple[str, click.Command]]:
    """Yield each command with its name, such as `lexicon mine`."""
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from ((f"{name} {inner}", each) for inner, each in list_commands(command))
        elif command:
            yield name, command


def describe(option: click.Option, command: click.Command) -> str:
    """Return an option's item in a list."""
    context = click.Context(command)
    flags, _ = option.get_help_record(context) or ("", "")
    text = _FORMATS.sub(" [Read dialogues](read.md) lists them.", option.help or "")
    text = _DEFAULT.sub(r" Default: \1.", text)
    if option.show_default:
        text += f" Default: {option.default}."
    text = _CODE.sub(r"`\1`", text).strip()
    return f"- `{re.sub(r'INTEGER( RANGE)?', 'N', flags)}`: {text}"


def make_page() -> str:
    """List each command's own options, and then once each group that several commands share."""
    own: dict[str, list[str]] = defaultdict(list)
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, command in list_commands():
        by_title = defaultdict(list)
        for option in command.params:
            if isinstance(option, click.Option):
                by_title[getattr(option, "title", "")].append(describe(option, command))
        own[name] = by_title.pop("", [])
        for title, items in by_title.items():
            groups[title, *items].append(name)
    shared = {group: names for group, names in groups.items() if len(names) > 1}
    for (_, *items), names in groups.items():
        if len(names) == 1:
            own[names[0]] += items

    sections = [_OPENING]
    for name, command in list_commands():
        arguments = command.collect_usage_pieces(click.Context(command))[1:]
        summary = (command.help or "").partition("\n")[0]
        titles = [title.lower() for (title, *_), names in shared.items() if name in names]
        links = ", ".join(f"[{title}](#{title}-options)" for title in titles)
        also = f" More options: {links}." if links else ""
        usage = " ".join(["coarsen", name, *arguments])
        sections += [f"## {name}", f"`{usage}`: {summary}{also}", "\n".join(own[name])]
    for title, *items in shared:
        sections += [f"## {title} options", "\n".join(items)]
    return "\n\n".join(filter(None, sections)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(make_page(), "utf-8")
