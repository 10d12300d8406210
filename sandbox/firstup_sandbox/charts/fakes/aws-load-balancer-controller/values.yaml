clusterName: null
replicaCount: 2
ingressClass: alb
createIngressClassResource: true
enableServiceMutatorWebhook: true
