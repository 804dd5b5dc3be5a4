"""datashader's picture of the same lines. It runs in the peers' environment."""

import json
import sys
import time

import datashader
import numpy as np
import pandas

given = np.load(sys.argv[2])
xy = np.insert(given["xy"], given["offsets"][1:-1], np.nan, axis=0)
lines, (left, bottom, right, top) = pandas.DataFrame(xy, columns=["x", "y"]), given["view"]
canvas = datashader.Canvas(*map(int, given["size"]), (left, right), (bottom, top))
seconds = []
for _ in range(4):  # the first compiles
    began = time.perf_counter()
    datashader.transfer_functions.shade(canvas.line(lines, "x", "y", datashader.count()))
    seconds.append(time.perf_counter() - began)
print(json.dumps({"seconds": min(seconds)}))
