installCRDs: true
crds: {annotations: {}}
global: {}
webhook: {}
