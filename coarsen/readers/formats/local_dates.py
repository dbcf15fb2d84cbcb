"""Read dates in the exporting device's own spelling, whose order only the whole file can settle.

A reading is ruled out by a date that it makes impossible, and then by taking the chat back in time
more often than another does. If two are left and differ, the dates are ambiguous.
"""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from itertools import groupby, pairwise

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import Row
from coarsen.core.terminal import quoted
from coarsen.readers.source import Source
from coarsen.readers.times import UNCLEAR_TIMES

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_BEFORE_NOON = (
    r"a\.? ?m\b|vorm|morgens|nachts|manhã|madrugada|morning|öö|ص"
    r"|π\.μ|\bpg\b|सुबह|上午|凌晨|清晨|早上|午前|오전"
)
_AFTER_NOON = (
    r"p\.? ?m\b|nachm|mittags|abends|tarde|noite|afternoon|evening|ös|م"
    r"|μ\.μ|\bptg\b|दोपहर|शाम|下午|中午|傍晚|晚上|午後|오후"
)
_HALF = re.compile(
    rf"(?P<before>{_BEFORE_NOON})|(?P<night>night|noche|रात)|{_AFTER_NOON}", re.IGNORECASE
)
_DATE = r"(?P<date>\d{1,4}\u200f?[-/.년年] ?(?:\d\d?|[A-Z][a-z]{2})\u200f?[-/.월月] ?\d{1,4})"
_CLOCK = r"(?P<hour>\d\d?)(?:[:.]|\sh\s)(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
_EARLY, _LATE = r"(?P<early>[^\d\[\]:]{1,12}?)", r"(?P<late>[^\d\[\]:–-]{0,18}?)"
STAMP, CLOCK_FIRST = _DATE + _EARLY + _CLOCK + _LATE, _CLOCK + _EARLY + _DATE + _LATE
"""A date and a clock, around which words such as "at" and "PM" may stand."""
_YEARS = range(date(2000, 1, 1).toordinal(), date(2052, 1, 1).toordinal())
"""Any other year is of another calendar, such as Thailand's 67 or Iran's 1403."""
_EPOCH = date(1970, 1, 1).toordinal()


class Calendar:
    """The reading of one file's dates, which come in the order of its messages."""

    def __init__(self, source: Source, dates: Iterable[str]) -> None:
        self._source, self._minute = source, 0
        runs = [text for text, _ in groupby(dates)]
        given = source.options.time_format
        orders = [_find_order(given)] if given and runs else _list_orders("".join(runs[:1]))
        days = {order: [_count_days(text, order) for text in runs] for order in orders}
        possible = {order: each for order, each in days.items() if all(each)}
        if not possible:
            best = max(days.values(), key=lambda each: sum(map(bool, each)))
            fault = f"does not fit --time-format {given}" if given else "does not fit the others"
            raise CoarsenError(
                f"{source.label}: the date {quoted(runs[best.index(0)])} {fault}. "
                "Write all the dates in one way, and name it with --time-format."
            )
        if len(possible) > 1:  # Few devices put a short year first.
            possible.pop("ymd", None)
        back = {order: sum(b < a for a, b in pairwise(each)) for order, each in possible.items()}
        left = [order for order in possible if back[order] == min(back.values())]
        self._is_clear = all(possible[order] == possible[left[0]] for order in left)
        # The shortest reading tells the silences best, also where it is not certain.
        self._order = min(left, key=lambda o: max(days[o], default=0) - min(days[o], default=0))
        if not self._is_clear:
            source.report.notes.append(
                f"{source.label}: dates such as {runs[0]} do not tell the day from the month, so "
                "`time` is null. Pass --time-format %d/%m/%y or --time-format %m/%d/%y."
            )

    def place(self, stamp: re.Match[str]) -> Row:
        """Return the next message's `time`, and a `minute` that never goes back."""
        hour = int(stamp["hour"])
        if hour <= 12 and (
            half := _HALF.search(" ".join((stamp["early"] + stamp["late"]).split()))
        ):
            hour %= 12
            hour += 0 if half["before"] or (half["night"] and hour < 6) else 12
        days = _count_days(stamp["date"], self._order) - _EPOCH
        minute = (days * 24 + hour) * 60 + int(stamp["minute"])
        self._minute = max(self._minute, minute)
        if self._is_clear and days + _EPOCH in _YEARS and hour < 24 and int(stamp["minute"]) < 60:
            return {
                "time": (minute * 60 + int(stamp["second"] or 0)) * 10**6,
                "minute": self._minute,
            }
        self._source.report.leave_out(UNCLEAR_TIMES)
        return {"minute": self._minute}


def _list_orders(first: str) -> list[str]:
    """No country writes the month first with dots."""
    return ["dmy", "ymd"] if "." in first or re.search("[a-z]", first) else ["dmy", "mdy", "ymd"]


def _find_order(time_format: str) -> str:
    order = "".join(re.findall(r"%-?([dmbyY])", time_format)).lower().replace("b", "m")
    if sorted(order) != ["d", "m", "y"]:
        raise CoarsenError(
            f"--time-format {time_format} must have a day, a month and a year, as %d/%m/%y has."
        )
    return order


@lru_cache(maxsize=64)
def _count_days(text: str, order: str) -> int:
    """Return the date's ordinal in this order of its parts, or 0 if there is no such date."""
    parts = dict(zip(order, re.findall(r"\d+|[a-z]+", text.lower()), strict=True))
    try:
        month = _MONTHS.index(parts["m"]) + 1 if parts["m"].isalpha() else int(parts["m"])
        year = int(parts["y"]) + {2: 2000, 4: 0}[len(parts["y"])]
        return date(year, month, int(parts["d"])).toordinal()
    except (ValueError, KeyError):
        return 0
