"""Plots: the series, curves and heat maps that the window and the figures draw."""
