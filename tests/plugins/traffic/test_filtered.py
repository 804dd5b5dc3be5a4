"""What a filter leaves out is neither a leg nor a silence."""

import shapely

import wakeline
from tests.simulated import along, place, track
from wakeline import Filter
from wakeline.tracks.narrowing import narrow


def test_a_stretch_left_out_makes_no_crossing_and_no_gap(read):
    """The vessel sails fast, then slowly across the line for 20 or 50 minutes, then fast again."""
    line = shapely.LineString(zip(*place([(6500, -500), (6500, 500)]), strict=True))
    for minutes in (20, 50):
        legs = [along([(0, 0), (6000, 0)], 13), along([(6000, 0), (7000, 0)], minutes + 1)[1:]]
        xy = [*legs[0], *legs[1], *along([(7000, 0), (13_000, 0)], 13)[1:]]
        whole = read(track(xy, trip=1))
        fast = narrow(whole, Filter(speed_kn=(8, 40)))
        runs = (wakeline.run("passage-lines", fleet, lines=[line]) for fleet in (whole, fast))
        assert [result.table("crossings").height for result in runs] == [1, 0]
        assert wakeline.run("events", fast, routine=True).table("events").is_empty()
