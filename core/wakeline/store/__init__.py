"""Data on disk: the external sort, the track store, and serialisation."""
