name: gitops
description: A cluster whose add-ons start as firstup's, and then pass to a GitOps controller.
runtime:
  name: python
  options:
    toolchain: pip  # Without this, a uv.lock or poetry.lock in a parent folder would make Pulumi use that tool.
