"""Power, fuel and CO2, from measured power or, as a range, from speed."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline import Fleet, WakelineError
from wakeline.analysis import Flags, Floats, Ints
from wakeline.plugin import Context
from wakeline_plugins.tug_profile.features import IDLE_KN
from wakeline_plugins.tug_profile.parameters import ProfileParameters
from wakeline_plugins.tug_profile.reference_data import batches_of
from wakeline_plugins.tug_profile.vessel_selection import Limits

BOUNDS = ("low", "high")

_TUG_KW = 5370.0  # the paper's tug, of 7,200 hp
_SEA_MARGIN = 1.10  # US EPA, for coastal waters
_MIN_LOAD = 0.02
_FUELS = {"mgo": ("marine gas oil", 3.206), "hfo": ("heavy fuel oil", 3.114), "lng": ("LNG", 2.750)}
_POWER_UNITS_KW = {"kw": 1.0, "mw": 1000.0, "w": 0.001, "hp": 0.7457, "bhp": 0.7457, "ps": 0.7355}
_LOAD = r"c?(\d{1,2}) ?[=:] ?(\d{1,3}(?:\.\d+)?) ?%?"


@dataclass(frozen=True)
class Engine:
    params: ProfileParameters
    rated_kw: float
    design_kn: float
    loads: dict[int, float]
    """Fixed loads, by condition."""
    power_unit_kw: float

    def use(
        self, speed_kn: Floats, power: Floats | None, offsets: Ints, stops: Flags | None = None
    ) -> pl.DataFrame:
        """For each stretch the main engines' energy and fuel, and the auxiliaries' energy."""
        long = np.diff(offsets) > 60 * self.params.push_min
        long_stops = long & (False if stops is None else stops)
        return pl.concat(
            self._use(
                speed_kn[rows],
                None if power is None else power[rows],
                own,
                long_stops[first : first + len(own) - 1],
            )
            for first, rows, own in batches_of(offsets)
        )

    def _use(
        self, speed_kn: Floats, power: Floats | None, offsets: Ints, long_stops: Flags
    ) -> pl.DataFrame:
        p, seconds = self.params, np.diff(offsets)
        berthed = np.repeat(long_stops, seconds)
        working = (speed_kn < p.push_kn) & ~berthed
        part = speed_kn / self.design_kn
        free = (_SEA_MARGIN * part * part * part).clip(_MIN_LOAD, 1) * (speed_kn >= IDLE_KN)
        loads = [free, np.maximum(free, working * (p.push_load_pct / 100))]
        if power is not None:
            measured = np.abs(power) * self.power_unit_kw / self.rated_kw  # astern may be negative
            loads = [np.where(np.isnan(measured), guess, measured) for guess in loads]

        def hours(values: Floats | Flags) -> Floats:
            return np.asarray(np.add.reduceat(values, offsets[:-1], dtype=float) / 3600)

        working_h, berthed_h = hours(working), hours(berthed)
        sea_h = seconds / 3600 - working_h - berthed_h
        columns: dict[str, Floats] = {
            "auxiliary_kwh": p.berth_kw * berthed_h + p.working_kw * working_h + p.sea_kw * sea_h,
        }
        for bound, load in zip(BOUNDS, loads, strict=True):
            columns[f"{bound}_kwh"] = self.rated_kw * hours(load)
            columns[f"{bound}_kg"] = hours(self._kg_an_hour(load))
        return pl.DataFrame(columns)

    def _kg_an_hour(self, load: Floats) -> Floats:
        """The Fourth IMO GHG Study's fuel rate, which rises away from the best load."""
        within = np.minimum(load, 1)
        g_kwh = self.params.base_g_kwh * ((0.455 * within - 0.710) * within + 1.280)
        return np.asarray(load * g_kwh * (self.rated_kw / 1000))

    def totals(self, stretches: pl.DataFrame, by: str) -> pl.DataFrame:
        """Sums of rows of `use` that have `seconds` and `cluster`. Known loads replace guesses."""
        hours, kg = pl.col("seconds") / 3600, self._kg_an_hour(np.array([*self.loads.values()]))
        kw = {condition: load * self.rated_kw for condition, load in self.loads.items()}
        fixed_kwh, fixed_kg = (
            pl.col("cluster").replace_strict(rates, default=None, return_dtype=pl.Float64) * hours
            for rates in (kw, dict(zip(self.loads, kg.tolist(), strict=True)))
        )
        auxiliary = pl.col("auxiliary_kwh")
        kwh = {b: (fixed_kwh.fill_null(pl.col(f"{b}_kwh")) + auxiliary).sum() for b in BOUNDS}
        auxiliary_kg = auxiliary * self.params.base_g_kwh / 1000
        fuel = {b: (fixed_kg.fill_null(pl.col(f"{b}_kg")) + auxiliary_kg).sum() for b in BOUNDS}
        co2 = _FUELS[self.params.fuel][1]
        return (
            stretches.group_by(by)
            .agg(
                hours.sum().alias("time_h"),
                *((kwh[b] / hours.sum()).alias(f"{b}_power_kw") for b in BOUNDS),
                *(kwh[b].alias(f"{b}_energy_kwh") for b in BOUNDS),
                *(fuel[b].alias(f"{b}_fuel_kg") for b in BOUNDS),
                *((fuel[b] * co2).alias(f"{b}_co2_kg") for b in BOUNDS),
            )
            .sort(by)
        )

    def assumptions(self) -> str:
        p, (fuel, co2) = self.params, _FUELS[self.params.fuel]
        guess = (
            f"the low estimate is free sailing, with a load of {_SEA_MARGIN:g} × (speed / "
            f"{self.design_kn:g} kn)³; the high one also pushes at {p.push_load_pct:g}% load "
            f"whenever under {p.push_kn:g} kn, but for stops of over {p.push_min:g} min"
        )
        known = ", ".join(f"C{c} {100 * load:g}%" for c, load in self.loads.items())
        return (
            f"Main engines of {self.rated_kw:,.0f} kW. "
            + (
                f"Their power is that measured in '{p.power}'. Where that is blank, {guess}. "
                if p.power
                else f"Speed cannot show how hard a tug pushes, so {guess}. "
            )
            + (f"These loads are fixed: {known}. " if known else "")
            + f"Auxiliaries add {p.berth_kw:g} kW berthed, {p.working_kw:g} kW working and "
            f"{p.sea_kw:g} kW at sea. Base fuel rate {p.base_g_kwh:g} g/kWh, more at low load; "
            f"{fuel} gives {co2:g} kg of CO2 a kg."
        )


