"""The ordinary causes for which a case is left off the list."""

import polars as pl

from wakeline.analysis import FISHING, during

AT_BERTH = "at or near a berth"
AT_ANCHOR = "at anchor or made fast"
NEIGHBOURS = "neighbours in an anchorage or inshore"
AT_WORK = "a tug or pilot at work"
AT_FISHING = "fishing"
IN_COMPANY = "sailing in company"
USUAL_HERE = "usual in those waters"
MANOEUVRING = "manoeuvring in confined water"
SPARSE = "too few fixes to tell"
OUTAGE = "in a receiver's outage"
NO_COVERAGE = "at the edge of coverage"
NOBODY_HEARD = "nobody else was heard there then"
PART = "part of another event"
REPEAT = "the same vessel again in the same place"

IS_FISHING = pl.col("kind") == FISHING


def first_cause(*cases: tuple[pl.Expr | pl.Series, str]) -> pl.Expr:
    """The `routine` column: the cause of the first case that holds, or null."""
    causes = (pl.when(holds).then(pl.lit(cause)) for holds, cause in cases)
    return pl.coalesce(causes).alias("routine")


def also(holds: pl.Expr | pl.Series, cause: str) -> pl.Expr:
    """The `routine` column with one more cause, for the cases that have none yet."""
    return pl.coalesce("routine", first_cause((holds, cause)))


def part_of(cases: pl.DataFrame, events: pl.DataFrame, within_s: float = 0) -> pl.DataFrame:
    """A case that overlaps a listed event of the same vessel is told by that one."""
    listed = events.filter(pl.col("routine").is_null())
    sides = [side for side in ("track", "other_track") if side in listed.columns]
    spans = pl.concat(listed.select("start", "end", track=side) for side in sides)
    spans = spans.with_columns(pl.col("start") - within_s, pl.col("end") + within_s)
    return cases.with_columns(also(during(cases, spans), PART))
