"""What `make docs` generates from the `Args` classes: docs/config.md and firstup.schema.json."""
