"""The time of each line, from stamps that mostly give the hour and minute alone."""

from datetime import date

from coarsen.readers.formats.irc.syntax import Stamp

HOUR = 3600
HALF_DAY = 12 * HOUR
DAY = 24 * HOUR
_EPOCH = date(1970, 1, 1)


class Clock:
    """Follows one file. When its clock goes back by over an hour, it has wrapped.

    A smaller step back is a late line or the end of summer time. The wrap is at twelve hours
    unless the log has shown that it counts to 24 or marks its days.
    """

    def __init__(self, day: date | None, *, opens_at_midnight: bool = False) -> None:
        """`opens_at_midnight` says that a first hour of 12 is not noon."""
        self.is_dated = day is not None
        self.may_count_to_twelve = True
        self.now = self._offset = (day - _EPOCH).days * DAY if day else 0
        """Seconds since 1970 or, with no date, since the first midnight."""
        self._offset -= HALF_DAY if opens_at_midnight else 0
        self._shown: int | None = None
        self._has_wrapped = False

    def advance(self, stamp: Stamp) -> None:
        day, seconds, has_half = stamp
        if day:
            self.is_dated, self.may_count_to_twelve, self._shown = True, False, None
            self.now = self._offset = (day - _EPOCH).days * DAY
        if seconds is None:
            return
        if has_half or seconds >= HALF_DAY + HOUR:
            self.may_count_to_twelve = False
        if self._shown is not None and abs(seconds - self._shown) > HOUR:
            wrap = self._wrap(self._shown, seconds)
            self._offset += wrap
            self._has_wrapped = self._has_wrapped or wrap > 0
        self._shown, self.now = seconds, self._offset + seconds

    def _wrap(self, before: int, after: int) -> int:
        if after < before - HOUR:
            is_twelve = self.may_count_to_twelve and after + HALF_DAY >= before
            return HALF_DAY if is_twelve else DAY
        # A line from just before midnight may be logged just after it.
        is_late = self._has_wrapped and after - before > DAY - 300
        return -DAY if is_late else 0
