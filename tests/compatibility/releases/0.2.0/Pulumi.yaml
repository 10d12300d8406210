name: firstup
description: A Kubernetes cluster that comes up on the first `pulumi up`.
runtime:
  name: python
  options:
    toolchain: pip  # Without this, a uv.lock or poetry.lock in a parent folder would make Pulumi use that tool.
