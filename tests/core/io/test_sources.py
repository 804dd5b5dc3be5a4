"""One invented fleet, as many kinds of source give it."""

import bz2
import io
import json
import lzma
import tarfile
import zipfile
from datetime import timedelta

import numpy as np
import polars as pl
import pyarrow as pa
import pyogrio
import pyproj
import pytest
import shapely
from pyais import encode_dict

import wakeline
from tests.core.io.writers import rmc, sentence, tag
from tests.simulated import GEOD, KNOT, START, track
from wakeline import WakelineError
from wakeline.errors import AmbiguityError
from wakeline.io import blocks

NORTH_SEA = (4.0, 54.0)


def ship(mmsi, course, knots, origin=NORTH_SEA):
    way = np.array([np.sin(np.radians(course)), np.cos(np.radians(course))]) * knots * KNOT * 60
    rows = track(np.arange(20)[:, None] * way, vessel=mmsi, origin=origin, sog=knots, cog=course)
    return rows.rename({"vessel": "mmsi"}).with_columns(pl.col("lon", "lat").round(6))


FLEET = pl.concat([ship(257000001, 25.0, 12.0), ship(257000002, 200.0, 9.0)])
ROWS = FLEET.with_columns(iso=pl.col("time").dt.strftime("%FT%TZ")).to_dicts()
SHIPS = [ROWS[:20], ROWS[20:]]


def assert_is_the_fleet(fleet):
    fixes = fleet.load().fixes
    assert fleet.tracks.height == 2
    assert fixes["time"].to_list() == FLEET["time"].to_list()
    for name, error in {"lon": 2e-5, "lat": 2e-5, "sog": 0.1, "cog": 0.5}.items():
        assert fixes[name].to_list() == pytest.approx(FLEET[name].to_list(), abs=error), name


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def aisstream(row):
    about = {
        "MMSI": row["mmsi"],
        "ShipName": "NORD  ",
        "latitude": row["lat"],
        "longitude": row["lon"],
    }
    about["time_utc"] = f"{row['time']:%Y-%m-%d %H:%M:%S}.000000 +0000 UTC"
    report = {"Cog": row["cog"], "Sog": row["sog"], "Timestamp": 0, "MessageID": 1}
    report |= {"Latitude": row["lat"], "Longitude": row["lon"], "UserID": row["mmsi"]}
    return {
        "Message": {"PositionReport": report},
        "MessageType": "PositionReport",
        "MetaData": about,
    }


def plain(row, *names):
    return {name: row[name] for name in names} | {"timestamp": row["iso"]}


def line_feature(rows, **properties):
    geometry = {"type": "LineString", "coordinates": [[r["lon"], r["lat"]] for r in rows]}
    return {
        "type": "Feature",
        "geometry": geometry,
        "properties": {"mmsi": rows[0]["mmsi"], **properties},
    }


def placemark(row, n):
    return (
        f"<Placemark><name>{n}</name><TimeStamp><when>{row['iso']}</when></TimeStamp>"
        f"<Point><coordinates>{row['lon']},{row['lat']},0</coordinates></Point></Placemark>"
    )


def zipped(name, text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return content.getvalue()


def tarred(mode):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode=mode) as archive:
        for n, rows in enumerate(FLEET.partition_by("mmsi")):
            member = tarfile.TarInfo(f"./days/{n}.csv")
            member.size = len(table := rows.write_csv().encode())
            archive.addfile(member, io.BytesIO(table))
    return content.getvalue()


def with_points(spell, crs=4326):
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(
        FLEET["lon"], FLEET["lat"]
    )
    points = shapely.set_srid(shapely.points(x, y), crs)
    return FLEET.drop("lon", "lat").with_columns(where=pl.Series(list(spell(points)))).write_csv()


def local(hours, **columns):
    time = (pl.col("time") + timedelta(hours=hours)).dt.replace_time_zone(None)
    return FLEET.with_columns(time, **{name: pl.lit(v) for name, v in columns.items()}).write_csv()


def respelt(*columns):
    return FLEET.with_columns(*columns).write_csv()


