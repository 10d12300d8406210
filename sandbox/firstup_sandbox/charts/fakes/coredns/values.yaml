replicaCount: 1
image: {repository: coredns/coredns}
serviceAccount: {create: false}
service: {}
k8sAppLabelOverride: coredns
