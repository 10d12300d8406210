"""Starting a run: namespaces, environment, and the wrappers that the command finds on PATH."""
