"""Runs in DuckDB's own environment: `python reading_duckdb.py FILE`.

It reads a CSV of fixes, drops the duplicates, sorts them, and splits them at gaps.
"""

import sys

import duckdb

QUERY = """
CREATE TABLE fixes AS
WITH once AS (SELECT DISTINCT ON (vessel, time) * FROM read_csv(?)),
steps AS (SELECT *, time - lag(time) OVER track AS step FROM once
          WINDOW track AS (PARTITION BY vessel ORDER BY time))
SELECT *, count(*) FILTER (step > INTERVAL 30 MINUTE) OVER track AS piece FROM steps
WINDOW track AS (PARTITION BY vessel ORDER BY time)
ORDER BY vessel, time
"""

duckdb.execute(QUERY, [sys.argv[1]])
print(duckdb.sql("SELECT count(*), count(DISTINCT (vessel, piece)) FROM fixes").fetchall())