TABLE, PLACE = FLEET.write_csv(), pl.col("lon", "lat")
KOREAN = dict(zip(FLEET.columns, ["선박번호", "일시", "경도", "위도", "속력", "침로"], strict=True))
CHINESE = dict(zip(FLEET.columns[1:], ["时间", "经度", "纬度", "航速(节)", "航向"], strict=True))
FOLDERS = "".join(
    f"<Folder><name>{rows[0]['mmsi']}</name>"
    + "".join(placemark(row, n) for n, row in enumerate(rows))
    + "</Folder>"
    for rows in SHIPS
)
FILES = {
    "aisstream.jsonl": lines(map(aisstream, ROWS)),
    "cut short.jsonl": lines(plain(r, "mmsi", "lon", "lat") for r in ROWS) + '{"mmsi": 25',
    "envelope.json": json.dumps(
        {"METADATA": {"CURSOR": "a"}, "DATA": [plain(r, "mmsi", "lon", "lat") for r in ROWS]},
        indent=1,
    ),
    "aishub.json": json.dumps([{"ERROR": False}, [plain(r, "mmsi", "lon", "lat") for r in ROWS]]),
    "by vessel.json": json.dumps(
        [{"mmsi": s[0]["mmsi"], "positions": [plain(r, "lon", "lat") for r in s]} for s in SHIPS]
    ),
    "by key.json": json.dumps({s[0]["mmsi"]: [plain(r, "lon", "lat") for r in s] for s in SHIPS}),
    "nested.json": json.dumps(
        [
            {"id": n, "vessel": {"id": r["mmsi"]}, "timestamp": "2025-01-01T00:00Z"}
            | {"last": plain(r, "lon", "lat")}
            for n, r in enumerate(ROWS)
        ]
    ),
    "times.geojson": json.dumps(
        {
            "features": [
                line_feature(s, coordTimes=[r["iso"] for r in s], time="2024") for s in SHIPS
            ]
        }
    ),
    "moving features.json": json.dumps(
        {
            "type": "FeatureCollection",
            "features": [
                {
                    "type": "Feature",
                    "id": s[0]["mmsi"],
                    "temporalGeometry": {
                        "type": "MovingPoint",
                        "datetimes": [r["iso"] for r in s],
                        "coordinates": [[r["lon"], r["lat"]] for r in s],
                    },
                }
                for s in SHIPS
            ],
        }
    ),
    "points.kmz": zipped("doc.kml", f"<kml><Document>{FOLDERS}</Document></kml>"),
    "a.csv.xz": lzma.compress(TABLE.encode()),
    "a.csv.bz2": bz2.compress(TABLE.encode()),
    "a.csv.zst": pa.compress(TABLE.encode(), "zstd", asbytes=True),
    "a.tar": tarred("w"),
    "a.tgz": tarred("w:gz"),
    "a.tar.xz": tarred("w:xz"),
    "wkb.csv": with_points(lambda points: shapely.to_wkb(points, hex=True)),
    "postgis.csv": with_points(lambda p: shapely.to_wkb(p, hex=True, include_srid=True), 25831),
    "ewkt.csv": with_points(lambda p: (f"SRID=25831;{point.wkt}" for point in p), 25831),
    "pair.csv": FLEET.with_columns(LatLon=pl.format("{}, {}", "lat", "lon"))
    .drop("lon", "lat")
    .write_csv(),
    "raw.csv": respelt((PLACE * 600_000).round().cast(int), pl.col("cog") * 10),
    "millionths.csv": respelt((PLACE * 1e6).round().cast(int)),
    "minutes.csv": respelt(PLACE // 1 * 100 + PLACE % 1 * 60),
    "radians.csv": respelt(pl.col("cog").radians()),
    "hours.csv": local(8, tz=8),
    "half hours.csv": local(-3.5, utc_offset="-0330"),
    "zone names.csv": local(9, timezone="Asia/Seoul"),
    "korean.csv": FLEET.rename(KOREAN).write_csv().encode("cp949"),
    "chinese.csv": FLEET.rename(CHINESE).write_csv().encode("gbk"),
    "danish.csv": "".join(
        f"{r['time']:%d/%m/%Y %H:%M:%S};Class A;{r['mmsi']};{r['lat']};{r['lon']};Under way;0;"
        f"{r['sog']};{r['cog']};;Unknown;;;Cargo\n".replace(".", ",")
        for r in ROWS
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_source_gives_the_same_fleet(save, name):
    assert_is_the_fleet(wakeline.read(save(FILES[name], name=name)))


def test_lines_whose_measure_is_the_time(tmp_path):
    vertices = (
        ", ".join(f"{r['lon']} {r['lat']} {r['time'].timestamp()}" for r in s) for s in SHIPS
    )
    shapes = shapely.from_wkt([f"LINESTRING M ({text})" for text in vertices])
    table = pa.table({"mmsi": [s[0]["mmsi"] for s in SHIPS], "shape": shapely.to_wkb(shapes)})
    where = {"geometry_name": "shape", "geometry_type": "Unknown", "crs": "EPSG:4326"}
    pyogrio.write_arrow(table, path := tmp_path / "tracks.gpkg", **where)
    assert_is_the_fleet(wakeline.read(path))


def test_the_report_says_what_was_assumed(save):
    assert "the encoding cp949" in wakeline.read(save(FILES["korean.csv"])).report.notes()
    assert "courses in radians" in wakeline.read(save(FILES["radians.csv"])).report.notes()


@pytest.mark.parametrize("name", ["a.csv.xz", "a.csv.bz2", "a.csv.zst", "a.tgz"])
def test_a_compressed_file_that_is_cut_short_is_refused(save, name):
    with pytest.raises(WakelineError, match="damaged or cut short"):
        wakeline.read(save(FILES[name][:-60], name=name))


def test_a_pattern_names_files(save):
    folder = save(TABLE, name="[1] day.csv").parent
    (folder / "notes.txt").write_text("mmsi,time,lon,lat\nx,y,z,w\n")
    assert_is_the_fleet(wakeline.read(folder / "[1]*.csv"))
    with pytest.raises(WakelineError, match="no file has such a name"):
        wakeline.read(folder / "*.gpx")


@pytest.mark.parametrize(
    "columns",
    [
        {"b": pl.col("lat"), "l": pl.col("lon")},
        {"e": pl.col("lon") * 1e5 + 2e5, "n": pl.col("lat") * 111_000},
        {"where": pl.format("{} {}", pl.col("lat") + 1e-5, pl.col("lon") + 1e-5)},
    ],
)
def test_no_speed_log_is_made_while_a_column_may_hold_positions(read, columns):
    content = FLEET.with_columns(**columns).drop("lon", "lat").write_csv()
    with pytest.raises(AmbiguityError, match="may hold positions"):
        read(content)
    assert "lon" not in read(content, columns={"lon": ""}).columns


@pytest.mark.parametrize("origin", [(4.0, 54.0), (122.5, 31.0), (9.5, 43.5)])
def test_swapped_positions_are_asked_about(read, origin):
    """Swapped, the first is in the Indian Ocean, the second nowhere, and the third in Africa."""
    content = ship(257000001, 70.0, 9.0, origin).rename({"lon": "lat", "lat": "lon"}).write_csv()
    with pytest.raises(AmbiguityError, match="swapped"):
        read(content)
    fleet = read(content, columns={"lon": "lat", "lat": "lon"})
    assert fleet.trips["start_lon", "start_lat"].row(0) == origin


def test_a_unit_is_judged_where_vessels_first_move(read, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 8000)
    at_rest = pl.concat(ship(mmsi, 0.0, 0.0) for mmsi in range(211000001, 211000009))
    fleet = read(pl.concat([at_rest, FLEET]).with_columns(pl.col("cog").radians()).write_csv())
    assert fleet.load().fixes["cog"].tail(40).to_list() == FLEET["cog"].to_list()


def test_a_barge_on_the_rhine_is_not_swapped(read):
    assert read(ship(211000001, 0.0, 0.0, (7.0, 50.9))).report.rows_kept == 20
    barge = ship(211000001, 10.0, 9.0, (7.0, 50.9))
    assert read(barge).trips.height == read(barge.drop("cog")).trips.height == 1
    assert read(barge.drop("sog", "cog"), columns={"lon": "lon"}).trips.height == 1


@pytest.mark.parametrize(
    ("dates", "order", "days"),
    [
        (["24-03-14"], "ymd", ["2024-03-14"]),
        (["24-03-14"], "dmy", ["2014-03-24"]),
        (["24/03/14", "24/03/15"], None, ["2024-03-14", "2024-03-15"]),
        (["14.03.24", "15.03.24"], None, ["2024-03-14", "2024-03-15"]),
        (["03/14/24"], None, ["2024-03-14"]),
    ],
)
def test_two_digit_years(read, dates, order, days):
    content = "time,lon,lat\n" + "".join(f"{date} 09:00,4,54\n" for date in dates)
    times = read(content, date_order=order).load().fixes["time"]
    assert times.dt.strftime("%F").to_list() == days


def test_numbered_points_are_one_boats(read):
    rows = FLEET.head(20).drop("mmsi").with_columns(name=pl.format("WP{}", pl.int_range(20)))
    assert (
        read(rows).trips.height
        == read(rows.rename({"name": "ID"}), rows[:2].rename({"name": "ID"})).trips.height
        == 1
    )


def test_a_short_list_with_a_record_on_each_line_loses_no_row(save):
    text = "[\n" + ",\n".join(json.dumps(plain(r, "lon", "lat")) for r in ROWS[:2]) + "\n]"
    report = wakeline.read(save(text, name="a.json")).report
    assert (report.rows_read, report.rows_kept) == (2, 2)


def test_of_a_local_time_and_utc_the_second_is_taken(read):
    other = (pl.col("time") + timedelta(hours=9)).dt.strftime("%F %T")
    rows = FLEET.select(other.alias("Time (KST)"), pl.exclude("time"), Report_time_UTC="time")
    assert_is_the_fleet(read(rows.write_csv()))


def test_a_column_named_type_is_the_ship_type_only_if_it_holds_some(read):
    for value, kind in ((52, "tug"), (1, "unknown"), ("Class A", "unknown")):
        assert read(FLEET.with_columns(TYPE=pl.lit(value))).tracks["ship_type"][0] == kind


@pytest.mark.parametrize("reference", ["T", "R"])
def test_a_radar_target_is_placed_by_range_and_bearing(read, reference):
    log = []
    for own, target in zip(*SHIPS, strict=True):
        bearing, _, metres = GEOD.inv(own["lon"], own["lat"], target["lon"], target["lat"])
        bearing = (bearing - 25 * (reference == "R")) % 360
        ttm = f"RATTM,7,{metres / 1852:.5f},{bearing:.3f},{reference},9,200,T,1,1,N,,T,,,A"
        log += [rmc(own), sentence("HEHDT,25.0,T"), sentence(ttm)]
    assert_is_the_fleet(read("\n".join(log)))


@pytest.mark.parametrize("named", [True, False])
def test_two_stations_may_use_one_sequence_id_at_once(read, named):
    statics = [
        encode_dict(
            {"type": 5, "mmsi": s[0]["mmsi"], "shipname": name}, sentence_type="VDM", seq_id=3
        )
        for s, name in zip(SHIPS, ["ALFA", "BRAVO"], strict=True)
    ]
    parts = [(0, 0), (1, 0), (1, 1), (0, 1)] if named else [(0, 0), (1, 0), (0, 1), (1, 1)]
    stamp = f"c:{START.timestamp():.0f}"
    log = [tag(stamp + f",s:{n}" * named) + statics[n][part] for n, part in parts]
    for s in SHIPS:
        report = {"type": 1, "mmsi": s[0]["mmsi"], "lon": 4, "lat": 54}
        log += [tag(stamp) + encode_dict(report, sentence_type="VDM")[0]]
    assert read("\n".join(log)).tracks["name"].to_list() == ["ALFA", "BRAVO"]
