name: production
description: An EKS cluster with the settings that production usually needs, and an application on it.
runtime:
  name: python
  options:
    toolchain: pip  # or a uv.lock or poetry.lock in any folder above would choose the tool
