"""Passage lines: who crosses a line, when, which way, how fast and where along it."""
