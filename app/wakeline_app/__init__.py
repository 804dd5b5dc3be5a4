"""The two front ends: the command line and the desktop."""

DEMO_ALGORITHM = "gbwtc"
