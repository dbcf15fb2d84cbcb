"""Recognize a file's format from the first look at it, or tell the user what it seems to be."""

import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from coarsen.core.corpora import END_OF_TURN, END_OF_UTTERANCE, TWITTER, Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.terminal import quoted, shown
from coarsen.readers.containers import json_files
from coarsen.readers.containers.csv_files import Wanted, key_of, needing
from coarsen.readers.containers.json_files import Object
from coarsen.readers.fields import columns_of, list_of_messages
from coarsen.readers.formats import lines, log_lines, transcript
from coarsen.readers.formats.lines import corpus_of_file
from coarsen.readers.formats.registry import FORMATS, format_named
from coarsen.readers.head import UNREAD_KINDS, Head
from coarsen.readers.iterables import is_iterable
from coarsen.readers.layout import named_fields
from coarsen.readers.records import read_objects
from coarsen.readers.selection import DATA_SUFFIXES, JSON_SUFFIXES
from coarsen.readers.source import BadRecord, Container


class Finding(NamedTuple):
    format: str
    corpus: Corpus | None
    """The one that its format or its markers imply."""
    looks_like: str | None = None
    """For a text file that is not `lines`, what it seems to be instead, and what to do about it."""


def recognize(head: Head) -> Finding:
    """Return the file's format. Raise BadRecord for a table or a JSON file of no known layout."""
    if name := head.options.format:
        _check_container(head, name)
        return _found(head, name)
    if head.container is Container.BLANK:
        return Finding("lines", None)
    is_text = head.file.suffix == ".txt" or head.file.location == "-"
    if is_text and not head.container.is_binary and not head.options.field:
        return _recognize_text(head)
    if name := _first_that_fits(head):
        return _found(head, name)
    is_structured = head.container.is_binary or head.assignment or is_iterable(head.file)
    if not is_structured and (is_text or head.file.suffix not in DATA_SUFFIXES):
        return _as_lines(head, None)
    raise why_unknown(head)


def _recognize_text(head: Head) -> Finding:
    if lines.ends_with_marker(head.lines[0]) and "\t" not in head.lines[0]:
        return _found(head, "lines")._replace(looks_like=describe_marked_text(head))
    name = _first_that_fits(head)
    return _found(head, name) if name and format_named(name).is_text else _as_lines(head, name)


def _as_lines(head: Head, likely: str | None) -> Finding:
    looks_like = f"{likely}. Pass --format {likely}" if likely else describe_text(head)
    return _found(head, "lines")._replace(looks_like=looks_like)


def _first_that_fits(head: Head) -> str | None:
    for name in FORMATS:
        format = format_named(name)
        is_steered = bool(format.layout or format.is_text or not head.options.field)
        if is_steered and head.container in format.containers and format.recognizes(head):
            return name
    return None


def _found(head: Head, name: str) -> Finding:
    corpus = lines.corpus_of_file(head.lines) if name == "lines" else format_named(name).corpus
    return Finding(name, corpus)


def _check_container(head: Head, name: str) -> None:
    if head.container.is_binary and head.container not in format_named(name).containers:
        raise CoarsenError(
            f"{head.file.label} is {head.container.label}, which the format {name} never is. "
            "Leave --format out."
        )


_MOST_NAMES = 40
_FEWEST_DIALOGUES = 3  # Fewer show no pattern.
_USUAL_LISTS = r"messages|conversations?|turns|utterances|dialog(?:ue)?|chat|log"
_USUAL_NAMES = {
    "parent": r".*(?:parent|replyto|inresponseto|reference).*",
    "dialogue": r"(?:conv\w*|dialog(?:ue)?|thread|ticket|chat|session|case|call|room)(?:id|no)?",
    "id": r"(?:message|msg|utterance|tweet|comment|post)?id",
    "text": r"(?:message|msg|raw|full)?(?:text|body|content)|message|msg|utterance|value|comment",
    "speaker": r"(?:speaker|author|sender|user|who|from|nick)(?:name|id)?|name",
    "role": r".*role|(?:author|sender)type",
    "time": r".*(?:time|timestamp|date)|(?:created|sent|posted)\w*|ts|when|at",
}
"""Only for a suggestion: nothing is read by a guess."""
_WHO = {"speaker", "role"}
_USUAL_SIDES = {
    "prompt": r"input|query|problem|question|prompt|instruction",
    "reply": r"output|response|solution|answer|reply|completion|target",
}
_LOG_LINE = re.compile(
    r"\W{0,2}(?:(?:(?:\d{1,8}|[A-Z][a-z]{2,8})[-/., T]{1,2}){0,5}\d?\d:\d\d(?!\d)|1\d{9}\b)"
    r"|<[@+ ]?[^\s<>/]+> \S"
)
_STAMPED = re.compile(r"(?:|.{0,40}?(?:[\[(]|\d\D{1,8}?))\d?\d:\d\d(?!\d)")
_AS_TABLE = (
    "Make it a table, and pass --disentangle --field speaker=NAME --field time=NAME "
    "--field text=NAME"
)
_TWEET_OPENINGS = TWITTER.markers + TWITTER.placeholders
# Beside a marker, a tab is only white space.
_TAB = re.compile(r"(?<!__eo[ut]__)(?<!\t)\t++(?!__eo[ut]__)")
_NUMBERED = re.compile(r"[1-9]\d? \S.*\t")
_MAIL_HEADER = re.compile(
    r"(?:From|To|Subject|Date|Message-ID|Received|MIME-Version):", re.IGNORECASE
)
_PAGE = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)


