"""What a run finds: the result, its tables, layers and charts, and models."""
