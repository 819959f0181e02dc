"""Dates with the names of months or zones, parsed by dateutil."""

import re
from datetime import datetime, tzinfo

# In English, German, French, Spanish, Italian and Portuguese.
_MONTH_NAMES = {
    "Jan": "january januar janvier janv enero ene gennaio gen janeiro",
    "Feb": "february februar février fevrier févr fév febrero febbraio fevereiro fev",
    "Mar": "march märz mär mrz mars marzo março",
    "Apr": "april avril avr abril abr aprile",
    "May": "mai mayo maggio mag maio",
    "Jun": "june juni juin junio giugno giu junho",
    "Jul": "july juli juillet juil julio luglio lug julho",
    "Aug": "august août aout agosto ago",
    "Sep": "september sept septembre septiembre settembre set setembro",
    "Oct": "october oktober okt octobre octubre ottobre ott outubro out",
    "Nov": "november novembre noviembre novembro",
    "Dec": "december dezember dez décembre déc diciembre dic dicembre dezembro",
}
_MONTHS = {name: month for month, names in _MONTH_NAMES.items() for name in [month.lower(), *names.split()]}
# Hours ahead of UTC. An abbreviation that several zones share has its commonest meaning.
_ZONE_OFFSETS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2},
    **{"EET": 2, "EEST": 3, "SAST": 2, "MSK": 3, "IST": 5.5, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9},
    **{"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3},
    **{"AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6},
    **{"PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10},
}
_WORD = re.compile(r"[^\W\d_]+\.?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_REGION_ZONE = re.compile(r"\s*\[?([A-Z][a-z]+(?:/[A-Z][A-Za-z_]+){1,2})\]?$")
_RANGE_SEPARATOR = re.compile(r"\s+(?:-|to)\s+|\s*[–—]\s*|(?<=[a-z] \d)-|(?<=[a-z] \d\d)-")


def parse_written_date(text: str, default_year: int) -> datetime | None:
    """The moment that the text names, or the start of the range that it names."""
    zone_match = _REGION_ZONE.search(text)
    text = _normalise(_REGION_ZONE.sub("", text))
    # dateutil takes any number for a day, so only text with a whole date or a month's name reaches it.
    if not _ISO_DATE.search(text) and not _MONTH_NAMES.keys() & set(_WORD.findall(text)):
        return None
    from dateutil import parser, tz  # The page fetches this package only for such dates.

    start, *ends = _RANGE_SEPARATOR.split(text, maxsplit=1)
    end_year = re.search(r"\b(19|20)\d\d\b", "".join(ends))
    year = int(end_year[0]) if end_year else default_year
    if end_year and "Dec" in start and "Jan" in ends[0]:
        year -= 1

    def get_zone(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return tz.tzoffset(None, offset)
        return None if name is None else tz.tzoffset(None, 3600 * _ZONE_OFFSETS[name])

    try:
        if iso_date := _ISO_DATE.search(start):
            datetime.fromisoformat(iso_date[0])  # dateutil would read month 13 as a day.
        moment = parser.parse(start, default=datetime(year, 1, 1), tzinfos=get_zone)
        moment.utcoffset()  # raises for an offset of a day or more
    except ValueError, OverflowError, KeyError:
        return None
    if zone_match is None or moment.tzinfo is not None:
        return moment
    zone = tz.gettz(zone_match[1])
    return None if zone is None else moment.replace(tzinfo=zone)


def _normalise(text: str) -> str:
    text = " ".join(re.sub(r"\(.*\)$", "", text).split())  # JavaScript appends the zone's long name.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", text)  # dateutil would invert the sign, as POSIX does.
    text = re.sub(r"(?<= [+-]\d{4}) \S+$", "", text)  # Go appends the zone's name to its offset.
    text = re.sub(r"^[^\W\d]+\.?,\s*(?=\d)| de(?= )", "", text)  # a weekday in any language; "2 de marzo"
    text = re.sub(r"(?<=\d)\.(?= [^\W\d])", "", text)  # "2. März"
    return _WORD.sub(lambda word: _MONTHS.get(word[0].lower().rstrip("."), word[0]), text)
