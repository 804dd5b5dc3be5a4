"""The data model: fixes, tracks, legs, trips and filters."""
