"""Runs in the peers' own environment: mealpy's WOA with the paper's fitness in NumPy."""

import json
import sys
import time

import numpy as np
from mealpy import WOA, FloatVar

stored = np.load(sys.argv[2])
points, k = stored["points"], int(stored["k"])
total = (points**2).sum()


def fitness(whale):
    centres = whale.reshape(k, -1)
    labels = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
    sums = np.array([np.bincount(labels, column, k) for column in points.T])
    return total - ((sums**2).sum(axis=0) / np.bincount(labels, minlength=k).clip(1)).sum()


bounds = FloatVar(lb=np.tile(points.min(axis=0), k), ub=np.tile(points.max(axis=0), k))
problem = {"obj_func": fitness, "bounds": bounds, "minmax": "min", "log_to": None}
began = time.perf_counter()
best = WOA.OriginalWOA(epoch=100, pop_size=50).solve(problem, seed=0)
print(json.dumps({"seconds": time.perf_counter() - began, "sse": best.target.fitness}))
