"""Read dialogues from plain text: in blocks of lines, with tabs, or as DailyDialog or ParlAI."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby

from coarsen.core.corpora import CHAT, END_OF_UTTERANCE
from coarsen.core.messages import Row
from coarsen.readers.dialogues import place_of_line, within_limit
from coarsen.readers.format import Format, Found
from coarsen.readers.formats.ubuntu import FALSE_RESPONSES, LABEL, turns_of
from coarsen.readers.head import Head
from coarsen.readers.source import BadRecord, Source, is_blank

_END = re.compile(rf"(?<!\S){END_OF_UTTERANCE}(?!\S)")
_EXCHANGE = re.compile(r"(?:\w+:[^\t]*\t)*text:")
_ESCAPES = {"\\n": "\n", "\\t": "\t", "__PIPE__": "|"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))


def _read_blocks(source: Source) -> Found:
    """Read one message a line, with blank lines between conversations."""
    for blank, lines in groupby(source.lines(), lambda numbered: is_blank(numbered[1])):
        if not blank:
            first = next(lines)
            texts = source.parsed(chain([first], lines), source.checked)  # noqa: B031
            yield from within_limit(source, first[0], ({"text": t.strip()} for _, t in texts))


def _read_lines(source: Source, parse: Callable[[str, int], list[Row]]) -> Found:
    """Read one dialogue a line. A line that gives none still holds its place."""
    for number, line in source.lines():
        try:
            rows = parse(source.checked(line), number)
        except BadRecord as fault:
            source.reject(number, fault)
            yield [place_of_line(source, number, is_counted=True)]
        else:
            place = place_of_line(source, number)
            yield [*(place | row for row in rows), place]


def _parse_dailydialog(line: str, number: int) -> list[Row]:
    """Split a line in which `__eou__` ends an utterance and its turn."""
    *texts, rest = map(str.strip, _END.split(line))
    return [{"text": text} for text in (*texts, *filter(None, [rest]))]


def _read_tabs(source: Source) -> Found:
    """Read turns with tabs between them, as response-selection papers pack them.

    Where every line opens with 0 or 1, that says whether the last turn is the true response.
    """

    def parse(line: str, number: int) -> list[Row]:
        # A spreadsheet pads short rows with tabs.
        cells = line.rstrip().split("\t") if line.strip() else []
        if has_labels and cells and cells.pop(0).strip().startswith("0") and cells:
            cells.pop()
            source.drop(FALSE_RESPONSES, number)
        return turns_of(cells)

    with source.twice() as (first, restart):
        has_labels = _has_labels(replace(first, report=source.report))
        yield from _read_lines(restart(), parse)


def _has_labels(source: Source) -> bool:
    lines = tabbed = labelled = first_without = 0
    for number, line in source.filled_lines():
        first, tab, _ = line.partition("\t")
        lines, tabbed = lines + 1, tabbed + len(tab)
        if tab and LABEL.fullmatch(first):
            labelled += 1
        else:
            first_without = first_without or number
    if lines and not tabbed:
        source.report.notes.append(f"{source.label} holds no tab, so each line is one turn.")
    elif lines > labelled >= lines / 2:
        source.report.notes.append(
            f"{source.label}, line {first_without}: it does not open with 0 or 1 as most lines do, "
            "so those were read as turns. If they are labels, mend or remove it."
        )
    return lines == labelled


def _read_parlai(source: Source) -> Found:
    """Read an exchange a line, as `text:hi<TAB>labels:hello`, up to one that has `episode_done`."""

    def read_episode(fields: dict[str, str]) -> Iterator[Row]:
        while True:
            reply = (fields.get("labels") or fields.get("eval_labels", "")).partition("|")[0]
            for sender, text in (("a", fields.get("text", "")), ("b", reply)):
                text = _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], text).strip()
                yield from (
                    [{"text": text, "sender": sender}] if text not in ("", "__SILENCE__") else ()
                )
            if fields.get("episode_done", "").lower() in ("true", "1"):
                return
            if not (fields := next(exchanges, (0, {}))[1]):
                return

    exchanges = source.parsed(
        source.filled_lines(), lambda line: _split_fields(source.checked(line))
    )
    for number, first in exchanges:
        yield from within_limit(source, number, episode := read_episode(first))
        deque(episode, 0)  # The rest of one that is too large is no dialogue of its own.


def _split_fields(line: str) -> dict[str, str]:
    cells = [cell.partition(":") for cell in line.strip().split("\t") if cell]
    if not all(colon for _, colon, _ in cells):
        raise BadRecord("it is not fields such as text:hello with tabs between them")
    return {name: value for name, _, value in cells}


def _is_parlai(head: Head) -> bool:
    return all(_EXCHANGE.match(line) for line in head.lines[:1]) and any(
        "\tlabels:" in line or "\teval_labels:" in line or "\tepisode_done:" in line
        for line in head.lines
    )


PARLAI = Format(_read_parlai, _is_parlai, CHAT, is_text=True)
BLOCKS = Format(_read_blocks)
DAILYDIALOG = Format(partial(_read_lines, parse=_parse_dailydialog), can_be_cut=True)
TABS = Format(_read_tabs)
