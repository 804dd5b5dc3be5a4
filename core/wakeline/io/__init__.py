"""Reading: a file for each format, column recognition, and one pipeline."""
