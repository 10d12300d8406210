"""The gates that make a key and reach a host."""
