"""Workers, Dask, memory limits and scratch files. `docs/scale.md` is the guide."""
