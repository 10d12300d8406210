"""The gates on DNS names and URLs."""
