"""From a `Result` or a `Fleet` to files."""
