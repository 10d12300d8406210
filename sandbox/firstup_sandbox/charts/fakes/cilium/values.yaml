hostNetwork: true
tolerations: [{operator: Exists}]
operator:
  enabled: true
  replicas: 2
  hostNetwork: true
  tolerations: [{operator: Exists}]
serviceAccounts:
  cilium: {name: cilium}
  operator: {name: cilium-operator}
