"""The result's tables."""

import numpy as np
import polars as pl
import polars.selectors as cs

from wakeline.analysis import FILTERED, SPAN, heading, offsets_of
from wakeline.plugin import Table
from wakeline_plugins.tug_profile.energy import Engine
from wakeline_plugins.tug_profile.features import FEATURES
from wakeline_plugins.tug_profile.filters import acceleration
from wakeline_plugins.tug_profile.findings import Findings
from wakeline_plugins.tug_profile.validation import relative_error

FEATURE_HEADINGS = [
    f"{title} {heading(name).rpartition(' ')[2]}" for name, title in FEATURES.items()
]


def all_tables(found: Findings) -> list[Table]:
    return [
        _conditions(found),
        _validation(found),
        _features(found),
        *(_energy(found, found.engine) if found.engine else ()),
        _condition_features(found),
        _cleaning(found),
        _by_k(found),
        _pieces(found),
        _segments(found),
        _profile(found),
    ]


def _conditions(found: Findings) -> Table:
    source, k, scorer = found.source, found.conditions.k, found.conditions.scorer
    silhouettes = np.full(len(source), np.nan)
    silhouettes[scorer.sample] = scorer.silhouettes(source.conditions)
    rows = (
        source.segments.select("cluster", "seconds", "vessel", silhouette=silhouettes)
        .hstack(pl.DataFrame(found.components.features, list(FEATURES), orient="row"))
        .group_by("cluster")
        .agg(
            pl.format(
                "{} min at a mean of {} kn, peaking at {} kn, and idle {}% of the time",
                (pl.col("seconds").median() / 60).round().cast(pl.Int64),
                pl.col("mean_speed_kn").mean().round(1),
                pl.col("top_speed_kn").mean().round(1),
                pl.col("idle_pct").mean().round().cast(pl.Int64),
            ).alias("typically"),
            pl.len().alias("segments"),
            pl.col("vessel").n_unique().alias("vessels"),
            pl.col("silhouette").fill_nan(None).mean().round(2),
        )
        .sort("cluster")
        .with_columns(
            record_share_pct=(100 * source.shares(k)).round(2),
            profile_share_pct=(100 * found.profile_shares).round(2),
        )
        .insert_column(1, found.names)
    )
    note = "Kinds of segment, from slow to fast. The shares are of time."
    return Table("conditions", "Conditions", rows, note, "cards")


def _condition_features(found: Findings) -> Table:
    source, columns = found.source, {}
    for c, share in enumerate(source.shares(found.conditions.k)):
        own = source.conditions == c
        means = found.components.features[own].mean(axis=0)
        columns[f"C{c + 1}"] = np.append(means, [100 * own.mean(), 100 * share]).round(3)
    headings = [*FEATURE_HEADINGS, "Share of segments (%)", "Share of time (%)"]
    rows = pl.DataFrame({"feature": headings, **columns})
    return Table("condition_features", "Features by condition", rows, "Means over the segments.")


def _pieces(found: Findings) -> Table:
    profile = found.profile
    start = pl.col("start") + pl.duration(seconds=pl.lit(profile.into_s))
    rows = found.source.segments[profile.segment].select(
        "cluster",
        "track",
        from_s=offsets_of(profile.seconds)[:-1],
        length_s=profile.seconds,
        vessel="vessel",
        start=start,
        end=start + pl.duration(seconds=pl.lit(profile.seconds - 1)),
        segment=profile.segment + 1,
    )
    note = (
        "Where each piece of the profile was recorded. Smoothing at the joins and ends changed "
        f"{profile.smoothed_s:,} of its {found.params.duration_s:,} seconds."
    )
    return Table("pieces", "Pieces", found.named(rows), note)


def _validation(found: Findings) -> Table:
    verdicts = {"The profile against the whole record": found.verdict}
    if held := found.held_out:
        verdicts[f"A second profile against {held.what}, held out"] = held.verdict
        verdicts[f"The rest of the record against {held.what}"] = held.agreement
    rows = pl.DataFrame(
        {
            "check": check,
            "score": round(v.score, 2),
            "feature_error_pct": round(100 * v.error, 2),
            "kl": round(v.kl, 4),
            "rho": round(v.rho, 4),
        }
        for check, v in verdicts.items()
    )
    note = (
        "Score = 40 (1 − feature error) + 0.3 (100 − 200 KL) + 30 rho. KL compares the speeds, and "
        "rho speed and acceleration together. The last row shows how far the parts differ anyway."
    )
    return Table("validation", "Validation", rows, note)


def _features(found: Findings) -> Table:
    ours, theirs = found.verdict.statistics.features, found.target.features
    errors = np.array(list(map(relative_error, ours, theirs)))
    rows = pl.DataFrame(
        {
            "feature": FEATURE_HEADINGS,
            "record": theirs.round(4),
            "profile": ours.round(4),
            "error_pct": (100 * errors).round(2),
        }
    )
    return Table("features", "Features", rows, "Over all seconds pooled.")


