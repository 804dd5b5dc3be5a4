"""The network of fairways, traced through the traffic, and how each trip keeps to it."""
