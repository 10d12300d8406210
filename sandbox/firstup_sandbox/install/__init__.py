"""Downloads the real programs that a run and its hosts need into the user's cache."""
