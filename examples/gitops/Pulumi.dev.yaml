config:
  aws:region: eu-west-1
  # Once Argo CD or Flux has these add-ons in its repository, set this to `external` and run `pulumi up`.
  gitops:owner: firstup
