"""The tables, charts, time series and timeline."""
