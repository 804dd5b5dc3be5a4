"""`identify`: the semi-supervised step that the paper leaves as future work."""
