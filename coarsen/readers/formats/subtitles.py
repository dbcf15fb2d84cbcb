"""Read WebVTT, SRT and SBV. A file is one dialogue, and each voice in a cue is a message.

A speaker is named by `<v Ann>`, by `Ann:`, in a cue's id or on the first line of every cue, and
goes on until another is. Where nobody is named, two speakers alternate: at each `-` or `>>`, and in
a file without `>>` also after each sentence.
A cue's time counts from the start of a recording, so it is not stored.
"""

import html
import re
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import NamedTuple

from coarsen.core.corpora import CHAT
from coarsen.core.messages import Row
from coarsen.readers.dialogues import within_limit
from coarsen.readers.format import Format, Found
from coarsen.readers.formats.transcript import DIRECTIONS, split_label
from coarsen.readers.head import Head
from coarsen.readers.source import MAX_RECORD, TOO_LARGE, BadRecord, Source

LONGEST_CUE = 1_000
"""Lines."""

_SUFFIXES = (".vtt", ".srt", ".sbv")
_TIMING = re.compile(r"\s*\d+:\d\d?(?::\d\d?)?(?:[.,:]\d+)? *(?:--> *|,(?=\d+:\d\d:))\d+:\d")
_NAMED_ID = re.compile(r'\d+ "([^"<>]+)" \(\d+\)')
"""As Webex writes it."""
_ANY_LABEL = re.compile(r"([^:]{1,80}?)(?: \([^()]*\))?: (.*)")
_NAME_LINE = re.compile(r"\(?\w[^<>:!?]{0,60}(?<![.,])")
_TIMED_WORD = re.compile(r"\d><c>")
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
_TAG = re.compile(
    r"<rt>[^<]*</rt>|</?(?:[biucv]|font|lang|ruby|span)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}|\{/?[biu]\}",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:[a-z]{2,8}|#\d{1,7}|#x[0-9a-f]{1,6});", re.IGNORECASE)
_CHANGE = re.compile(r"(?:>>+|[-–](?!-|\d))\s*")
_SOUND = re.compile(r"(?:\[[^\[\]]*\]|\([^()]*\)|[♪♫\s])+")
_SENTENCE_END = re.compile(r"(?<!\.\.)[.!?。！？][\"'”’)]*\Z")


class Speech(NamedTuple):
    number: int
    name: str | None
    mark: str
    """What opens it, to show that another speaks."""
    text: str


def _recognizes(head: Head) -> bool:
    is_timed = any(map(_TIMING.match, head.lines[:2]))
    return is_timed or "".join(head.lines[:1]).startswith("WEBVTT") or head.file.suffix in _SUFFIXES


def _read(source: Source) -> Found:
    cues = list(takewhile(lambda _: source.characters <= MAX_RECORD, _read_cues(source)))
    if source.characters > MAX_RECORD:
        source.reject(1, TOO_LARGE)
        return
    speeches: list[Speech] = []
    for number, lines in _drop_rolled(_mark_voices(cues)):
        if len(lines) > LONGEST_CUE:
            source.reject(number, BadRecord(f"the cue is over the limit of {LONGEST_CUE:,} lines"))
        else:
            speeches += _split_speeches(number, lines)
    yield from within_limit(source, 1, _give_speakers(_find_names(speeches), source))


def _read_cues(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Yield the lines of each cue's text, after the number of its timing's line."""
    cue: tuple[int, list[str]] | None = None
    lines = source.parsed(source.lines(), lambda line: source.checked(line).rstrip("\r\n"))
    for is_filled, run in groupby(lines, lambda line: bool(line[1])):
        block = [(number, line.strip()) for number, line in run if line.strip()]
        if not (is_filled and block):
            continue
        timings = {at for at, (_, line) in enumerate(block) if _TIMING.match(line)}
        if not timings and _NO_CUE.match(block[0][1]):
            continue
        if not timings and (cue is None or block[0][1].isdigit()):
            source.reject(block[0][0], BadRecord("the cue has no line of times with -->"))
            continue
        for at, (number, line) in enumerate(block):
            is_id = at < min(timings, default=0) or (at + 1 in timings and line.isdigit())
            if at in timings:
                yield from filter(None, [cue])
                named = at and _NAMED_ID.fullmatch(block[at - 1][1])
                cue = number, [f"<v {named[1]}>"] if named else []
            elif cue and not is_id:
                cue[1].append(line)
    yield from filter(None, [cue])


def _mark_voices(cues: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """Take the first lines for names if every cue has one, and they come again."""
    firsts = [lines[0] for _, lines in cues if lines[1:] and _NAME_LINE.fullmatch(lines[0])]
    if len(firsts) < len(cues) or len(set(firsts)) > 0.7 * len(cues):
        return cues
    return [(number, [f"<v {lines[0].strip('()')}>", *lines[1:]]) for number, lines in cues]


def _drop_rolled(cues: list[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    """Automatic captions, which time each word, show each line again above the next."""
    is_rolling, last = any(_TIMED_WORD.search(line) for _, lines in cues for line in lines), ""
    for number, lines in cues:
        plain = [_TAG.sub("", line).strip() for line in lines]
        yield number, lines[1:] if is_rolling and plain[:1] == [last] else lines
        last = plain[-1] if plain else last


def _split_speeches(number: int, lines: list[str]) -> list[Speech]:
    speeches: list[Speech] = []
    for line in lines:
        first, *voiced = _VOICE.split(line)
        for name, part in zip([None, *voiced[::2]], [first, *voiced[1::2]], strict=True):
            text = _unescape(_TAG.sub("", part))
            mark = change[0] if (change := _CHANGE.match(text)) and not name else ""
            text = text.removeprefix(mark)
            is_new = name or mark or not speeches
            if is_new or (
                not speeches[-1].name and split_label(speeches[-1].text) and split_label(text)
            ):
                speeches += (
                    [Speech(number, name and _unescape(name), mark, text)] if text or name else []
                )
            elif text:
                speeches[-1] = speeches[-1]._replace(text=f"{speeches[-1].text} {text}".strip())
    return speeches


def _unescape(text: str) -> str:
    return " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text).split())


def _find_names(speeches: list[Speech]) -> list[Speech]:
    """Take `Ann:` for a name where many cues open so. Elsewhere it must be in capitals.

    Where most do, as in a meeting, a name is whatever people called themselves.
    """
    if any(speech.name for speech in speeches):
        return speeches
    labels = [split_label(speech.text) for speech in speeches]
    loose = [_ANY_LABEL.fullmatch(speech.text) for speech in speeches]
    if sum(map(bool, loose)) >= max(2, 0.7 * len(speeches)):
        pairs = zip(labels, loose, strict=True)
        labels = [label or (each and (each[1], each[2])) for label, each in pairs]
    are_usual = 10 * sum(map(bool, labels)) > len(speeches)
    return [
        speech._replace(name=label[0], text=label[1])
        if label and (are_usual or label[0].isupper())
        else speech
        for speech, label in zip(speeches, labels, strict=True)
    ]


def _give_speakers(speeches: list[Speech], source: Source) -> Iterator[Row]:
    is_named = 10 * sum(bool(speech.name) for speech in speeches) > len(speeches)
    is_marked = is_named or any(speech.mark.startswith(">") for speech in speeches)
    if speeches and not is_marked:
        source.report.notes.append(
            "Subtitles that name no speakers were read as two who take turns, sentence by sentence."
        )
    name, other, has_ended = None, False, False
    for speech in speeches:
        if not speech.name and (
            _SOUND.fullmatch(speech.text) or (is_named and _is_direction(speech))
        ):
            source.drop(DIRECTIONS, speech.number)
            continue
        if speech.name or speech.mark or (has_ended and not is_marked):
            name, other = speech.name, not other
        has_ended = bool(_SENTENCE_END.search(speech.text))
        sender = name.casefold() if name else f"\n{other}"
        yield {"text": speech.text, "sender": sender, "author": name, "own_record": speech.number}


def _is_direction(speech: Speech) -> bool:
    """Whether it tells what happens, as `[Action] He leaves.` does among cues with voices."""
    return bool(re.match(r"\[(?:[A-Z ]+|Action|Scene|Caption)\]", speech.text))


FORMAT = Format(_read, _recognizes, CHAT, is_text=True, suffixes=_SUFFIXES)
