nameOverride: argocd
crds: {install: true, keep: true}
global: {}
server: {service: {}}
