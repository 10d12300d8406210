autoDiscovery: {}
rbac: {serviceAccount: {}}
