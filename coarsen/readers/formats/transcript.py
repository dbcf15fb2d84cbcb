"""Read a transcript whose messages open with their speaker's name.

    Ann Lee: hello              [00:01:05] Ann: hello           Ann (01:05): hello
    **Ann:** hello              Ann Lee  1:05, with the text on the next line

A line without a name goes on with the message before it. The file is one dialogue, unless blank
lines divide it into blocks of which most have two speakers. A rule, such as `---`, also divides.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeAlias

from coarsen.core.corpora import CHAT
from coarsen.core.messages import ASSISTANT, USER, Row
from coarsen.readers.dialogues import within_limit
from coarsen.readers.format import Format, Found
from coarsen.readers.formats.lines import corpus_of_file
from coarsen.readers.head import Head
from coarsen.readers.layout import ROLE_NAMES
from coarsen.readers.source import MAX_RECORD, Source

DIRECTIONS = "sounds and stage directions"
TITLES = "lines before a transcript's first speaker"

_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[AaPp][Mm])?"
# The comma is that of `Lee, Ann`. After "Well" or "Yes", it opens a sentence.
_SURNAME = r"(?!(?:Well|Yes|No|Oh|O[Kk]|Okay|So|Hi|Hey|Hello|Thanks),)[A-Z][\w'’-]{1,30}, (?=[A-Z])"
_NAME = (
    rf"\[?(?P<name>(?:{_SURNAME})?"
    r"[^\W\d_][\w.'’-]{0,30}(?:[ \xa0][\w.'’#-]{1,30}){0,3})\]?"
)
_ASIDE = r"(?:\s?[(\[][^()\[\]]{1,40}[)\]])?"
_LABEL = re.compile(
    rf"\s*(?:\x1b\[[\d;]*m)?(?:[\[(]?{_CLOCK}[\])]?\s+(?:- )?)?(?:\*\*|\#|\#\#\# )?"
    rf"{_NAME}\#?{_ASIDE}(?:\*\*)?\s?(?::(?:\*\*)?(?:\s+|\Z)|：|(?<=\A[A-Z]):(?![\\/]))"
)
_HEADING = re.compile(rf"\s*{_NAME}(?: {{2,}}|\t|(?<=\]) ){_CLOCK}\s*\Z")
_ZOOM_CHAT = re.compile(
    rf"(?:\d{{4}}-\d\d-\d\d )?{_CLOCK}\s+From\s+(\S.{{0,80}}?)(?:\s+[Tt]o\s[^:]{{1,99}})?:"
)
_PASTED = re.compile(r"(?:(You|ChatGPT) said:|#{1,4} (User|Human|Assistant|ChatGPT))\s*")
_MODELS = {"assistant", "ai", "gpt", "chatgpt", "bard", "bing", "model", "bot", "chatbot"}
_PARTICLES = {"van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "bin", "al", "of"}
_NO_NAMES = re.compile(
    r"(?:note|n\.?b\.?|p\.?s\.?|error|warning|info|debug|example|edit|update|todo|tip|step \d+"
    r"|title|subject|date|time|from|to|cc|re|author|source|licen[cs]e|url|location|topic|version"
    r"|participants|attendees|speakers|duration|summary|description|usage|name|transcript)",
    re.IGNORECASE,
)
_DIRECTION = re.compile(
    r"\s*(?:\[[^\[\]]*\]|\([^()]*\)|.{0,20}\*\*\* .* \*\*\*|Transcribed by https?://\S+"
    r"|(?:Meeting ended after )?\d\d:\d\d:\d\d(?: 👋)?|.{1,60} st(?:art|opp)ed transcription)\s*"
)
_Label: TypeAlias = tuple[str, str]
_RULE = re.compile(r"\s*[-=*_]{3,}\s*")


def split_label(line: str) -> _Label | None:
    """Return the speaker's name with which a line opens, and the rest."""
    if pasted := _PASTED.fullmatch(line):
        return (pasted[1] or pasted[2]).replace("You", "User"), ""
    if chat := _ZOOM_CHAT.match(line):
        return chat[1].strip(), line[chat.end() :].strip()
    label = _LABEL.match(line) or _HEADING.match(line)
    if not label or _NO_NAMES.fullmatch(name := label["name"]):
        return None
    words = name.split()
    is_phrase = len(words) > 1 and any(w[0].islower() and w not in _PARTICLES for w in words)
    return None if is_phrase else (" ".join(words), line[label.end() :].strip())