def choose_engine(
    fleet: Fleet, params: ProfileParameters, limits: Limits, context: Context
) -> Engine | None:
    """The engine as described, or nothing where a tug's would make no sense."""
    loads = _loads(params.loads or "")
    if params.power and loads:
        raise WakelineError("Give either measured power or known loads, not both.")
    likely = [name for name in fleet.measurements if re.search(r"power|kw\b", name, re.I)]
    if likely and not params.power:
        context.warn(
            f"The column '{likely[0]}' was not used. If it is the main engines' measured power, "
            "choose it as Measured power (`power`)."
        )
    if not (limits.tug_like or params.rated_kw):
        context.warn("For energy and fuel, give this craft's rated power (`rated_kw`).")
        return None
    words = re.findall(r"[a-z]+|%", (params.power or "").lower())
    rated_kw = params.rated_kw or _TUG_KW
    units = _POWER_UNITS_KW | dict.fromkeys(("%", "pct", "percent"), rated_kw / 100)
    unit_kw = units.get(words[-1] if words else "", 1.0)
    return Engine(params, rated_kw, params.design_kn or limits.top_kn, loads, unit_kw)


def _loads(text: str) -> dict[int, float]:
    text = " ".join(text.lower().split())
    loads = {int(condition): float(load) / 100 for condition, load in re.findall(_LOAD, text)}
    if re.sub(_LOAD, "", text).strip(",; ") or max(loads.values(), default=0) > 1:
        raise WakelineError(
            f"loads: '{text[:60]}' cannot be read. Write a condition's number and a load from 0 "
            "to 100 percent, as in 1=30, 2=45.5."
        )
    return dict(sorted(loads.items()))
