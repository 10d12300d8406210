runtime:
  name: python
  options:
    toolchain: pip  # or a uv.lock or poetry.lock in any folder above would choose the tool
version: 0.2.0
description: Finds races in the order in which a Pulumi program creates and deletes Kubernetes clusters.
