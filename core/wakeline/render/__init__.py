"""What the window and the exported figures share."""
