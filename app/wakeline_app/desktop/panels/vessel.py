"""One vessel: its particulars, its trips, and what every run says of it."""

from html import escape

import polars as pl
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QTextBrowser, QVBoxLayout, QWidget

from wakeline import Result
from wakeline.formatting import cell, counted, heading
from wakeline.project import Project
from wakeline.results.names import cluster_names
from wakeline.results.outputs import has_other_track
from wakeline.tracks.model import among
from wakeline_app.desktop.model.state import WindowState

_HINT = "Click a track, or search for a vessel by name or MMSI."
_MAX_LISTED = 4
_MAX_VALUES = 6


class VesselPanel(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._vessel = ""
        self.text = QTextBrowser(openLinks=False)
        self.text.setPlaceholderText(_HINT)
        self.text.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.trips_button, self.only_button = QPushButton("All its trips"), QPushButton("Only this")
        self.only_button.setToolTip("Filter to this vessel")
        layout, row = QVBoxLayout(self), QHBoxLayout()
        layout.setContentsMargins(0, 0, 0, 2)
        layout.addWidget(self.text)
        layout.addLayout(row)
        row.addWidget(self.trips_button)
        row.addWidget(self.only_button)
        self.trips_button.clicked.connect(lambda: state.select_vessel(self._vessel, self))
        self.only_button.clicked.connect(lambda: state.narrow(vessels=[self._vessel]))
        state.selection.changed.connect(self._show)
        state.filtered_changed.connect(self._show)

    def showEvent(self, event: object) -> None:
        self._show()

    def _show(self) -> None:
        if not self.isVisible():
            return
        project, vessels = self._state.project.value, self._state.selected_vessels()
        one = len(vessels) == 1 or (vessels and not self._state.selection.value.several)
        self._vessel = vessels[0] if one else ""
        for button in (self.trips_button, self.only_button):
            button.setEnabled(bool(self._vessel))
        if project and self._vessel:
            self.text.setHtml(_page(project, self._vessel))
        else:
            self.text.setPlainText(f"{len(vessels):,} vessels are selected." if vessels else "")


def _page(project: Project, vessel: str) -> str:
    crafts = project.fleet.tracks.filter(vessel=vessel)
    if crafts.is_empty():
        return ""
    craft, trips = (
        crafts.row(0, named=True),
        among(project.fleet.trips, "track", crafts["track"]),
    )
    facts = [
        ("MMSI" if vessel.isdecimal() else "Id", vessel),
        ("IMO", craft["imo"]),
        ("Type", craft["ship_type"]),
        ("Call sign", craft["call_sign"]),
        ("Flag", craft["flag"]),
        *(
            (size.capitalize(), craft[size] and f"{craft[size]:g} m")
            for size in ("length", "beam", "draught")
        ),
        ("Destination", craft["destination"]),
        ("Shared by", crafts.height > 1 and f"{crafts.height} craft"),
        ("Trips", f"{trips.height:,}"),
    ]
    if trips.height:
        sailed, hours = trips["length_nm"].sum(), trips["duration_min"].sum() / 60
        facts += [
            ("Sailed", f"{sailed:,.1f} nm in {hours:,.1f} h"),
            ("First", f"{trips['start'][0]:%Y-%m-%d %H:%M} UTC"),
            ("Last", f"{trips['end'][-1]:%Y-%m-%d %H:%M} UTC"),
        ]
    page = [f"<h3>{escape(craft['name'] or vessel)}</h3>", _table(facts)]
    for run in reversed(project.runs):
        found = _findings(run.result, cluster_names(run.result, run.names), vessel, crafts["track"])
        found += [("Note", note.text) for note in run.notes if note.track in crafts["track"]]
        if found:
            page += [
                f"<p><b>{run.number}. {escape(run.result.record.title)}</b></p>",
                _table(found),
            ]
    return "".join(page)


def _findings(
    result: Result, names: dict[int, str], vessel: str, tracks: pl.Series
) -> list[tuple[str, object]]:
    found: list[tuple[str, object]] = []
    own = pl.col("track").is_in(tracks.implode())
    if (members := result.clustered) is not None and "track" in members.columns:
        sizes = (
            members.filter(own)["cluster"].value_counts().sort("count", "cluster", descending=True)
        )
        found += [(names.get(c, "In no cluster"), f"{n:,}") for c, n in sizes.rows()[:_MAX_LISTED]]
        if (more := sizes.height - _MAX_LISTED) > 0:
            found.append((counted(more, "other"), f"{sizes['count'][_MAX_LISTED:].sum():,}"))
    for table in result.tables:
        if "vessel" not in table.rows.columns or table.rows["vessel"].dtype != pl.String:
            continue
        other = (
            pl.col("other_track").is_in(tracks.implode()) if has_other_track(table.rows) else False
        )
        rows = table.rows.filter((pl.col("vessel") == vessel) | other)
        if rows.height == 1 and table.rows["vessel"].is_unique().all():  # a verdict on each vessel
            said = rows.drop(
                "vessel", "name", "ship_type", "track", "start", "end", "cluster", strict=False
            )
            found += [(heading(c.name), cell(c[0], 3)) for c in said.get_columns()[:_MAX_VALUES]]
        elif rows.height:
            found.append((table.title, f"{rows.height:,}"))
    return found


def _table(facts: list[tuple[str, object]]) -> str:
    rows = (
        f"<tr><td>{escape(k)}&nbsp;&nbsp;</td><td>{escape(str(v))}</td></tr>" for k, v in facts if v
    )
    return f"<table>{''.join(rows)}</table>"
