"""What the clustering plugins share."""
