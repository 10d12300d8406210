name: firstup
description: A Kubernetes cluster that comes up on the first `pulumi up`.
runtime:
  name: python
  options:
    toolchain: pip  # or a uv.lock or poetry.lock in any folder above would choose the tool