def _energy(found: Findings, engine: Engine) -> list[Table]:
    assert found.profile_energy is not None
    stretches = pl.concat([found.source.segments, found.cut.left_out], how="diagonal").with_columns(
        vessel=pl.col("track").replace_strict(found.tracks["track"], found.tracks["vessel"])
    )
    record = engine.totals(stretches, "cluster").sort("cluster", nulls_last=True)
    outside = "Berthed" if found.params.open_segments else "In no segment"
    whole = "Time with no data counts for nothing."
    return [
        Table(
            name,
            title,
            rows.with_columns(
                (cs.float() - cs.by_name("time_h")).round(1), pl.col("time_h").round(3)
            ),
            note,
        )
        for name, title, rows, note in (
            (
                "profile_energy",
                "Profile's energy",
                found.named(found.profile_energy, "Whole profile"),
                engine.assumptions(),
            ),
            ("record_energy", "Record's energy", found.named(record, outside), whole),
            ("vessel_energy", "Vessels' energy", engine.totals(stretches, "vessel"), whole),
        )
    ]


def _cleaning(found: Findings) -> Table:
    n, p, limits, report = found.cut.changes, found.params, found.limits, found.report
    unavailable = report.repaired["speed not available"]
    steps = [
        ("1 Format", "Rows of the file dropped as unreadable or impossible", "rows",
         report.dropped.total() - report.dropped["duplicate"] - report.dropped[FILTERED]),
        ("1 Format", "Speeds not available: left out, or taken from the positions", "rows",
         unavailable),
        ("1 Format", "Readings of the chosen vessels", "rows", n["readings"]),
        ("2 First cleaning", "Duplicates dropped", "rows", report.dropped["duplicate"]),
        ("2 First cleaning", "Resampled to 1 Hz", "s", n["seconds"]),
        ("2 First cleaning", "Moved by the 3 s moving average", "s", n["averaged"]),
        ("3 Low speeds", f"Under {p.idle_kn:g} kn for over {p.stop_s:g} s: set to zero", "s",
         n["stopped"]),
        ("4 Gaps", "Interpolated between readings", "s", n["interpolated"]),
        ("4 Gaps", f"In gaps of over {limits.gap_s:g} s: filled with zeros", "s", n["filled"]),
        ("4 Gaps", "Longer gaps, at which the record is parted", "gaps", n["gaps"]),
        ("5 Segments", f"Over {limits.top_kn:g} kn: replaced from their neighbours", "rows",
         n["too fast"]),
        ("5 Segments", "Movements of under 5 s: set to zero", "s", n["blips"]),
        ("5 Segments", "Left out as berthed", "s", n["berthed"]),
        ("5 Segments", "Left out for starting or ending under way", "s", n["open"]),
        ("5 Segments", "Kept in segments", "s", len(found.source.speed_kn)),
        ("6 Acceleration", "Spikes replaced from their neighbours", "rows", n["spikes"]),
        ("6 Acceleration", f"Eased to {limits.limit_ms2:g} m/s²", "s", n["eased"]),
        ("7 Smoothing", "Moved by the Savitzky-Golay filter", "s", n["smoothed"]),
    ]  # fmt: skip
    rows = pl.DataFrame(steps, ["step", "change", "unit", "count"], orient="row")
    rows = rows.select("step", "change", "count", "unit")
    return Table("cleaning", "Cleaning", rows, "A move counts from 0.01 kn.")


def _by_k(found: Findings) -> Table:
    conditions = found.conditions
    rows = conditions.by_k.with_columns(cs.float().round(3), chosen=pl.col("k") == conditions.k)
    note = (
        f"The SSE's elbow is at {conditions.elbow}. Unless k is given, the best silhouette from "
        "there on decides, and fewer conditions win a near tie."
    )
    return Table("k", "Number of conditions", rows, note)


def _segments(found: Findings) -> Table:
    rows = (
        found.source.segments.select("cluster", "vessel", *SPAN, length_s="seconds")
        .with_row_index("segment", 1)
        .hstack(pl.DataFrame(found.components.features.round(4), list(FEATURES), orient="row"))
    )
    return Table("segments", "Segments", found.named(rows), look="data")


def _profile(found: Findings) -> Table:
    speed = found.profile.speed_kn
    rows = pl.DataFrame(
        {
            "time_s": np.arange(len(speed)),
            "speed_kn": speed,
            "accel_ms2": acceleration(speed, np.array([0, len(speed)])).round(6) + 0.0,
            "condition": np.repeat(found.piece_conditions + 1, found.profile.seconds),
        }
    )
    return Table("profile", "Profile", rows, look="data")
