"""Simulated fixes written in each format, by other libraries than those that read them here."""

import gzip
import shutil
import zipfile
from functools import reduce
from operator import xor

import geopandas
import polars as pl
import pyais
import xlsxwriter

from tests.simulated import KNOT, START, along, track

ISO = "%Y-%m-%dT%H:%M:%SZ"


def voyage(mmsi=257000001, origin=(5.0, 60.0), start=START, fixes=8, name="NORD", ship_type=70):
    """Due east at 300 m a minute, with MarineCadastre's fields under plain names."""
    rows = track(along([(0, 0), (300 * (fixes - 1), 0)], fixes), origin=origin, start=start)
    return rows.select(
        pl.lit(mmsi).alias("mmsi"),
        "time",
        pl.col("lon", "lat").round(5),
        sog=9.7,
        cog=90.0,
        name=pl.lit(name),
        ship_type=ship_type,
    )


def sentence(body, start="$"):
    return f"{start}{body}*{reduce(xor, body.encode(), 0):02X}"


def tag(body):
    return sentence(body, "\\") + "\\"


def position(row, kind=1, **more):
    fields = {"speed": row["sog"], "course": row["cog"], "lon": row["lon"], "lat": row["lat"]}
    (line,) = pyais.encode_dict(
        {"type": kind, "mmsi": row["mmsi"]} | fields | more, sentence_type="VDM"
    )
    return line


def static(row, **more):
    fields = {"mmsi": row["mmsi"], "shipname": row["name"], "ship_type": row["ship_type"]}
    return pyais.encode_dict({"type": 5} | fields | more, sentence_type="VDM", seq_id=3)


def place(row):
    def angle(value, digits, sides):
        degrees, minutes = divmod(round(abs(value) * 60, 4), 60)
        return f"{degrees:0{digits}.0f}{minutes:07.4f},{sides[value < 0]}"

    return f"{angle(row['lat'], 2, 'NS')},{angle(row['lon'], 3, 'EW')}"


def rmc(row):
    motion = f"{row['sog']},{row['cog']}"
    return sentence(f"GPRMC,{row['time']:%H%M%S},A,{place(row)},{motion},{row['time']:%d%m%y},,,A")


def gga(row):
    return sentence(f"GPGGA,{row['time']:%H%M%S}.00,{place(row)},1,09,0.9,4.0,M,45.0,M,,")


def csv(rows, path):
    rows.write_csv(path, datetime_format=ISO)


def packed_csv(rows, path):
    path.write_bytes(gzip.compress(rows.write_csv(datetime_format=ISO).encode(), mtime=0))


def zipped_csv(rows, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for n, half in enumerate((rows[::2], rows[1::2])):
            archive.writestr(f"days/{n}.csv", half.write_csv(datetime_format=ISO))


def workbook(rows, path):
    with xlsxwriter.Workbook(path, {"remove_timezone": True}) as book:
        sheet(book, [rows.columns, *rows.rows()])


def sheet(book, rows, name=None, at=(0, 0)):
    page, as_time = book.add_worksheet(name), book.add_format({"num_format": "dd/mm/yy hh:mm"})
    for r, row in enumerate(rows, at[0]):
        for c, value in enumerate(row, at[1]):
            page.write(r, c, value, as_time if hasattr(value, "isoformat") else None)
    return page


def points(rows, crs):
    table = rows.drop("lon", "lat").to_pandas()
    shapes = geopandas.points_from_xy(rows["lon"], rows["lat"], crs=4326)
    return geopandas.GeoDataFrame(table, geometry=shapes).to_crs(crs)


def gis(rows, path):
    if path.suffix == ".shp":  # which has no field for a date with a time
        rows = rows.with_columns(pl.col("time").dt.to_string(ISO))
    points(rows, 3857).to_file(path)


def zipped_shapefile(rows, path):
    (folder := path.with_suffix("")).mkdir()
    gis(rows, folder / "fixes.shp")
    shutil.make_archive(folder, "zip", folder)


def ais(rows, path):
    lines = []
    for row in rows.sort("time").iter_rows(named=True):
        messages = [position(row, 18 if row["mmsi"] % 2 else 1), *static(row)]
        lines += [tag(f"s:pier,c:{row['time'].timestamp():.0f}") + line for line in messages]
    path.write_text("\n".join(lines) + "\n")


def gps(rows, path):
    path.write_text("".join(f"{gga(row)}\n{rmc(row)}\n" for row in rows.iter_rows(named=True)))


def gpx_text(*tracks):
    point = '<trkpt lat="{lat}" lon="{lon}"><time>{time:%Y-%m-%dT%H:%M:%SZ}</time>{more}</trkpt>\n'
    text = '<?xml version="1.0"?>\n<gpx xmlns="http://www.topografix.com/GPX/1/0">\n'
    for rows in tracks:
        text += f"<trk><name>{rows['name'][0]}</name><trkseg>\n"
        for row in rows.iter_rows(named=True):
            more = f"<course>{row['cog']}</course><speed>{row['sog'] * KNOT}</speed>"
            text += point.format(more=more, **row)
        text += "</trkseg></trk>\n"
    return text + "</gpx>\n"


WRITERS = {
    "fixes.csv": csv,
    "fixes.csv.gz": packed_csv,
    "days.zip": zipped_csv,
    "fixes.xlsx": workbook,
    "fixes.parquet": lambda rows, path: rows.to_pandas().to_parquet(path),
    "wkb.parquet": lambda rows, path: points(rows, 3857).to_parquet(path),
    "arrow.parquet": lambda rows, path: points(rows, 4326).to_parquet(
        path, geometry_encoding="geoarrow"
    ),
    "fixes.gpkg": gis,
    "fixes.shp": gis,
    "shapefile.zip": zipped_shapefile,
    "fixes.geojson": gis,
    "ais.nmea": ais,
    "gps.nmea": gps,
    "track.gpx": lambda rows, path: path.write_text(gpx_text(rows)),
}
ONE_VESSEL = ("gps.nmea", "track.gpx")
