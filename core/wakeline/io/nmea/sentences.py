"""Taking lines apart: the sentence, its checksum, and the time that a receiver wrote beside it."""

import numpy as np
import polars as pl

from wakeline.arrays import Flags
from wakeline.clean.validation import first_fault
from wakeline.io.nmea.scanning import checksums, commas, line_ranges, tag_times, texts

DAMAGED = "damaged sentence"

_AIS_FIELDS = ("parts", "part", "id", "channel", "payload")
_START = r"[!$][A-Z-][A-Z0-9-]{3,5},"
_GROUP = r"(?:g:\d+-\d+-|\dG\d:)(\d+)"  # a tag's number for the lines that belong together
_EPOCH = r"[12]\d{9}(?:\d{3})?(?:\.\d+)?"
_WRITTEN = (
    r"\d{1,4}[-/.](?:\d\d?|[A-Za-z]{3})[-/.]\d{1,4}[T _,;\t]+\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
    r"(?: ?[AP]M)?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?|(?:19|20)\d{6}[T_ ]?\d{6}(?:\.\d+)?Z?"
)
_BESIDE = rf"(?:^|[^0-9A-Za-z.])({_WRITTEN}|{_EPOCH})(?:[^0-9]|$)"


def sentences(block: bytes, first_row: int) -> pl.DataFrame:
    """For each line that is not blank: `row`, `text`, `body`, `kind`, `stamp`, `group`, `fault`.

    Its first fields come under the names that they have in AIS. `block` is ASCII.
    """
    data = np.frombuffer(block, np.uint8)
    first, stop = line_ranges(data)
    filled = np.flatnonzero(stop > first)
    first, stop = first[filled], stop[filled]
    text = texts(data, first, stop)

    # A line is what comes before, the `!` or `$` that opens the sentence, its body, and a `*`.
    start = text.str.find(_START)
    opening = first + start.fill_null(pl.Series(stop - first)).to_numpy()
    body = np.minimum(opening + 1, stop)
    star, own_sum, said_sum = checksums(data, body, stop)
    tag_star, own_tag_sum, said_tag_sum = checksums(data, first, opening)
    address = texts(data, body, np.minimum(body + 5, star))
    before = texts(data, first, opening)

    is_sound = _is_sound(
        address,
        sentence=_where(star < stop, own_sum == said_sum),
        # Some receivers write 00 in place of every tag's checksum.
        tag=_where((tag_star < opening) & (said_tag_sum != 0), own_tag_sum == said_tag_sum),
    )
    stamp = texts(data, *tag_times(data, first, opening))
    if len(untagged := stamp.is_null().arg_true()):
        after = texts(data, star[untagged] + len("*00"), stop[untagged])
        stamp = stamp.scatter(untagged, _stamps_beside(before[untagged], after))
    cuts = commas(data, body, star, len(_AIS_FIELDS) + 1)
    return pl.select(
        [texts(data, cuts[n] + 1, cuts[n + 1]).alias(name) for n, name in enumerate(_AIS_FIELDS)],
        row=pl.Series(first_row + filled, dtype=pl.UInt32),
        text=text,
        body=texts(data, body, star),
        kind=pl.when(address == "PGHP,")
        .then(pl.lit("PGHP"))
        .when(~address.str.starts_with("P"))  # a maker's own, such as PGRMC
        .then(address.str.tail(3)),
        stamp=stamp,
        group=before.str.extract(_GROUP),
        fault=first_fault({"not an NMEA sentence": start.is_null(), "bad checksum": ~is_sound}),
    )


def _where(known: Flags, answer: Flags) -> pl.Series:
    return pl.select(pl.when(pl.Series(known)).then(pl.Series(answer))).to_series()


def _is_sound(address: pl.Series, sentence: pl.Series, tag: pl.Series) -> pl.Series:
    """Some instruments write no checksums, and some receivers wrong ones for all their tags."""
    checks = pl.DataFrame({"address": address, "sentence": sentence, "tag": tag})
    passes, tag_passes = pl.col("sentence"), pl.col("tag") | (pl.col("tag").mean() < 0.5)
    if sentence.has_nulls():
        passes = passes.fill_null(passes.is_null().mean().over("address") > 0.5)
    return checks.select(passes & tag_passes.fill_null(True)).to_series()


def _stamps_beside(before: pl.Series, after: pl.Series) -> pl.Series:
    """The time before a sentence or after its checksum, as written."""
    beside = before.fill_null("") + " " + after.fill_null("")
    return beside.str.extract(_BESIDE).str.replace(r"[;\t]+", " ")


def fields(lines: pl.DataFrame, names: str) -> pl.DataFrame:
    """With the `body` replaced by its first fields, under these names. `_` passes over one."""
    wanted = names.split()
    parts = lines["body"].str.split_exact(",", len(wanted)).struct.unnest()
    return lines.drop("body").with_columns(
        parts.to_series(n).alias(name) for n, name in enumerate(wanted, 1) if name != "_"
    )
