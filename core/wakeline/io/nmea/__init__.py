"""NMEA 0183 logs of AIS and GPS, decoded a block of lines at a time."""

from wakeline.io.nmea.log import read

__all__ = ["read"]
