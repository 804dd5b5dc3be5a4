"""What the window shows, apart from the widgets that show it."""
