"""The data model: fixes, tracks and trips, and how raw rows become them."""
