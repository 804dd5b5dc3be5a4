"""What the plugins share: stops, rivers, reception, kinds of vessel, and what is usual where."""