def _split_labels(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str, _Label | None]]:
    """Add each line's label. What follows a name on a line of its own is text."""
    label = None
    for number, line in lines:
        label = None if label and not label[1] else split_label(line)
        yield number, line, label


def _find_speakers(counts: Counter[str]) -> set[str]:
    """Return the labels that name somebody. In a paragraph, `Python: a language` does not."""
    usual = [name for name, _ in counts.most_common(2)]
    if all(name.casefold() in ROLE_NAMES for name in usual):
        # A model's answers are full of such labels, but an agent may hand over to a colleague.
        is_model = not _MODELS.isdisjoint(map(str.casefold, usual))
        roles = {name for name in counts if name.casefold() in ROLE_NAMES}
        others = {name for name in counts if counts[name] > 1 and name[0].isupper()}
        return roles if is_model else roles | others
    has_nicks = any(name[0].islower() for name in usual)
    return {name for name in counts if has_nicks or counts[name] > 1 or not name[0].islower()}


def _recognizes(head: Head) -> bool:
    """Names must come again, since a line of chat may also open with whom it is for."""
    if not head.is_named_as_text or corpus_of_file(head.lines):
        return False
    labels = [label and label[0] for *_, label in _split_labels(enumerate(head.lines))]
    names = _find_speakers(Counter(filter(None, labels)))
    count = sum(label in names for label in labels)
    if len(names) < 2 or names.isdisjoint(labels[:6]):
        return False
    if labels[0] in names and all(name.casefold() in ROLE_NAMES for name in names):
        return True
    do_recur = len(names) <= 0.7 * count
    if any(name[0].islower() for name in names):
        return do_recur and count >= 0.8 * len(labels)
    if count == len(labels):
        return count <= 4 or len(names) < count
    return do_recur and 4 * count > len(labels)


def _read(source: Source) -> Found:
    def read_lines(source: Source) -> Iterator[tuple[int, str, _Label | None]]:
        return _split_labels(source.parsed(source.lines(), lambda x: source.checked(x).rstrip()))

    with source.twice() as (first, restart):
        speakers, has_blocks = _find_layout(read_lines(first))
        rows = _read_messages(source, read_lines(restart()), speakers, has_blocks=has_blocks)
        for start, dialogue in groupby(rows, lambda row: row["record"]):
            yield from within_limit(source, start, dialogue)


def _find_layout(lines: Iterable[tuple[int, str, _Label | None]]) -> tuple[set[str], bool]:
    """Return the speakers, and whether blank lines stand between dialogues."""
    blocks = dialogues = 0
    counts: Counter[str] = Counter()
    for _, block in groupby(lines, lambda line: bool(line[1])):
        names = Counter(label[0] for *_, label in block if label)
        blocks, dialogues = blocks + bool(names), dialogues + (len(names) > 1)
        counts.update(names)
    return _find_speakers(counts), 2 * dialogues > blocks


def _read_messages(
    source: Source,
    lines: Iterable[tuple[int, str, _Label | None]],
    speakers: set[str],
    *,
    has_blocks: bool,
) -> Iterator[Row]:
    """Yield the messages, each with its dialogue's first line as its `record`."""
    has_roles = {ROLE_NAMES.get(name.casefold()) for name in speakers} >= {USER, ASSISTANT}
    is_exact = has_roles and not _MODELS.isdisjoint(map(str.casefold, speakers))
    row: Row = {}
    parts: list[str] = []
    start, size, gap = 0, 0, ""
    for number, line, label in lines:
        if not line or _RULE.fullmatch(line):
            gap = line or gap or "\n"
            continue
        if label and label[0] in speakers:
            yield from [row | {"text": "\n".join(parts).strip()}] if row else ()
            start = number if not start or gap.strip() or (gap and has_blocks) else start
            row = {"record": start, "own_record": number, "sender": label[0].casefold()}
            role = ROLE_NAMES.get(row["sender"]) if has_roles else None
            row |= {"role": role} if role else {"author": label[0]}
            parts, size = [label[1]], len(line)
        elif not row:
            source.drop(TITLES, number)
        elif not is_exact and _DIRECTION.fullmatch(line):
            source.drop(DIRECTIONS, number)
        elif size <= MAX_RECORD:
            parts += [gap.strip(), line] if gap else [line]
            size += len(line)
        gap = ""
    yield from [row | {"text": "\n".join(parts).strip()}] if row else ()


FORMAT = Format(_read, _recognizes, CHAT, is_text=True)
