"""Numbers, positions and names as people write them."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from wakeline.errors import WakelineError

_BLANKS = ["", "NULL", "null", "None", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "\\N", "-"]
_SAMPLE, _PROBE = 5000, 1000
_NUMBER = r"\d+(?:\.\d+)?"
_ANGLE = (
    rf"^(?<before>[NSEW+-]?)\s*(?<degrees>{_NUMBER})\s*(?:[°D:\s-]\s*"
    rf"(?:(?<minutes>{_NUMBER})\s*(?:['′’:\s-]\s*(?:(?<seconds>{_NUMBER})\s*(?:[\"″”]|'')?)?)?)?)?"
    r"\s*(?<after>[NSEW]?)$"
)


def text(column: pl.Series) -> pl.Series:
    """Trimmed text, with the usual spellings of "nothing" as null."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
    trimmed = pl.col("value").cast(pl.String).str.strip_chars()
    cleaned = pl.when(~trimmed.is_in(_BLANKS)).then(trimmed)
    return column.to_frame("value").select(cleaned).to_series()


def category(column: pl.Series, codes: Mapping[str, str] | None = None) -> pl.Series:
    """`codes` gives words for some whole numbers."""
    if codes:
        return _respelt(column, lambda said: text(said).str.strip_suffix(".0").replace(codes))
    return _respelt(column, text)


def distinct(column: pl.Series) -> pl.Series:
    """The values that occur. Categories are numbered, so they need no hashing."""
    column = column.drop_nulls()
    if column.dtype != pl.Categorical or column.is_empty():
        return column.unique()
    codes = column.to_physical().to_numpy()
    occurs = np.zeros(codes.max() + 1, bool)
    occurs[codes] = True
    return pl.Series(column.name, np.flatnonzero(occurs), pl.UInt32).cat.to(pl.Categorical)


def translated(column: pl.Series, said: pl.Series, meant: pl.Series) -> pl.Series:
    """What each value means, given the meaning of each `distinct` one."""
    if column.dtype != pl.Categorical or said.is_empty():
        return column.replace_strict(said, meant, default=None).cast(meant.dtype)
    codes = said.to_physical().to_numpy()
    places = np.zeros(codes.max() + 1, np.uint32)
    places[codes] = np.arange(len(codes))
    return meant.gather(places).gather(column.to_physical()).alias(column.name)


