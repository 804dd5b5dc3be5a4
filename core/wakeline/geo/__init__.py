"""The Earth: true metres, the Mercator chart, and the land."""
