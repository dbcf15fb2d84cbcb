"""Read a time as microseconds since 1970 in UTC, and never guess at one that is ambiguous."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.report import Report
from coarsen.core.terminal import quoted
from coarsen.readers.fields import spelled, where_matching
from coarsen.readers.ids import ABSENT
from coarsen.readers.source import BadRecord

UNCLEAR_TIMES = "times that are ambiguous or unreadable"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MONTHS = {
    name: f"{number:02}"
    for number, name in enumerate("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(), 1)  # noqa: SIM905
}
_TWITTER = re.compile(r"\w{3} (\w{3}) (\d\d) (\d\d:\d\d:\d\d) ([+-]\d{4}) (\d{4})")
_PLAIN_TWITTER = r"^\w{3} \w{3} \d\d \d\d:\d\d:\d\d \+0000 [12]\d{3}$"
_PLAIN_ISO = r"^[12]\d{3}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|\+00:00)?$"
_NUMBER = re.compile(r"-?[0-9]{1,19}(?:\.[0-9]+)?|[0-9]\.[0-9]{9,}[eE]\+?[0-9]{1,2}")
_DATE_IN_DIGITS = re.compile(
    r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-3]\d(?:[0-2]\d(?:[0-5]\d){0,2})?)?(?:\.0)?"
    r"|[0-3]?\d[0-3]\d(?:19|20)\d\d|\d\d(?:0[1-9]|1[0-2])[0-3]\d|20\d\d\.(?:0[1-9]|1[0-2])"
)
_CLOCK_OR_DAY = re.compile(r"[0-3]?\d\.[0-5]\d")
_YEAR_LAST = re.compile(r"\s*(\d\d?)[-/.](\d\d?)[-/.](\d\d)?\d\d(?!\d)")
_COUNTS = {"%s": (_EPOCH, 1000), "days": (datetime(1899, 12, 30, tzinfo=UTC), 86_400_000)}
"""The values of --time-format that `strptime` lacks: their start, and unit in milliseconds."""
_DATE_AND_REST = re.compile(r"(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})(?:[T, ]+(?:at )?(.*))?")
_WORDED_DATE = re.compile(
    r"\A(?:[A-Za-z]+, )?(?:(?P<before>\d\d?)[ -])?(?P<month>[A-Z][a-z]{2})[a-z]*"
    r"(?(before)| (?P<after>\d\d?),?)[ -](?P<year>\d{4})"
)
_CLOCK = re.compile(r"(\d{1,2})(:[\d:.,]+?)\s?([ap]m)? ?(?:utc|gmt|z)?([+-][\d:]+)?", re.IGNORECASE)
_USE_ISO = "Give its --time-format, or write it as ISO text, such as 2024-01-31T09:30:00Z"
# The unit of a number follows from its size, for dates from 1973 to 2286.
_UNITS = [(0, 10**10, 10**9), (10**11, 10**13, 10**6), (10**14, 10**16, 1000), (10**17, 10**19, 1)]
_SPREADSHEET_DAYS = range(30_000, 60_000)


class AmbiguousTime(BadRecord):
    def __init__(self, text: str, readings: str, example: str) -> None:
        remedy = f"Say how it is written with --time-format, as in {example}"
        super().__init__(f"the time {quoted(text)} is ambiguous: {readings}", remedy)


def parse_time(
    value: object,
    spelling: str | None = None,
    is_day_first: Callable[[], bool | None] = lambda: None,
) -> int | None:
    """Return a time, or None if it is absent. One with no zone is in UTC.

    `spelling` is the `--time-format`. `is_day_first` is asked about a date such as 3/4/2026.
    """
    if isinstance(value, datetime):
        return _microseconds(value)
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    if spelling and text.lower() not in ABSENT:
        return _as_spelled(text, spelling)
    if isinstance(value, str) and _CLOCK_OR_DAY.fullmatch(text):
        raise AmbiguousTime(text, "it may be a clock's, a day and a month, or seconds", "%H.%M")
    try:
        if match := _TWITTER.fullmatch(text):
            month, day, clock, zone, year = match.groups()
            text = f"{year}-{_MONTHS.get(month)}-{day}T{clock}{zone}"
        elif _NUMBER.fullmatch(text):
            return _from_number(text)
        elif text.lower() in ABSENT or text == "NaT":
            return None
        return _microseconds(_from_text(text, is_day_first))
    except (ValueError, OverflowError):
        raise BadRecord(f"{quoted(text)} is not a time that can be read", _USE_ISO) from None


def plain_times(values: pa.Array) -> pa.Array:
    """Do what `parse_time` does for the commonest spellings, all at once. The rest is null."""
    if pa.types.is_timestamp(values.type):
        return values.cast(pa.timestamp("us", values.type.tz), safe=False).cast(pa.int64())
    texts = spelled(values)
    seconds = where_matching(texts, r"^1[0-8][0-9]{8}$").cast(pa.int64())
    milliseconds = where_matching(texts, r"^1[0-8][0-9]{11}$").cast(pa.int64())
    iso = where_matching(texts, _PLAIN_ISO)
    if (tweets := where_matching(texts, _PLAIN_TWITTER)).null_count < len(tweets):
        month, day, clock, year = (
            pc.utf8_slice_codeunits(tweets, *at) for at in ((4, 7), (8, 10), (11, 19), (26, 30))
        )
        months = pa.array(_MONTHS.values()).take(pc.index_in(month, pa.array(_MONTHS.keys())))
        days = pc.binary_join_element_wise(year, months, day, "-")
        iso = pc.coalesce(iso, pc.binary_join_element_wise(days, clock, "T"))
    try:
        without_zone = pc.utf8_rtrim(pc.replace_substring(iso, "+00:00", ""), "Z")
        dates = without_zone.cast(pa.timestamp("us")).cast(pa.int64())
    except pa.ArrowInvalid:  # Some day or hour does not exist.
        dates = pa.nulls(len(iso), pa.int64())
    return pc.coalesce(dates, pc.multiply(seconds, 10**6), pc.multiply(milliseconds, 1000))


def time_if_clear(value: object, report: Report) -> int | None:
    """Return a time, or count it and return None if it is ambiguous or unreadable.

    This suits a format whose dialogues do not depend on their times.
    """
    try:
        return parse_time(value)
    except BadRecord as fault:
        report.leave_out(UNCLEAR_TIMES, f"{fault}.")
        return None


def _microseconds(time: datetime) -> int:
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND


def _as_spelled(text: str, spelling: str) -> int:
    try:
        if spelling in _COUNTS:
            start, unit = _COUNTS[spelling]
            milliseconds = round(float(text) * unit)
            return _microseconds(start + timedelta(milliseconds=milliseconds))
        return _microseconds(datetime.strptime(text, spelling))
    except (ValueError, ArithmeticError, re.error):
        with suppress(ValueError):  # A spreadsheet may have taken some of the cells for dates.
            return _microseconds(datetime.fromisoformat(text if "-" in text[4:5] else ""))
        raise BadRecord(
            f"the time {quoted(text)} is not written as {quoted(spelling)}", "Correct --time-format"
        ) from None


def find_date_order(values: Iterable[object]) -> tuple[bool, bool | None]:
    """Say whether some are dates such as 3/4/2026, and whether the day is first if one shows it."""
    matches = [match for value in values if (match := _YEAR_LAST.match(str(value)))]
    parts = ((int(m[1]) > 12, int(m[2]) > 12, m[3]) for m in matches)
    # In 25/3/26 the first part may also be the year.
    telling = (first for first, second, century in parts if first != second and (century or second))
    return bool(matches), next(telling, None)


def _from_number(text: str) -> int:
    number = Decimal(text)
    if _DATE_IN_DIGITS.fullmatch(text):
        raise AmbiguousTime(text, "it may be a date, or count from 1970", "%Y%m%d or %s")
    if int(number) in _SPREADSHEET_DAYS:
        raise AmbiguousTime(text, "it may be seconds, or a spreadsheet's days", "%s or days")
    for least, bound, nanoseconds in _UNITS:
        if least <= abs(number) < bound:
            return int(number * nanoseconds) // 1000
    raise AmbiguousTime(text, "its size does not tell its unit", "%s")


def _from_text(text: str, is_day_first: Callable[[], bool | None]) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if not (match := _DATE_AND_REST.fullmatch(_WORDED_DATE.sub(_as_digits, text))):
            raise
    first, second, third, clock = match.groups()
    if len(first) == 4:
        year, month, day = int(first), int(second), int(third)
    else:
        year, month, day = int(third), int(first), int(second)
        order = is_day_first() if len(third) < 4 or month != day else None
        if len(third) == 2 and order is False:
            year += 2000 if year < 69 else 1900  # As `strptime` has it.
        if year < 1000 or (order is None and month != day and max(month, day) <= 12):
            raise AmbiguousTime(
                text, "the order of day, month and year is not clear", "'%d/%m/%Y %H:%M'"
            )
        if order is not None and max(month, day) > 12 and order != (month > 12):
            raise AmbiguousTime(
                text, "its column has dates in the other order too", "'%d/%m/%Y %H:%M'"
            )
        if order or month > 12:
            month, day = day, month
    return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{_iso_clock(clock or '0:00')}")


def _as_digits(worded: re.Match[str]) -> str:
    """Respell `Tue, 2 Jan 2024` or `January 2, 2024` as `2024-01-2`."""
    return f"{worded['year']}-{_MONTHS.get(worded['month'])}-{worded['before'] or worded['after']}"


def _iso_clock(text: str) -> str:
    """Respell `2:05 PM +02:00` as `14:05+02:00`. Of zones' names, only UTC's are understood."""
    if not (match := _CLOCK.fullmatch(text)):
        raise ValueError(text)
    hour, rest, half, zone = match.groups()
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    return f"{hours:02}{rest}{zone or ''}"
