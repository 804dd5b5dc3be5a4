"""Zones: who stays in each, for how long, how fast, and where they go next."""
