"""Times as people and programs write them, to UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from wakeline.clean.values import number, text
from wakeline.errors import AmbiguityError
from wakeline.io.layouts import DateOrder
from wakeline.tracks.model import TIME

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH_NUMBERS = {name: n for n, name in enumerate(_MONTHS, 1)}

_STAMP = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?<a>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/. ]+(?<b>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?"
    r"[-/., ]+(?<c>\d{1,4})(?:[t_, ]+|\. | - | at )"
    r"(?<hour>\d{1,2})[:.](?<minute>\d\d)(?:[:.](?<second>\d\d)(?:[.,](?<fraction>\d+))?|:)?"
    r" ?(?:(?<half>[ap])\.?m\.?)? ?(?<utc>z|utc|gmt)?"
    r" ?(?:(?<sign>[+-])(?<zone_hours>\d\d?):?(?<zone_minutes>\d\d)?)?"
    r"(?: (?<letters>[a-z]{2,5})| \(.*\))?$"
)
_COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)[t_ ]?(\d\d):?(\d\d)(?::?(\d\d))?(\D|$)"
_COMMON_FORMS = [
    f"%Y-%m-%d{gap}%H:%M:%S{fraction}{zone}"
    for fraction in ("", "%.f")
    for zone in ("Z", "", "%:z")
    for gap in "T "
]
_PLAIN_CHARS = len("2024-03-14 09:30:00")
_EXCEL_1970 = 25569
FIRST_DAY_COUNT = 32874
_EXCEL_DAYS = (FIRST_DAY_COUNT, 73050)  # 1990 to 2100
_OFFSET = r"(?:utc|gmt)? ?([+-]?)(\d+(?:\.\d+)?)(?::(\d\d))?(?::00)?"
MIN_UNIX_S = 1e8
_STOPWATCH = r"^(\d+):(\d\d):(\d\d(?:[.,]\d+)?)$"
_LOG_START_US = 946_684_800 * 10**6  # a log that names no date is set on 1 January 2000
_DAY_S = 86400


class DateOrderError(AmbiguityError):
    """The dates so far fit either order. A later one may still settle it."""


class Clock:
    """Reads one file's times, batch by batch, and remembers the date order that they show."""

    def __init__(
        self,
        date_order: DateOrder | None,
        timezone: str | None,
        tick_s: float | None = None,
        local_column: str = "",
    ) -> None:
        """`tick_s` is given for a speed log, whose times may be a count with no date.

        `local_column` is a header which says that the times are not in UTC.
        """
        self.date_order = date_order
        self._timezone = timezone
        self._zone: str | timedelta | None = timezone
        self._local = local_column and f"its column '{local_column}' is not in UTC."
        self._tick_s = tick_s
        self._forms = list(_COMMON_FORMS)  # the last one used comes first
        self._undated: bool | None = None if tick_s else False
        self._last_s: float | None = None
        self._ends: tuple[set[int], set[int]] = set(), set()

    def read(self, column: pl.Series, zones: pl.Series | None = None) -> pl.Series:
        """UTC times, null where a value is no time. `zones` names the zone of each."""
        if zones is None:
            return self._read(column)
        zones = zones.forward_fill().backward_fill()
        times = pl.Series(dtype=TIME).clear(len(column))
        try:
            for said in zones.unique(maintain_order=True):
                self._zone = self._timezone if said is None else self._zone_named(said)
                rows = zones.eq_missing(said).arg_true()
                times.scatter(rows, self._read(column.gather(rows)))
        finally:
            self._zone = self._timezone
        return times

    def _zone_named(self, said: str) -> str | timedelta | None:
        if offset := re.fullmatch(_OFFSET, said.lower()):
            sign, count, minutes = offset[1], float(offset[2]), int(offset[3] or 0)
            if re.fullmatch(r"[+-]\d{4}", said):
                count, minutes = divmod(int(count), 100)
            # Hours, minutes or seconds: no zone is more than 14 hours from UTC.
            seconds = next((count * unit for unit in (3600, 60, 1) if count * unit <= 50_400), None)
            if seconds is not None:
                return timedelta(seconds=seconds, minutes=minutes) * (-1 if sign == "-" else 1)
        with suppress(KeyError, ValueError, OSError):
            return "UTC" if said.lower() in ("z", "utc", "gmt") else ZoneInfo(said).key
        self._local = f"its times are in the zone '{said[:30]}', which is no full name of one."
        return self._timezone

    def _read(self, column: pl.Series) -> pl.Series:
        if isinstance(column.dtype, pl.Datetime):
            zoned = column if column.dtype.time_zone else self._zoned(column)
            return zoned.dt.convert_time_zone("UTC").cast(TIME)
        if self._undated is None and column.count():
            self._undated = _is_undated(column.drop_nulls().head(100))
        if self._undated:
            micros = (self._elapsed_s(column) * 1e6).round().cast(pl.Int64, strict=False)
            return (micros + _LOG_START_US).cast(TIME)
        if column.dtype == pl.String and (common := self._common(column)) is not None:
            return common
        if (counted := self._counted(column)) is not None:
            return counted
        said = column.unique().drop_nulls()
        spelt = text(said).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
        times = self._stamps(spelt.str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6$7"))
        times = times.fill_null(self._counts(number(spelt)))
        return column.replace_strict(said, times, default=None, return_dtype=TIME)

    def _elapsed_s(self, column: pl.Series) -> pl.Series:
        """A count of ticks, or a time of day that runs on past each midnight."""
        if (ticks := number(column)).count():
            return ticks * self._tick_s
        hours, minutes, seconds = map(
            number, text(column).str.extract_groups(_STOPWATCH).struct.unnest()
        )
        clock = hours * 3600 + minutes * 60 + seconds
        before = clock.forward_fill().shift()
        if self._last_s is not None:
            before = before.fill_null(self._last_s)
        clock += ((before - clock) / _DAY_S).round().fill_null(0).cum_sum() * _DAY_S
        self._last_s = next(iter(clock.drop_nulls().tail(1)), self._last_s)
        return clock

    def _zoned(self, local: pl.Series) -> pl.Series:
        if isinstance(self._zone, timedelta):
            return (local - self._zone).dt.replace_time_zone("UTC")
        if self._local and not self._zone and local.count():
            cure = "Name the zone, as in `timezone='Europe/Oslo'`."
            raise AmbiguityError(self._local, cure, "timezone")
        # The hour that a clock change repeats or skips has no one UTC time.
        zone = self._zone or "UTC"
        zoned = local.dt.replace_time_zone(zone, ambiguous="null", non_existent="null")
        return zoned.dt.convert_time_zone("UTC")

    def _common(self, column: pl.Series) -> pl.Series | None:
        """The quick way, for a column written wholly in one of the commonest forms."""
        if not column.head(1).str.contains(r"^\d{4}-").all():
            return None
        first = column.head(20)
        fitting = (f for f in self._forms if not first.str.to_datetime(f, strict=False).has_nulls())
        if (form := next(fitting, None)) is None:
            return None
        self._forms.insert(0, self._forms.pop(self._forms.index(form)))
        repeats = first.n_unique() < len(first)  # as in a file that is sorted by time

        def parsed(texts: pl.Series, form: str) -> pl.Series:
            times = texts.str.to_datetime(form, time_unit="us", strict=False, cache=repeats)
            return times.dt.replace_time_zone(None)

        # Fractions and offsets are ten times as slow to parse, and are often all the same.
        whole, plain = first.drop_nulls().head(1), form[: len("%Y-%m-%d %H:%M:%S")]
        endings = column.str.slice(_PLAIN_CHARS)
        if form != plain and len(whole) and (endings == whole[0][_PLAIN_CHARS:]).all():
            shift = parsed(whole, form) - parsed(whole.str.head(_PLAIN_CHARS), plain)
            times = parsed(column.str.head(_PLAIN_CHARS), plain) + shift
        else:
            times = parsed(column, form)
        if times.null_count() > column.null_count():
            return None
        return (
            times.dt.replace_time_zone("UTC") if form.endswith(("Z", "z")) else self._zoned(times)
        )

    def _counted(self, column: pl.Series) -> pl.Series | None:
        """The quick way, for a column that is wholly numbers."""
        first = column.head(20)
        if not number(first).count() or text(first).str.contains(_COMPACT).any():
            return None
        times = self._counts(number(column))
        return times if times.null_count() == column.null_count() else None

    def _counts(self, values: pl.Series) -> pl.Series:
        """Unix time in seconds down to nanoseconds, or a spreadsheet's count of days."""
        value = pl.col("value")
        micros = pl.coalesce(
            pl.when(value.is_between(MIN_UNIX_S * unit, 7e9 * unit)).then(value * (1e6 / unit))
            for unit in (1, 1e3, 1e6, 1e9)
        )
        plausible = value.is_between(*_EXCEL_DAYS)
        has_clock = (value % 1 != 0).any() & (plausible.mean() > 0.9)
        days = pl.when(plausible & has_clock).then(((value - _EXCEL_1970) * _DAY_S).round() * 1e6)
        both = values.to_frame("value").select(
            unix=micros.round().cast(pl.Int64).cast(TIME),
            local=days.cast(pl.Int64).cast(pl.Datetime("us")),
        )
        return both["unix"].fill_null(self._zoned(both["local"]))

    def _stamps(self, spelt: pl.Series) -> pl.Series:
        parts = spelt.str.extract_groups(_STAMP).struct.unnest().with_columns(spelt=spelt)
        a, b, c = (_whole(name) for name in "abc")
        year_first = pl.col("a").str.len_bytes().eq(4) & a.is_not_null()
        in_figures = ~year_first & a.is_not_null() & b.is_not_null()
        all_short = in_figures & pl.col("a").str.len_bytes().eq(2) & (c < 100)
        if self.date_order is None:
            self._settle_year(parts.filter(in_figures), all_short)
        if self.date_order == "ymd":
            year_first |= all_short
        self._settle_order(parts.filter(in_figures, ~year_first))

        named_month = pl.coalesce(
            pl.col(name).str.head(3).replace_strict(_MONTH_NUMBERS, default=None) for name in "ab"
        )
        month_first = a.is_null() | (b.is_not_null() & ~year_first & (self.date_order == "mdy"))
        year = pl.when(year_first).then(a).otherwise(c)
        year = (
            pl.when(year < 70).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year)
        )
        month = pl.coalesce(named_month, pl.when(month_first).then(a).otherwise(b))
        day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)
        hour = (
            pl.when(pl.col("half").is_null())
            .then(_whole("hour"))
            .otherwise(_whole("hour") % 12 + 12 * (pl.col("half") == "p"))
        )
        plain = pl.format(
            "{}-{}-{} {}:{}:{}", year, month, day, hour, "minute", pl.col("second").fill_null("00")
        )
        micros = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False)
        local = plain.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
        local += pl.duration(microseconds=micros.fill_null(0))
        ahead = _whole("zone_hours").fill_null(0) * 60 + _whole("zone_minutes").fill_null(0)
        ahead *= pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
        has_zone = pl.col("utc").is_not_null() | pl.col("sign").is_not_null()
        read = parts.select(
            local=pl.when(~has_zone).then(local),
            utc=pl.when(has_zone).then(local - pl.duration(minutes=ahead)),
            letters=pl.when(~has_zone).then("letters"),
        )
        if len(letters := read["letters"].drop_nulls()):
            self._local = f"its times are in {letters[0].upper()}, and not in UTC."
        return read["utc"].dt.replace_time_zone("UTC").fill_null(self._zoned(read["local"]))

    def _settle_year(self, dates: pl.DataFrame, all_short: pl.Expr) -> None:
        """In 24-03-14 the year may be first or last. In a log, it is the end that changes less."""
        a, b, c = (_whole(name) for name in "abc")
        next_year = datetime.now(UTC).year % 100 + 1
        is_past = [(end <= next_year) | (end >= 70) for end in (a, c)]
        may_lead = all_short & is_past[0] & b.is_between(1, 12) & c.is_between(1, 31)
        if dates.is_empty() or not dates.select(may_lead.all()).item():
            return
        if not dates.select((is_past[1] & (a <= 31)).all()).item():
            self.date_order = "ymd"
            return
        for seen, end in zip(self._ends, (a, c), strict=True):
            seen.update(dates.select(end.unique()).to_series())
        firsts, lasts = self._ends
        if len(firsts) < len(lasts):
            self.date_order = "ymd"
        elif len(firsts) == len(lasts) and firsts != lasts:
            raise DateOrderError(
                f"in dates such as '{dates['spelt'].sort()[0]}' the year could be first or last.",
                "Say which with `date_order` ymd, dmy or mdy.",
                "date_order",
            )

    def _settle_order(self, dates: pl.DataFrame) -> None:
        """Take the order from dates such as 13/04, and refuse those that contradict it."""
        a, b = _whole("a"), _whole("b")
        proofs: dict[DateOrder, pl.Series] = {
            "dmy": dates.filter(a.is_between(13, 31), b.is_between(1, 12))["spelt"],
            "mdy": dates.filter(b.is_between(13, 31), a.is_between(1, 12))["spelt"],
        }
        for order, proof in proofs.items():
            if len(proof) and self.date_order not in (None, order):
                raise AmbiguityError(
                    f"the date '{proof.sort()[0]}' does not fit the order {self.date_order} of "
                    "its other dates or of the settings.",
                    "Write all dates in one order, or change `date_order`.",
                    "date_order",
                )
            if len(proof):
                self.date_order = order
        doubtful = dates.filter(a != b, a.is_between(1, 12), b.is_between(1, 12))["spelt"]
        if self.date_order in (None, "ymd") and len(doubtful):
            raise DateOrderError(
                f"in dates such as '{doubtful.sort()[0]}' the day or the month could come first.",
                "Say which with `date_order='dmy'` or `date_order='mdy'`.",
                "date_order",
            )


def _is_undated(first: pl.Series) -> bool:
    """Whether a log starts with times of day, or with counts that are no date in any spelling."""
    counts = number(first).drop_nulls()
    if counts.is_empty():
        return bool(text(first).str.contains(_STOPWATCH).any())
    # A spreadsheet counts days, so its steps are far smaller than any logger's ticks.
    is_days = counts.is_between(*_EXCEL_DAYS).all() and (counts.diff().abs() < 0.005).any()
    return bool((counts < MIN_UNIX_S).all()) and not is_days


def _whole(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64, strict=False)
