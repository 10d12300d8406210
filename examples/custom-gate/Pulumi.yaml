name: custom-gate
description: A readiness gate of your own, which waits until a database accepts connections.
runtime:
  name: python
  options:
    toolchain: pip  # or a uv.lock or poetry.lock in any folder above would choose the tool
