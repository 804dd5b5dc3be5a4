import json
import re
from pathlib import Path

import polars as pl
import pytest

from tests.simulated import GEOD, passages
from wakeline import WakelineError, analysis, geo

DOCS = Path(__file__).parents[3] / "docs"


def test_trips_and_layers_are_geodataframes(harbour, routes):
    trips = harbour.filter(vessels=["v1", "v2"]).to_geopandas()
    assert (trips.crs.to_epsg(), set(trips["vessel"])) == (4326, {"v1", "v2"})
    lengths_nm = [GEOD.geometry_length(line) / 1852 for line in trips.geometry]
    assert lengths_nm == pytest.approx(list(trips["length_nm"]), rel=0.005)
    assert list(routes.to_geopandas("routes")["name"]) == routes.table("routes")["route"].to_list()
    assert set(routes.to_geopandas("corridors").geom_type) <= {"Polygon", "MultiPolygon"}
    assert "cluster" in routes.to_geopandas()
    with pytest.raises(WakelineError, match=r"Choose from: .*routes"):
        routes.to_geopandas("lines")


def test_a_notebook_shows_users_text_as_text(read):
    fleet = read(passages(each=2).with_columns(name=pl.lit("<b>x</b>")))
    assert ("&lt;b&gt;x" in fleet._repr_html_(), "<b>x" in fleet._repr_html_()) == (True, False)
    assert "<b>x" not in fleet.explore().get_root().render()


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, shown = {}, []
    for cell in json.loads((DOCS / "example.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            *statements, last = "".join(cell["source"]).splitlines()
            exec("\n".join(statements), names)
            value = eval(last, names)
            shown.append(getattr(value, "_repr_png_", lambda: None)() or value._repr_html_())
    assert sum(isinstance(one, bytes) and one.startswith(b"\x89PNG") for one in shown) == 2
    assert sum(isinstance(one, str) and "<iframe" in one for one in shown) == 1


@pytest.mark.parametrize("package", [analysis, geo])
def test_every_public_name_is_in_the_manual(package):
    documented = set(re.findall(r"`(\w+)", (DOCS / "toolkit.md").read_text("utf-8")))
    assert not set(package.__all__) - documented
    assert all(hasattr(package, name) for name in package.__all__)
