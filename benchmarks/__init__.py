"""The measurements behind docs/internals/performance.md. `make bench` runs them."""
