"""The gates that only add-ons use."""
