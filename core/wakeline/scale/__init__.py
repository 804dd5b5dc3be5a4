"""Data larger than memory, and work on other processes. `docs/scale.md` is the guide."""
