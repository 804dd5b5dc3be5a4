import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulated import GEOD
from wakeline.geo.geodesy import bearing_deg, distance_m, to_degrees, to_ecef, to_local_xy

places = st.tuples(st.floats(-180, 180), st.floats(-88, 88))
bearings = st.floats(0, 360)


@given(places, bearings, st.floats(1, 300_000))
def test_distance_bearing_and_plane_agree_with_pyproj(place, bearing, metres):
    a, b = to_ecef(*place), to_ecef(*GEOD.fwd(*place, bearing, metres)[:2])
    assert distance_m(a, b) == pytest.approx(metres, rel=1e-5)
    assert (bearing_deg(a, b) - bearing + 180) % 360 == pytest.approx(180, abs=0.01)
    east_north = metres * np.array([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))])
    assert to_local_xy(b, a) == pytest.approx(east_north, abs=metres * 1e-4)


@given(places)
def test_degrees_come_back_from_space(place):
    lon, lat = to_degrees(to_ecef(*place))
    assert GEOD.inv(*place, lon, lat)[2] < 1e-3
