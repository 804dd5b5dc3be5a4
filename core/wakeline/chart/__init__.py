"""What every map needs, on screen or in a file."""
