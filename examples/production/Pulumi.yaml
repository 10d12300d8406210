name: production
description: An EKS cluster with the settings that production usually needs, and an application on it.
runtime:
  name: python
  options:
    toolchain: pip  # Without this, a uv.lock or poetry.lock in a parent folder would make Pulumi use that tool.
