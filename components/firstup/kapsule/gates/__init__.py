"""The gates on a Kapsule pool."""
