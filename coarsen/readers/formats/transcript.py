"""Read a transcript whose messages open with their speaker's name.

    Ann Lee: hello              [00:01:05] Ann: hello           Ann (01:05): hello
    **Ann:** hello              Ann Lee  1:05, with the text on the next line

A line without a name goes on with the message before it. The file is one dialogue, unless blank
lines divide it into blocks of which most have two speakers.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from coarsen.core.corpora import CHAT
from coarsen.core.messages import Row
from coarsen.core.report import Report
from coarsen.files.streams import borrowed, seekable
from coarsen.readers.dialogues import within_limit
from coarsen.readers.format import Format, Found
from coarsen.readers.formats.lines import corpus_of_file
from coarsen.readers.head import Head
from coarsen.readers.layout import ROLE_NAMES
from coarsen.readers.source import MAX_RECORD, Source

DIRECTIONS = "sounds and stage directions"
TITLES = "lines before a transcript's first speaker"

_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[AaPp][Mm])?"
_NAME = r"(?P<name>[^\W\d_][\w.'’-]{0,30}(?: [\w.'’#-]{1,30}){0,3})"
_ASIDE = r"(?: ?[(\[][^()\[\]]{1,40}[)\]])?"
_LABEL = re.compile(
    rf"\s*(?:[\[(]?{_CLOCK}[\])]?\s+(?:- )?)?(?:\*\*|\#|\#\#\# )?{_NAME}\#?{_ASIDE}"
    r"(?:\*\*)? ?(?::(?:\*\*)?(?:\s+|\Z)|：)"
)
_HEADING = re.compile(rf"\s*{_NAME}(?: {{2,}}|\t){_CLOCK}\s*\Z")
_PARTICLES = {"van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "bin", "al", "of"}
_NO_NAMES = re.compile(
    r"(?:note|n\.?b\.?|p\.?s\.?|error|warning|info|debug|example|edit|update|todo|tip|step \d+"
    r"|title|subject|date|time|from|to|cc|re|author|source|licen[cs]e|url|location|topic|version"
    r"|participants|attendees|speakers|duration|summary|description|usage|name|transcript)",
    re.IGNORECASE,
)
_DIRECTION = re.compile(r"\s*(?:\[[^\[\]]*\]|\([^()]*\))\s*")
_RULE = re.compile(r"\s*[-=*_]{3,}\s*")


def split_label(line: str) -> tuple[str, str] | None:
    """Return the speaker's name with which a line opens, and the rest."""
    label = _LABEL.match(line) or _HEADING.match(line)
    if not label or _NO_NAMES.fullmatch(name := label["name"]):
        return None
    words = name.split()
    is_phrase = len(words) > 1 and any(w[0].islower() and w not in _PARTICLES for w in words)
    return None if is_phrase else (name, line[label.end() :].strip())


def _recognizes(head: Head) -> bool:
    """Names must come again, since a line of chat may also open with whom it is for."""
    if not head.is_named_as_text or corpus_of_file(head.lines):
        return False
    labels = [split_label(line[:300]) for line in head.lines]
    names = Counter(label[0] for label in labels if label)
    count, is_usual = names.total(), all(name.casefold() in ROLE_NAMES for name in names)
    if len(names) < 2 or not any(labels[:6]):
        return False
    if count == len(labels) and all(name[0].isupper() for name in names):
        return len(names) <= max(4, 0.7 * count)
    if count < 0.8 * len(labels) and not (is_usual or all(name[0].isupper() for name in names)):
        return False
    return (is_usual and bool(labels[0])) or (len(names) <= 0.7 * count and 4 * count > len(labels))


def _read(source: Source) -> Found:
    def read_lines(source: Source) -> Iterator[tuple[int, str]]:
        file.seek(0)
        source = replace(source, stream=borrowed(file))
        return source.parsed(source.lines(), lambda line: source.checked(line).rstrip())

    with seekable(source.stream) as file:
        quiet = replace(source, options=replace(source.options, skip_bad=True), report=Report())
        has_blocks, has_roles = _find_layout(read_lines(quiet))
        rows = _read_messages(
            source, read_lines(source), has_blocks=has_blocks, has_roles=has_roles
        )
        for start, dialogue in groupby(rows, lambda row: row["record"]):
            yield from within_limit(source, start, dialogue)


def _find_layout(lines: Iterable[tuple[int, str]]) -> tuple[bool, bool]:
    """Return whether blank lines stand between dialogues, and whether the names are roles."""
    blocks = dialogues = 0
    counts: Counter[str] = Counter()
    for _, block in groupby(lines, lambda line: bool(line[1])):
        names = [label[0].casefold() for _, line in block if (label := split_label(line))]
        blocks, dialogues = blocks + bool(names), dialogues + (len(set(names)) > 1)
        counts.update(names)
    return 2 * dialogues > blocks, all(name in ROLE_NAMES for name, _ in counts.most_common(2))


def _read_messages(
    source: Source, lines: Iterable[tuple[int, str]], *, has_blocks: bool, has_roles: bool
) -> Iterator[Row]:
    """Yield the messages, each with its dialogue's first line as its `record`."""
    row: Row = {}
    parts: list[str] = []
    start, size, gap = 0, 0, ""
    for number, line in lines:
        if not line or _RULE.fullmatch(line):
            gap = line or gap or "\n"
            continue
        label = split_label(line)
        # Within a paragraph of an assistant's answer, `Python: a language` names nobody.
        if label and has_roles and row and label[0].casefold() not in ROLE_NAMES:
            label = None
        if label:
            yield from [row | {"text": "\n".join(parts).strip()}] if row else ()
            start = number if not start or gap.strip() or (gap and has_blocks) else start
            name, role = label[0], ROLE_NAMES.get(label[0].casefold()) if has_roles else None
            row = {"record": start, "own_record": number, "sender": name.casefold()}
            row |= {"role": role} if role else {"author": name}
            parts, size = [label[1]], len(line)
        elif not row:
            source.drop(TITLES, number)
        elif not has_roles and _DIRECTION.fullmatch(line):
            source.drop(DIRECTIONS, number)
        elif size <= MAX_RECORD:
            parts += [gap.strip(), line] if gap else [line]
            size += len(line)
        gap = ""
    yield from [row | {"text": "\n".join(parts).strip()}] if row else ()


FORMAT = Format(_read, _recognizes, CHAT, is_text=True)
