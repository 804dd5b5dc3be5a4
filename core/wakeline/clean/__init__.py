"""From raw rows to tracks and trips."""
