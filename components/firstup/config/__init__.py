"""From a stack's config to a cluster."""
