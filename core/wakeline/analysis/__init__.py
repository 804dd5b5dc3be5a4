"""What plugins share about traffic: legs, stops, fairways and more. See `docs/toolkit.md`."""

from typing import TYPE_CHECKING

from wakeline.lazy import import_on_demand

if TYPE_CHECKING:
    from wakeline.analysis.berths import ANCHORAGE, BERTH, find_places
    from wakeline.analysis.clustering import (
        agreement,
        elbow_of,
        faster_pam,
        members_of,
        silhouette,
        silhouettes,
        summarise,
    )
    from wakeline.analysis.fairways.areas import open_areas
    from wakeline.analysis.fairways.network import find_fairways
    from wakeline.analysis.fairways.use import (
        FAIRWAY_NAME,
        FairwayPieces,
        by_direction,
        describe_fairways,
        lengths_of,
        number_fairways,
        number_fairways_as_before,
        passages_along,
        shapes_of_fairways,
    )
    from wakeline.analysis.nearby_traffic import NearbyTraffic
    from wakeline.analysis.neighbours import tree_order
    from wakeline.analysis.places import XYZ, points_of, with_places
    from wakeline.analysis.rarity import (
        alike_around,
        alike_of_vessel,
        doublings,
        gravest_around,
        rarity_of,
        size_weight,
    )
    from wakeline.analysis.reception import (
        GOOD_RECEPTION,
        RECEPTION_CELL_M,
        heard_share,
        passages_of,
        reception_areas,
    )
    from wakeline.analysis.recognition import (
        found_before,
        match_shapes,
        number_as_before,
        with_cluster_numbers,
        with_new_numbers,
    )
    from wakeline.analysis.stations import COURSE, MAX_SCALE_M, MIN_SCALE_M, scale_at, stations_of
    from wakeline.analysis.stops import (
        HOURS,
        INSHORE_M,
        QUAY_M,
        during,
        judge_stops,
        spans_of,
        stops_of,
    )
    from wakeline.analysis.vessel_kinds import FISHING, LARGE_M, SHIP, VESSEL_KINDS, kinds_of
    from wakeline.arrays import (
        Flags,
        Floats,
        Ints,
        expand_ranges,
        group_ids,
        index_in_group,
        marked_runs,
        offsets_of,
        runs_of,
    )
    from wakeline.formatting import (
        COMPASS,
        WHO,
        counted,
        duration_text,
        first_few,
        heading,
        rounded,
        time_text,
    )
    from wakeline.results.lines import with_lines
    from wakeline.results.members import members_of_layer
    from wakeline.results.names import GROUP
    from wakeline.tracks.legs import STAY_S, Legs
    from wakeline.tracks.model import (
        SILENCE_S,
        SPAN,
        TIME,
        TRIP_COLUMNS,
        TripRules,
        seconds_of,
        timed,
    )
    from wakeline.tracks.paths import Paths, runs_backwards
    from wakeline.tracks.report import FILTERED, ImportReport
    from wakeline.tracks.ship_types import SHIP_TYPES, UNKNOWN
    from wakeline.tracks.trips import midpoints_of

import_on_demand(globals())
