# The cluster that each pull request gets. It has the keys of `firstup:cluster`.
kind: kapsule
name: review
version: "1.36"
delete_additional_resources: true  # The cluster's volumes are deleted with it.
node_pools:
  system:
    size: 1
