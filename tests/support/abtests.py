"""Small logs for the tests of `analyse`."""

from datetime import date, timedelta

from bandits import Log, analyse, read_log

DAILY_HEADER = ("date", "variant", "visitors", "conversions")


def format_day(index):
    return (date(2026, 3, 1) + timedelta(int(index))).isoformat()


def encode_csv(header, rows):
    return "\n".join(",".join(map(str, row)) for row in (header, *rows)).encode()


def analyse_totals(*totals, **options):
    """Each of `totals` is (conversions, visitors), for the arms A, B and so on."""
    return analyse(Log.from_totals(dict(zip("ABCDEFGH", totals, strict=False))), **options)


def read_daily_totals(cells, **options):
    """Each of `cells` is (day index, arm, visitors, conversions), with conversions dated by exposure."""
    rows = [(format_day(day), *rest) for day, *rest in cells]
    return read_log(
        encode_csv(DAILY_HEADER, rows), running_totals=False, **{"dated_by": "exposure"} | options
    )


def get_column(result, name):
    return [row[name] for row in result.rows()]
