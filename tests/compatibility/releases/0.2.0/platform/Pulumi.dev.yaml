config:
  aws:region: eu-west-1
  firstup:cluster:
    kind: eks
    name: shop
    version: "1.36"
    logs: true
    encryption: true

    node_pools:
      system:                   # Only CoreDNS, Karpenter and the EBS driver tolerate this taint.
        size: 2
        taints: [CriticalAddonsOnly:NoSchedule]

    addons:
      karpenter:                # Every other pod runs on the nodes that Karpenter starts.
        node_pools:
          default:
            limits: {cpu: 128}
      aws-load-balancer-controller: {}
      aws-ebs-csi-driver: {}
      external-dns:
        values: {domainFilters: [shop.example.com]}
      cert-manager: {}
      issuer:
        needs: [cert-manager]
        manifests:
          - apiVersion: cert-manager.io/v1
            kind: ClusterIssuer
            metadata: {name: internal}
            spec: {selfSigned: {}}
      external-secrets:
        secrets: [shop/*]
      argo-cd:
        root_application:
          repository: https://git.example.com/shop/deploy.git
          path: clusters/shop

    workload_identities:
      web:
        namespace: web
        service_account: web
        statements:
          - {Effect: Allow, Action: s3:GetObject, Resource: arn:aws:s3:::shop-assets/*}
