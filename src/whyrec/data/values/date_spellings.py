"""One date, as people and programs write it."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from whyrec.data.config import DateOrder
from whyrec.data.vocabulary import notation

_MONTHS = {
    name[:length]: number
    for number, names in enumerate(notation("months").splitlines(), start=1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"  # juin or juillet
}
ZONES: Mapping[str, float] = notation("zones")
_WRITTEN = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?"
    r"(?P<first>\d{1,4}|[a-z]{3,10})(?:st|nd|rd|th|er)?[-/., 年]+"
    r"(?P<second>\d{1,2}|[a-z]{3,10})(?:st|nd|rd|th)?[-/., 月]+(?P<third>\d{1,4})[日.]?"
    r"(?:(?:[t:]|,? +(?:at |- )?)(?P<hour>\d{1,2})(?=[:.]| ?[ap]\.?m)"
    r"(?:[:.](?P<minute>\d\d)(?:[:.](?P<seconds>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?(?: ?uhr)?"
    r" ?(?P<zone>[a-z][a-z_/]*)? ?(?:(?P<sign>[-+])(?P<offset_hours>\d\d?):?(?P<offset_minutes>\d\d)?"
    r"(?: ?\([^)]*\)|\[[^]]*\]| [a-z]{3,4})?)?)?"
)
_RESPELLINGS = [
    (re.compile(pattern), usual)
    for pattern, usual in (
        (r"^(.+ \d\d?) (\d\d:\d\d:\d\d(?: [a-z]+| [-+]\d+)?) (\d{4})$", r"\1 \3 \2"),  # Sat Mar 21 14:30:00 2026
        (r"^(\d\d?)([a-z]{3})(\d\d)", r"\1 \2 \3"),  # 21MAR2026
        (r"^(\d{4})[-/](\d\d)$", r"\1-\2-1"),
        (r"^(\d\d?)[-/](\d{4})$", r"\2-\1-1"),
        (r"^([a-z]{3,10})[-. ]+(\d{4})$", r"1 \1 \2"),
        (r" (?:de|of) ", " "),
    )
]
_ACCENTS = re.compile("[\u0300-\u036f]")


def parse_date(text: str, order: DateOrder, zones: Mapping[str, float] = ZONES) -> datetime | None:
    """The moment that `text` spells, in UTC. `order` matters only where the text leaves it open."""
    try:
        if match := _match(text):
            local = _day(match["first"], match["second"], match["third"], order) + _time_of_day(match)
            return local - _offset(match, local, zones)
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (KeyError, ValueError, OverflowError):
        return None


def zone_of(text: str) -> str | None:
    match = _match(text)
    return match["zone"] if match else None


def _match(text: str) -> re.Match[str] | None:
    plain = " ".join(_ACCENTS.sub("", unicodedata.normalize("NFKD", text)).lower().split())
    if match := _WRITTEN.fullmatch(plain):
        return match
    for pattern, usual in _RESPELLINGS:
        plain = pattern.sub(usual, plain)
    return _WRITTEN.fullmatch(plain)


def _day(first: str, second: str, third: str, order: DateOrder) -> datetime:
    if first.isalpha():
        month, day, year = first, second, third
    elif len(first) == 4 or (order == "year-first" and len(third) <= 2):
        year, month, day = first, second, third
    elif second.isalpha() or order == "day-first":
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    if len(year) not in (2, 4):
        raise ValueError(year)
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    return datetime(century + int(year), _MONTHS[month] if month.isalpha() else int(month), int(day))


def _time_of_day(match: re.Match[str]) -> timedelta:
    hour, minute = int(match["hour"] or 0), int(match["minute"] or 0)
    seconds = float((match["seconds"] or "0").replace(",", "."))
    if hour > 24 or minute > 59 or seconds >= 61:
        raise ValueError(match[0])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "p")
    return timedelta(hours=hour, minutes=minute, seconds=seconds)


def _offset(match: re.Match[str], local: datetime, zones: Mapping[str, float]) -> timedelta:
    if match["sign"]:
        offset = timedelta(hours=int(match["offset_hours"]), minutes=int(match["offset_minutes"] or 0))
        return -offset if match["sign"] == "-" else offset
    zone = match["zone"] or "utc"
    if "/" in zone:
        return ZoneInfo(_places()[zone]).utcoffset(local) or timedelta()
    return timedelta(hours=zones[zone])


@cache
def _places() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
