"""Opening files: the import dialog, and the import report."""
