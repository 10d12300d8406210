# An EKS cluster in a new VPC. firstup's docs/reference/config.md lists every key.
# yaml-language-server: $schema=firstup.schema.json
config:
  aws:region: eu-west-1
  # aws:profile: production     # Gates and the kubeconfig use this profile, and aws:assumeRoles too.

  firstup:cluster:
    kind: eks
    name: shop                  # In AWS the cluster is named <name>-<stack>, unless you set cluster_name.
    version: "1.36"             # Keep the quotes, or YAML would read 1.30 as 1.3.

    network:
      cidr: 10.0.0.0/16
      zone_count: 3             # The zones cannot change once the cluster exists.
      nat: single               # `per-zone` survives the loss of a zone, but needs three NAT gateways.
      # To use an existing VPC, replace the three keys above with:
      # subnet_ids: [subnet-0a1b2c3d, subnet-4e5f6a7b]

    # The API server is public and open to every address, until you list your own addresses.
    # endpoint:
    #   allow: [YOUR.PUBLIC.IP.ADDRESS/32]

    logs: true                  # The API, audit and authenticator logs go to CloudWatch for 90 days.

    creator_is_admin: true      # Whoever runs the first `pulumi up` becomes a cluster admin.
    # access_entries:
    #   developers:
    #     principal_arn: arn:aws:iam::111122223333:role/developer
    #     policies: [view]

    node_pools:
      system:
        instance_types: [m6i.large]
        size: 2
      batch:                    # This pool runs only pods that tolerate its taint.
        instance_types: [c6i.xlarge, c6a.xlarge]
        spot: true
        size: 1
        labels:
          workload: batch
        taints:
          - workload=batch:NoSchedule

    # vpc-cni, kube-proxy, eks-pod-identity-agent and coredns are installed by default.
    addons:
      aws-ebs-csi-driver: {}    # firstup also creates its IAM role, and a default StorageClass.
      metrics-server: {}

    tags:
      managed-by: firstup
