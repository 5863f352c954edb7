"""Dates and times, as marketplaces and spreadsheets write them, in UTC."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

import pandas as pd
from dateutil import parser

from callgauge.ingest.settings import StudySettings
from callgauge.ingest.tables.cells import each_distinct, without_placeholders
from callgauge.ingest.tables.table import Table

TIME = "datetime64[us, UTC]"

# Parsers drop these abbreviations without a word. Mechanical Turk writes the Pacific ones.
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "BST": 1}
_ZONE_HOURS |= {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4}
_CLOCK = re.compile(
    r"T?(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([AP])\.?M\b\.?)?"
    rf"\s*(?:({'|'.join(_ZONE_HOURS)})\b)?\s*(?:([+-])(\d\d?):?(\d\d)?)?"
)
_YEAR_LAST = r"^(\d{1,2})[/-](\d{1,2})[/-]\d{2,4}\b"


def times(table: Table, cells: pd.Series, settings: StudySettings) -> pd.Series:
    """To the second. A time that names no zone is in the file's zone, or else the study's."""
    cells = without_placeholders(cells)
    zone = settings.time_zone
    if table.time_zone and table.time_zone in available_timezones():
        zone = ZoneInfo(table.time_zone)
    day_first = _is_day_first(table, cells, settings)
    values = each_distinct(cells, lambda text: _parse(text.upper(), day_first, zone), TIME)
    table.refuse(cells.notna() & values.isna(), cells, "is not a date. Write it as 2024-03-31 14:05")
    return values


def _is_day_first(table: Table, cells: pd.Series, settings: StudySettings) -> bool:
    parts = cells[cells.str.match(_YEAR_LAST)].str.extract(_YEAR_LAST).astype(int)
    days_first, months_first = parts[0] > 12, parts[1] > 12
    dates = cells.loc[parts.index]
    day_first = settings.date_order == "day-first" if settings.date_order else bool(days_first.any())
    table.refuse(
        months_first if day_first else days_first,
        dates,
        "has its day and month in another order than expected. Write the dates as 2024-03-31",
    )
    if not (settings.date_order or days_first.any() or months_first.any()):
        table.refuse(
            parts[0] != parts[1],
            dates,
            'may start with the day or the month. Put date_order = "day-first" or "month-first" '
            "at the top of study.toml",
        )
    return day_first


def _parse(text: str, day_first: bool, zone: tzinfo) -> datetime | None:
    if re.fullmatch(r"1\d{9}(\d{3}|\.\d+)?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
        # A spreadsheet's count of days, as a date shows in a cell that is formatted as a number.
        elapsed = timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
        return (datetime(1899, 12, 30, tzinfo=zone) + elapsed).astimezone(UTC)
    # The clock is read apart, so that the slow parser sees each day once and not each row.
    clock = _CLOCK.search(text)
    try:
        if not clock:
            return _day(text, day_first).replace(tzinfo=zone).astimezone(UTC)
        hour, minute, second, half, abbreviation, sign, hours, minutes = clock.groups()
        if sign:
            zone = timezone(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes or 0)))
        elif abbreviation:
            zone = timezone(timedelta(hours=_ZONE_HOURS[abbreviation]))
        day = _day(f"{text[: clock.start()]} {text[clock.end() :]}", day_first)
        hour = int(hour) % 12 + 12 * (half == "P") if half else int(hour)
        return day.replace(hour=hour, minute=int(minute), second=int(second or 0), tzinfo=zone).astimezone(
            UTC
        )
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=10_000)
def _day(text: str, day_first: bool) -> datetime:
    day_first = not re.match(r"\s*\d{4}", text) and (day_first or bool(re.match(r"\s*\d+\.", text)))
    one, other = (
        parser.parse(text, default=datetime(2000 + 4 * n, n, n), dayfirst=day_first, ignoretz=True)
        for n in (1, 3)
    )
    if one != other:
        raise ValueError("The year, the month or the day is missing.")
    return one
