"""What the window does in the background: opening, running, saving and exporting."""
