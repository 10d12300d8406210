name: platform
description: A whole production platform on EKS, from one config file.
runtime:
  name: python
  options:
    toolchain: pip  # Without this, a uv.lock or poetry.lock in a parent folder would make Pulumi use that tool.
