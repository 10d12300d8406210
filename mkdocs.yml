site_name: firstup
site_description: Kubernetes clusters that come up on the first pulumi up.
strict: true

theme:
  name: mkdocs
  highlightjs: false  # It would be fetched from a CDN.

hooks:
  - tools/mkdocs_hooks.py

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Contents: index.md
  - Tutorial: tutorial.md
  - Concepts: concepts.md
  - Guides:
      - guides/eks.md
      - guides/kapsule.md
      - guides/kubeadm.md
      - guides/permissions.md
      - guides/existing-vpc.md
      - guides/several-stacks.md
      - guides/adoption.md
      - guides/addons.md
      - guides/karpenter.md
      - guides/workload-identity.md
      - guides/gates.md
      - guides/dns.md
      - guides/day-two.md
      - guides/drift.md
      - guides/policies.md
      - guides/ci.md
      - guides/automation.md
      - guides/sandbox.md
      - guides/rehearsal.md
      - guides/timeline.md
      - guides/troubleshooting.md
  - Reference:
      - reference/commands.md
      - reference/config.md
      - reference/api.md
      - reference/edits.md
      - reference/rules.md
      - CHANGELOG.md
  - Internals:
      - internals/verification.md
      - internals/performance.md
      - internals/architecture.md
      - internals/simulator.md
      - internals/contributing.md
