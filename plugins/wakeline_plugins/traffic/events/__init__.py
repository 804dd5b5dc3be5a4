"""Events: AIS gaps, loitering, close approaches, rendezvous, drifting and sudden stops.

Each finder gives every case that meets its definition, with a sentence in `explanation`, a `weight`
for how grave it is, and a `routine` cause where it has an ordinary one. `severity.py` ranks them.
"""
