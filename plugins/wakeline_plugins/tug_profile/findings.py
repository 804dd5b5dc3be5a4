"""All that a run found, and what it comes to in figures and in words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from wakeline.analysis import Floats, ImportReport, Ints, counted, offsets_of
from wakeline_plugins.tug_profile.components import Components
from wakeline_plugins.tug_profile.conditions import Conditions
from wakeline_plugins.tug_profile.energy import BOUNDS, Engine
from wakeline_plugins.tug_profile.features import FEATURES
from wakeline_plugins.tug_profile.held_out import HeldOut
from wakeline_plugins.tug_profile.markov import Chain
from wakeline_plugins.tug_profile.parameters import TUG_TOP_KN, ProfileParameters
from wakeline_plugins.tug_profile.reference_data import ReferenceData
from wakeline_plugins.tug_profile.segments import Cut
from wakeline_plugins.tug_profile.synthesis import Profile
from wakeline_plugins.tug_profile.validation import ProfileStatistics, Verdict
from wakeline_plugins.tug_profile.vessel_selection import Limits

# The upper ends of the paper's speed bands (table 2), on a tug's scale.
_PACES = {2: "Dead slow", 4: "Slow", 8: "Half speed", 10: "Brisk", 13: "Fast", np.inf: "Full speed"}
_POOR_SCORE = 90
_LITTLE_KEPT = 0.9
_MUCH_SMOOTHED = 0.1


@dataclass(frozen=True, eq=False)
class Findings:
    params: ProfileParameters
    report: ImportReport
    tracks: pl.DataFrame
    limits: Limits
    engine: Engine | None
    cut: Cut
    components: Components
    conditions: Conditions
    chain: Chain
    target: ProfileStatistics
    profile: Profile
    verdict: Verdict
    held_out: HeldOut | None

    @property
    def source(self) -> ReferenceData:
        return self.cut.source

    @cached_property
    def names(self) -> pl.Series:
        """Each condition in words: its pace when under way, its manner, and a speed if need be."""
        words, speeds = [], []
        for c in range(self.conditions.k):
            means = self.components.features[self.source.conditions == c].mean(axis=0)
            own = dict(zip(FEATURES, means, strict=True))
            moving_pct = max(100 - own["idle_pct"], 1)
            pace_kn = 100 * own["mean_speed_kn"] / moving_pct * TUG_TOP_KN / self.limits.top_kn
            changing = (own["accelerating_pct"] + own["slowing_pct"]) / moving_pct
            manner = "steady" if changing < 0.1 else "varying" if changing < 0.4 else "lively"
            pace = next(words for below, words in _PACES.items() if pace_kn < below)
            words.append(f"{pace}, {'often idle' if moving_pct < 50 else manner}")
            speeds.append(f" ({own['mean_speed_kn']:.1f} kn)")
        names = [
            f"C{c + 1} {text}{speeds[c] * (words.count(text) > 1)}" for c, text in enumerate(words)
        ]
        return pl.Series("name", names)

    def named(self, rows: pl.DataFrame, otherwise: str = "") -> pl.DataFrame:
        """With each row's condition in words, in front."""
        name = pl.col("cluster").replace_strict(dict(enumerate(self.names, 1)), default=otherwise)
        return rows.select(name.alias("condition"), pl.all())

    @cached_property
    def piece_conditions(self) -> Ints:
        return np.asarray(self.source.conditions[self.profile.segment])

    @cached_property
    def profile_shares(self) -> Floats:
        seconds = np.bincount(self.piece_conditions, self.profile.seconds, self.conditions.k)
        return np.asarray(seconds / self.params.duration_s)

    @cached_property
    def profile_energy(self) -> pl.DataFrame | None:
        """By condition, and last the whole, with no `cluster`."""
        if self.engine is None:
            return None
        profile, power = self.profile, self.source.power
        power = None if power is None else power[profile.rows(self.source)]
        pieces = self.engine.use(profile.speed_kn, power, offsets_of(profile.seconds))
        pieces = pieces.with_columns(seconds=profile.seconds, cluster=self.piece_conditions + 1)
        whole = self.engine.totals(pieces.with_columns(whole=True), "whole").drop("whole")
        return pl.concat([self.engine.totals(pieces, "cluster"), whole], how="diagonal")

    @property
    def moving_kept(self) -> float:
        return min(self.cut.changes["moving in segments"] / self.cut.changes["moving"], 1.0)

    def metrics(self) -> dict[str, float]:
        verdict, k = self.verdict, self.conditions.k
        metrics = {"score": verdict.score}
        if self.held_out:
            metrics["held_out_score"] = self.held_out.verdict.score
        metrics |= {
            "feature_error_pct": 100 * verdict.error,
            "kl": verdict.kl,
            "rho": verdict.rho,
            "share_gap_pct": 100 * np.abs(self.profile_shares - self.source.shares(k)).max(),
            "segments": len(self.source),
            "moving_time_kept_pct": 100 * self.moving_kept,
            "berthed_h": self.cut.changes["berthed"] / 3600,
            "components": self.components.kept,
            "conditions": k,
            "silhouette": self.conditions.by_k.filter(k=k)["silhouette"].item(),
            "viterbi_agreement": self.chain.viterbi,
        }
        if self.profile_energy is not None:
            metrics |= self.profile_energy.select(r"^.*_(energy|fuel|co2)_.*$").row(-1, named=True)
        return metrics

    def summary(self) -> str:
        vessels = self.source.segments["vessel"].n_unique()
        text = (
            f"A {self.params.duration_s:,} s profile stands for "
            f"{len(self.source.speed_kn) / 3600:,.1f} hours of {counted(vessels, 'vessel')}, "
            f"in {self.conditions.k} conditions. It scores "
            f"{self.verdict.score:.1f} of 100 against that record"
        )
        if self.held_out:
            text += (
                f", and one built without {self.held_out.what} scores "
                f"{self.held_out.verdict.score:.1f} against what it never saw"
            )
        if self.engine is None or self.profile_energy is None:
            return text + "."
        whole = self.profile_energy.row(-1, named=True)
        energy, fuel, co2 = (
            " to ".join(dict.fromkeys(f"{whole[f'{bound}_{name}']:,.0f}" for bound in BOUNDS))
            for name in ("energy_kwh", "fuel_kg", "co2_kg")
        )
        basis = (
            "By the measured power"
            if self.params.power
            else f"With {self.engine.rated_kw:,.0f} kW engines, from free sailing to pushing,"
        )
        return f"{text}. {basis} it takes {energy} kWh and {fuel} kg of fuel, or {co2} kg of CO2."

    def warnings(self) -> list[str]:
        notes = [
            f"{source.path.name} names no unit for its speeds, which were taken as knots. If they "
            "are not, say so in the import settings (`speed_unit`)."
            for source in self.report.sources
            if not source.speed_unit_known and "lon" not in source.columns
        ][:1]
        if self.moving_kept < _LITTLE_KEPT:
            notes.append(f"The segments hold only {self.moving_kept:.0%} of the time under way.")
        if self.verdict.score < _POOR_SCORE:
            rare = self.target.features[-4:-2].min() / 100 * self.params.duration_s < 10
            notes.append(
                "The score is low"
                + (
                    ": the record has too few seconds of clear acceleration for a profile to "
                    "match their share."
                    if rare and self.params.selection == "search"
                    else ", so check the features before relying on this profile."
                )
            )
        if self.profile.smoothed_s > _MUCH_SMOOTHED * self.params.duration_s:
            notes.append(
                f"{self.profile.smoothed_s:,} s of the profile are smoothing rather than recorded "
                "data, since the record offered too few pieces whose speeds meet."
            )
        if self.held_out is None:
            notes.append("The record is too short to hold a part of it out for a second score.")
        for c, name in enumerate(self.names):
            if not self.chain.departures[c]:
                notes.append(f"Nothing ever follows {name}, so its row takes the overall shares.")
            elif self.chain.transitions[c, c] > 1 - 1e-6:
                notes.append(f"{name} is never left in the record, though the profile leaves it.")
        if self.engine and self.source.power is not None:
            peak_kw = np.nanmax(np.abs(self.source.power), initial=0) * self.engine.power_unit_kw
            if not 0.2 < peak_kw / self.engine.rated_kw < 1.2:
                notes.append(
                    f"The measured power peaks at {peak_kw:,.0f} kW, for engines rated at "
                    f"{self.engine.rated_kw:,.0f} kW. Check its unit, and the rated power."
                )
        return notes
