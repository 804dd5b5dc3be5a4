"""The tug profile's features and score, written plainly from their definitions in the manual."""

import numpy as np

KNOT = 1852 / 3600


def accelerations(segments, limit):
    return np.concatenate([np.gradient(speed * KNOT) for speed in segments]).clip(-limit, limit)


def features(segments, limit):
    v, a = np.concatenate(segments), accelerations(segments, limit)
    up, down = (side if len(side) else np.zeros(1) for side in (a[a > 1e-4], -a[a < -1e-4]))
    moving = v >= 0.5
    phases = (moving & (a > 0.05), moving & (a < -0.05), moving & (abs(a) <= 0.05), ~moving)
    return np.array(
        [
            *(v.mean(), v.max(), v.std()),
            *(up.max(), up.mean(), up.std()),
            *(down.max(), down.mean(), down.std()),
            *(100 * phase.mean() for phase in phases),
        ]
    )


def score(profile, source, limit=0.3):
    """`profile` is one array of speeds in knots, and `source` a list of them."""
    ours, theirs = features([profile], limit), features(source, limit)
    error = np.mean(abs(ours - theirs) / theirs)
    top = max(map(np.max, source))
    p, q = (
        np.histogram2d(
            np.concatenate(side).clip(0, top),
            accelerations(side, limit),
            (50, 31),
            ((0, top), (-limit, limit)),
        )[0]
        for side in ([profile], source)
    )
    rho = np.corrcoef(p.ravel(), q.ravel())[0, 1]
    p, q = p.sum(axis=1) / p.sum(), q.sum(axis=1).clip(0.5) / q.sum()
    kl = np.sum(p[p > 0] * np.log(p[p > 0] / q[p > 0]))
    return 40 * (1 - error) + 0.3 * max(0, 100 - 200 * kl) + 30 * rho


def segments_of(source):
    """The arrays in the rows of `source.parquet`."""
    return [rows["speed_kn"].to_numpy() for rows in source.partition_by("segment")]
