"""Dates in the spellings that offices and spreadsheets use. `01/02/2024` is never guessed."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(r"(?:T|,?\s+)\d{1,2}:\d\d.*")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_EXCEL_EPOCH = date(1899, 12, 30)


@dataclass
class DateOrder:
    """Whether one file's dates put the day first, as told or as its unambiguous ones show."""

    day_first: bool | None = None

    def observe(self, text: str) -> bool:
        """Return whether `text` is a date."""
        month_first, day_first = readings(text)
        if self.day_first is None and (month_first is None) != (day_first is None):
            self.day_first = month_first is None
        return bool(month_first or day_first)

    def is_ambiguous(self, text: str) -> bool:
        return self.day_first is None and len(set(readings(text)) - {None}) == 2

    def read(self, text: str) -> date | None:
        month_first, day_first = readings(text)
        if self.is_ambiguous(text):
            return None
        return (day_first or month_first) if self.day_first else (month_first or day_first)


def unambiguous_date(text: str) -> date | None:
    return DateOrder().read(text)


@lru_cache(maxsize=1 << 14)
def readings(text: str) -> tuple[date | None, date | None]:
    """The date with the month taken first and with the day taken first; mostly they are equal."""
    plain = _WEEKDAY.sub("", _TIME.sub("", text[:60].strip()).lower())
    if re.fullmatch(r"[0-9]{5}(?:\.[0-9]+)?", plain):
        serial = _EXCEL_EPOCH + timedelta(int(plain[:5]))
        return serial, serial
    if packed := re.fullmatch(r"([0-9]{4})([0-9]{2})([0-9]{2})(?:\.0)?", plain):
        plain = "-".join(packed.groups())
    numbers = re.findall(r"[0-9]+", plain)
    named = [word[:3] for word in re.findall(r"[a-z]{3,}", plain) if word[:3] in _MONTHS]
    if len(named) == 1 and len(numbers) == 2:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        found = _date(year, str(_MONTHS.index(named[0]) + 1), day)
    elif len(numbers) != 3:
        found = None
    elif len(numbers[0]) == 4:
        found = _date(*numbers)
    elif "." in plain:
        found = _date(*numbers[::-1])
    else:
        first, second, year = numbers
        return _date(year, first, second), _date(year, second, first)
    return found, found


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    try:
        return date(int(year), int(month), int(day)) if len(year) == 4 else None
    except (ValueError, OverflowError):
        return None
