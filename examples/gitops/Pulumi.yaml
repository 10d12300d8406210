name: gitops
description: A cluster whose add-ons start as firstup's, and then pass to a GitOps controller.
runtime:
  name: python
  options:
    toolchain: pip  # or a uv.lock or poetry.lock in any folder above would choose the tool
