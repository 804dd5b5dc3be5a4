"""Whether two ways to a fleet or a result gave the very same."""

import numpy as np
from polars.testing import assert_frame_equal


def same(table, other):
    assert_frame_equal(table, other, check_exact=True)


def assert_same_fleet(fleet, plain):
    same(fleet.trips, plain.trips)
    same(fleet.tracks, plain.tracks)
    assert (fleet.columns, len(fleet.parts)) == (plain.columns, len(plain.parts))
    for part, other in zip(fleet.parts, plain.parts, strict=True):
        ours, theirs = part.load(), other.load()
        for table in ("fixes", "tracks", "trips"):
            same(getattr(ours, table), getattr(theirs, table))
    assert fleet.report.sources == plain.report.sources
    assert str(fleet.report) == str(plain.report)
    same(fleet.report.dropped_rows, plain.report.dropped_rows)


def assert_same_result(result, plain):
    assert (result.summary, result.metrics) == (plain.summary, plain.metrics)
    assert (result.files, result.record.warnings) == (plain.files, plain.record.warnings)
    for name in ("trips", "clusters", "fix_values"):
        if getattr(plain, name) is not None:
            same(getattr(result, name), getattr(plain, name))
    for table, other in zip(result.tables, plain.tables, strict=True):
        same(table.rows, other.rows)
    assert np.array_equal(result.vectors, plain.vectors)
