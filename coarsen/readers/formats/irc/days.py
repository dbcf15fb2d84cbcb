"""Which day and which channel a log holds, as its path tells."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from coarsen.files.inputs import InputFile

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/_.]?(\d\d)[-/_.]?(\d\d)(?!\d)", re.ASCII)
_COMPRESSED = re.compile(r"\.(?:gz|bz2|xz|zstd?)$")


class Log(NamedTuple):
    file: InputFile
    day: date | None


def group_by_channel(files: Iterable[InputFile]) -> list[list[Log]]:
    """Gather the runs of consecutive days of each channel. A log with no date stands alone.

    Two logs are of one channel if their paths differ only in the date.
    """
    channels: dict[str | int, list[Log]] = defaultdict(list)
    for number, file in enumerate(files):
        channel, day = _split_path(file)
        channels[channel if day else number].append(Log(file, day))
    runs: list[list[Log]] = []
    for logs in channels.values():
        next_day = None
        for log in sorted(logs, key=lambda log: log.day or date.min):
            if log.day is None or log.day != next_day:
                runs.append([])
            runs[-1].append(log)
            next_day = log.day and log.day + timedelta(days=1)
    return runs


def day_of(file: InputFile) -> date | None:
    return _split_path(file)[1]


def _split_path(file: InputFile) -> tuple[str, date | None]:
    """The path without its date, and the date."""
    if file.location == "-":
        return "", None
    path = os.path.abspath(file.location).replace(os.sep, "/")  # noqa: PTH100
    path = _COMPRESSED.sub("", path)
    for found in reversed(list(_DATE.finditer(path))):
        # Further up than the input's own folders, a date is more likely that of a backup.
        if path.count("/", found.end()) <= file.name.count("/") + 1:
            with suppress(ValueError):
                day = date(*map(int, found.groups()))
                return f"{path[: found.start()]}*{path[found.end() :]}", day
    return path, None