def describe_text(head: Head) -> str | None:
    """Say what a text file plainly is, if not one dialogue a line, and how to read it."""

    def most(matches: Iterable[object], fewest: int = 2) -> bool:
        return (count := sum(map(bool, matches))) >= fewest and 2 * count > len(head.lines)

    if head.records and (head.container is Container.JSON or most(head.records, 1)):
        names = list(dict.fromkeys(_paths_in(head.records[0])))
        return f"JSON. Say what its fields hold, as in {_suggest_fields(head, names)}"
    if head.container is Container.JSON or most(map(_is_list, head.lines), 1):
        return 'JSON without a whole object. Give records such as {"messages": [...]}'
    if kind := UNREAD_KINDS.get(head.file.suffix):
        return kind
    if _PAGE.match(head.lines[0]):
        return "a web page or XML. Export the chat as JSON or as text"
    if head.lines[0].startswith("====") and "".join(head.lines[1:2]).startswith("Guild: "):
        return "DiscordChatExporter's plain text. Export the channel as JSON or CSV"
    if len({found[0] for line in head.lines if (found := _MAIL_HEADER.match(line))}) > 2:
        return "a single mail. Export the mails as one mbox"
    header = _header_of(head)
    if {"text", "speaker"} <= _guess_fields(header).keys() and len(head.lines) > 1:
        return f"a table. Say what its columns hold, as in {_suggest_fields(head, header)}"
    not_tweets = [line for line in head.lines if not line.startswith(_TWEET_OPENINGS)]
    # Some programs write the stamp after the name, or on a line above the message.
    stamps = 0 if corpus_of_file(head.lines) else sum(map(bool, map(_STAMPED.match, not_tweets)))
    if most(map(_LOG_LINE.match, not_tweets)) or stamps >= max(3, len(head.lines) / 3):
        if most(map(_is_logged_message, head.lines)):
            return "a channel's log. Pass --format irc"
        if most(map(transcript.split_label, head.lines)):
            return "a transcript. Pass --format transcript"
        return f"a log of an unknown kind. {_AS_TABLE}"
    if head.lines[0].startswith("1 ") and any(map(_NUMBERED.match, head.lines)):
        return "ParlAI's numbered lines. Convert it with: parlai convert_to_parlai"
    if most((_TAB.search(line.strip()) for line in head.lines), 1):
        return "turns with tabs between them. Pass --format tabs"
    if _is_in_blocks(head):
        return "dialogues with blank lines between them. Pass --format blocks"
    return None


def describe_marked_text(head: Head) -> str | None:
    """Notice DailyDialog. It has Ubuntu's `__eou__` alone, so each line would be one turn."""
    long_lines = sum(line.count(END_OF_UTTERANCE) > 2 for line in head.lines)
    has_turns = any(END_OF_TURN in line for line in head.lines)
    if long_lines >= max(_FEWEST_DIALOGUES, len(head.lines) / 2) and not has_turns:
        return f"DailyDialog, having no {END_OF_TURN}. Pass --format dailydialog"
    return None


def _is_logged_message(line: str) -> bool:
    try:
        return isinstance(log_lines.parse(line[:1000])[1], log_lines.Said)
    except BadRecord:
        return False


def _is_in_blocks(head: Head) -> bool:
    blocks = 1 + sum(after - before > 1 for before, after in pairwise(head.numbers))
    # The last block of the head may be cut short.
    are_dialogues = blocks >= _FEWEST_DIALOGUES and len(head.lines) >= 2 * blocks - 1
    return are_dialogues and not corpus_of_file(head.lines)


def _is_list(line: str) -> bool:
    return line.startswith(('["', "[[")) and line.rstrip().endswith("]")


