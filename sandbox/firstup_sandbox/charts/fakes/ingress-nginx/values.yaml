controller:
  kind: Deployment
  replicaCount: 1
  service: {enabled: true, type: LoadBalancer}
serviceAccount: {}
