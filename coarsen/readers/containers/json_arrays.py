"""The objects of a JSON array, or indented objects one after another, streamed by ijson."""

import io
import re
from collections.abc import Iterator

from coarsen.core.errors import CoarsenError
from coarsen.core.terminal import shown
from coarsen.files.streams import READ_ERRORS, unreadable
from coarsen.readers.containers.json_lines import Object, as_object, check_depth
from coarsen.readers.source import BadRecord, Source, check_size

ASSIGNMENT = re.compile(r"\s*window\.YTD\.(?P<name>\w+)\.part\d+\s*=\s*")
"""What a Twitter archive puts before an array, to make it JavaScript."""

_CHUNK = 1 << 16
# ijson would misread half of a character, refuse Python's NaN, and crash on an endless number.
_HALVES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(?P<half>\\ud[89a-f]..)", re.IGNORECASE)
_NOT_A_NUMBER = re.compile(r'NaN(?<=\w": NaN)(?=[,}\r\n])')
_ENDLESS_NUMBER = re.compile(r"(?:\A|[:,\[])\s*+-?[0-9]{4000}")


def objects(source: Source) -> Iterator[tuple[int, Object]]:
    """Each object with its number, from 1."""
    return source.parsed(_values(source), _checked)


def _checked(value: object) -> Object:
    check_depth(value)
    return as_object(value)


def _values(source: Source) -> Iterator[tuple[int, object]]:
    """After a fault in the syntax no later record can be found, so --skip-bad cannot pass it."""
    import ijson

    number = 1
    try:
        feed = _Feed(source)
        for value in ijson.items(feed, "item" if feed.is_array else "", multiple_values=True):
            yield number, value
            number, feed.size = number + 1, 0
    except ijson.JSONError as error:
        cause = shown(str(error).partition("\n")[0].rstrip("."))
        cause = "it ends too early" if "premature EOF" in cause else cause
        message = f"{source.label}, record {number}: not JSON ({cause}). Mend or copy it again."
        raise CoarsenError(message) from error
    except BadRecord as fault:
        raise CoarsenError(f"{source.label}, record {number}: {fault}.") from fault
    except UnicodeError as error:
        raise CoarsenError(
            f"{source.label}: not {source.options.encoding} text. "
            "Name its encoding with --encoding, such as cp1252 or utf-16."
        ) from error
    except READ_ERRORS as error:
        raise unreadable(f"{source.label}, record {number}", error) from error


class _Feed:
    """The text as ijson takes it: in UTF-8, and in pieces that end at a comma."""

    def __init__(self, source: Source) -> None:
        self._text = io.TextIOWrapper(source.stream, source.options.encoding, newline="")
        start = self._text.read(_CHUNK).removeprefix("\ufeff")
        self._rest = start[match.end() :] if (match := ASSIGNMENT.match(start)) else start
        self.is_array = self._rest.lstrip().startswith("[")
        self.size = 0
        """The characters read since the last record."""

    def read(self, size: int) -> bytes:
        if not size:  # ijson asks for nothing first, to learn the type.
            return b""
        pieces = [self._rest]
        while "," not in pieces[-1] and (chunk := self._text.read(_CHUNK)):
            check_size(self.size)
            self.size += len(chunk)
            pieces.append(chunk)
        text = "".join(pieces)
        end = text.rfind(",") + 1 or len(text)
        self._rest = text[end:]
        return _mend(text[:end]).encode()


def _mend(text: str) -> str:
    if _ENDLESS_NUMBER.search(text):
        raise BadRecord("a number here or soon after has thousands of digits")
    text = _HALVES.sub(lambda match: "\ufffd" if match["half"] else match[0], text)
    return _NOT_A_NUMBER.sub("null", text)
