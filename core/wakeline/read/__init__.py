"""From files to a `Fleet`: one module a format, and what they share."""
