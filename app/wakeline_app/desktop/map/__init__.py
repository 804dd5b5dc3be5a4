"""The map: its picture, what lies over it, and its tools."""