def _respelt(column: pl.Series, respell: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """As categories, with the work done once for each distinct value."""
    first = column.head(_PROBE)
    if len(column) > _SAMPLE and 10 * first.ne_missing(first.shift()).sum() < _PROBE:
        # In a file that is sorted by vessel, each run of one value is looked up once.
        starts = column.ne_missing(column.shift()).to_numpy(writable=True)
        starts[0] = True
        if 2 * np.count_nonzero(starts) < len(starts):
            return _respelt(column.filter(starts), respell).gather(
                starts.cumsum(dtype=np.uint32) - 1
            )
    if column.dtype == pl.String:
        column = column.cast(pl.Categorical)
    said = distinct(column)
    meant = respell(said).cast(pl.Categorical)
    if column.dtype == pl.Categorical and meant.equals(said):
        return column
    return translated(column, said, meant)


def number(column: pl.Series) -> pl.Series:
    """Floats, with a decimal point or a decimal comma; anything else is null."""
    if not column.dtype.is_numeric():
        column = column.cast(pl.String)
    values = column.cast(pl.Float64, strict=False)
    if values.null_count() > column.null_count():
        column = column.str.replace(",", ".", literal=True)
        values = column.cast(pl.Float64, strict=False)
        if len(odd := (values.is_null() & (column != "")).arg_true()):
            plain = _plain(column.gather(odd)).str.replace(r"\s*(°|kn|kts?|knots)$", "")
            values = values.scatter(odd, plain.cast(pl.Float64, strict=False))
    return values.fill_nan(None) if values.is_nan().any() else values


def _plain(column: pl.Series) -> pl.Series:
    """With plain digits, a decimal point, and a minus in front where one is behind or implied."""
    plain = column.str.replace_many(
        [",", "−", "″", "º", "˚"], [".", "-", '"', "°", "°"]
    ).str.normalize("NFKC")
    return plain.str.strip_chars().str.replace(r"^(?:\(([\d.]+)\)|([\d.]+) ?-)$", "-${1}${2}")


def degrees(column: pl.Series) -> pl.Series:
    """Decimal degrees, also from degrees, minutes and seconds with a hemisphere."""
    values = number(column)
    if values.null_count() == column.null_count() or column.dtype.is_numeric():
        return values
    odd = (values.is_null() & (column.cast(pl.String) != "")).arg_true()
    parts = _plain(column.gather(odd).cast(pl.String)).str.to_uppercase().str.extract_groups(_ANGLE)
    whole, minutes, seconds = (
        pl.col(n).cast(pl.Float64) for n in ("degrees", "minutes", "seconds")
    )
    minutes, seconds = minutes.fill_null(0), seconds.fill_null(0)
    negative = pl.col("before").is_in(["S", "W", "-"]) | pl.col("after").is_in(["S", "W"])
    angle = (whole + minutes / 60 + seconds / 3600) * pl.when(negative).then(-1).otherwise(1)
    read = parts.struct.unnest().select(pl.when(minutes < 60, seconds < 60).then(angle))
    return values.scatter(odd, read.to_series())


def identifier(column: pl.Series, is_mmsi: bool = False) -> pl.Series:
    """Ids as text. Spreadsheets add `.0` and thousands marks, and drop an MMSI's leading zeros."""
    return _respelt(column, lambda said: _ids(said, is_mmsi))


def _ids(said: pl.Series, is_mmsi: bool) -> pl.Series:
    if said.cast(pl.String).str.contains(r"^[0-9]{9}$").all():
        return said.cast(pl.String)
    ids = text(said).str.normalize("NFKC") if is_mmsi else text(said)
    ids = ids.str.replace(r"^(\d+)[.,]0{1,2}$", "$1")
    ids = ids.str.replace(r"^(\d)[.,](\d{8})[eE]\+0?8$", "$1$2")  # with all nine digits
    if len(rounded := ids.filter(ids.str.contains(r"^\d[.,]\d+[eE]\+\d+$"))):
        raise WakelineError(
            f"a spreadsheet has rounded its ids to forms such as {rounded[0]}, so vessels cannot "
            "be told apart. Save it again with that column formatted as text."
        )
    if is_mmsi:
        grouped = ids.str.contains(r"^\d{1,3}([\s.,'’]\d{3})+$")
        ids = ids.str.replace_all(r"\D", "").zip_with(grouped, ids)
        ids = ids.str.zfill(9).zip_with(ids.str.contains(r"^\d+$"), ids)
    return ids


def extra(column: pl.Series) -> pl.Series:
    """A column of unknown meaning: numbers if it has very many distinct ones, else categories."""
    sample = column.head(_SAMPLE).drop_nulls()
    is_varied = sample.n_unique() > _SAMPLE / 5 and holds_numbers(sample.head(100))
    # An id such as 007, or one too long for a float, must stay as it is written.
    if is_varied and not sample.cast(pl.String).str.contains(r"^(0\d|\d{16,}$)").any():
        return number(column)
    return column.cast(pl.Categorical) if column.dtype == pl.String else category(column)


def holds_numbers(said: pl.Series) -> bool:
    return number(said).count() > said.count() / 2


def is_plain(column: pl.Series) -> bool:
    """Whether it holds what a spreadsheet's cells could: text, numbers or times."""
    kind = column.dtype
    is_text = kind in (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Null)
    return is_text or kind.is_numeric() or (kind.is_temporal() and kind != pl.Duration)
