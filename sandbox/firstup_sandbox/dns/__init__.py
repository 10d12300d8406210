"""DNS on the wire: the zones of `core`, served behind a real caching resolver."""
