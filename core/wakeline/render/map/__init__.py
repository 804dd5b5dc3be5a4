"""The map: its scene, and the image of it."""