def why_unknown(head: Head) -> BadRecord:
    """Return the reason that a table or a JSON file has no format, with the flags to try."""
    for name in FORMATS:
        signs = (each.sign for each in format_named(name).companions if each.sign)
        if any(re.fullmatch(sign, head.file.name) for sign in signs) and not head.options.field:
            return BadRecord(f"it seems to be one file of a {name} export", "Give the whole folder")
    if not head.container.is_binary:
        with head.source() as source:
            source.checked(head.lines[0])
    if head.container is Container.TEXT and head.lines[0].startswith(("0\t", "1\t")):
        return BadRecord(
            "it has no header", "If its cells are a label and turns, pass --format tabs"
        )
    is_csv = head.container is Container.TEXT and head.file.suffix not in JSON_SUFFIXES
    if is_csv or head.container is Container.XLSX:
        return _unknown_table(head, _header_of(head), "columns")
    if head.container.is_binary:
        return _unknown_table(head, head.rows[0], "columns")
    if head.records:
        return _unknown_table(head, list(dict.fromkeys(_paths_in(head.records[0]))), "fields")
    if head.fault:
        raise head.fault
    if head.container is Container.JSON:
        return BadRecord("the array holds no object", 'Give records such as {"messages": [...]}')
    try:
        json_files.parse(head.lines[0])
    except BadRecord as fault:
        return fault
    return BadRecord("it is of no known format", "Name its --format")


def _unknown_table(head: Head, names: list[str], kind: str) -> BadRecord:
    listed = shown(", ".join(name[:60] for name in names[:_MOST_NAMES]))
    listed += f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    named = named_fields(head.options)
    outer = [named["messages"]] if "messages" in named else named.values()
    if absent := [path for path in outer if not head.has(needing(columns_of([path])))]:
        return BadRecord(f"{quoted(absent[0])} is none of its {kind}: {listed}", "Correct --field")
    return BadRecord(
        f"its {kind} are of no known layout: {listed}",
        f"Say what they hold, as in {_suggest_fields(head, names)}",
    )


def _suggest_fields(head: Head, names: list[str]) -> str:
    needed = ("text", "speaker", "time") if head.options.disentangle else ("text", "dialogue")
    fields = dict.fromkeys(needed, "NAME") | _guess_fields(names) | named_fields(head.options)
    if len(sides := _guess_fields(names, _USUAL_SIDES)) == len(_USUAL_SIDES):
        fields = sides
    elif list_name := _list_of(head, names):
        fields = {"messages": list_name[0], "text": "NAME"} | _guess_fields(list_name[1])
    is_stream = fields.get("dialogue") == "NAME" and fields.keys() >= {"speaker", "time"}
    if is_stream or ("parent" in fields and "id" in fields):
        fields.pop("dialogue", None)
    if "messages" not in fields and "id" not in fields:
        fields.pop("parent", None)
    flags = " ".join(f"--field {shlex.quote(f'{part}={path}')}" for part, path in fields.items())
    return shown(flags) + " --disentangle" * (is_stream and "parent" not in fields)


def _guess_fields(names: list[str], patterns: dict[str, str] = _USUAL_NAMES) -> dict[str, str]:
    fields: dict[str, str] = {}
    for part, usual in patterns.items():
        free = (name for name in names if name not in fields.values())
        if name := next((name for name in free if re.fullmatch(usual, key_of(name))), None):
            fields[part] = name
    return fields


def _list_of(head: Head, names: list[str]) -> tuple[str, list[str]] | None:
    """Return the field of the first record that looks like a list of messages, and their fields."""
    with head.source() as source:
        wanted = Wanted((tuple(names),))
        _, record = next(read_objects(source, wanted), (0, {})) if any(names) else (0, {})
    for name, value in record.items():
        try:
            first, *_ = list_of_messages(value, name)
        except (BadRecord, ValueError):
            continue
        inner = list(_paths_in(first))
        is_usual = re.fullmatch(_USUAL_LISTS, key_of(name))
        if is_usual or ("text" in (found := _guess_fields(inner)) and found.keys() & _WHO):
            return name, inner
    return None


def _paths_in(record: Object) -> Iterator[str]:
    for key, value in record.items():
        if isinstance(value, dict) and value:
            yield from (f"{key}.{inner}" for inner in value)
        else:
            yield key


def _header_of(head: Head) -> list[str]:
    """Return the row with the most cells that look like names. A title above it has fewer."""

    def count_names(cells: list[str]) -> int:
        return sum(1 for cell in cells if re.fullmatch(r"[^\W\d][\w. -]{0,30}", cell.strip()))

    rows = head.rows if head.container in (Container.TEXT, Container.XLSX) else []
    return [cell.strip() for cell in max(rows, key=count_names, default=[]) if cell.strip()]
