name: custom-gate
description: A readiness gate of your own, which waits until a database accepts connections.
runtime:
  name: python
  options:
    toolchain: pip  # Without this, a uv.lock or poetry.lock in a parent folder would make Pulumi use that tool.
