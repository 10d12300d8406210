# An EKS cluster in a new VPC. docs/config.md lists every key.
# yaml-language-server: $schema=firstup.schema.json
config:
  aws:region: eu-west-1
  # aws:profile: production     # gates and the kubeconfig follow it, and aws:assumeRoles

  firstup:cluster:
    kind: eks
    name: shop                  # AWS sees <name>-<stack>, unless you set cluster_name
    version: "1.36"             # in quotes: YAML would read 1.30 as 1.3

    network:
      cidr: 10.0.0.0/16
      zone_count: 3             # fixed for the cluster's life
      nat: single               # per-zone survives the loss of a zone, and costs three gateways
      # For a VPC that you have, replace the three keys above with:
      # subnet_ids: [subnet-0a1b2c3d, subnet-4e5f6a7b]

    # The API is public, and open to any address until you list yours.
    # endpoint:
    #   allow: [YOUR.PUBLIC.IP.ADDRESS/32]

    creator_is_admin: true      # whoever runs the first `pulumi up`
    # access_entries:
    #   developers:
    #     principal_arn: arn:aws:iam::111122223333:role/developer
    #     policies: [view]

    node_pools:
      system:
        instance_types: [m6i.large]
        size: 2
      batch:                    # only for pods that tolerate the taint
        instance_types: [c6i.xlarge, c6a.xlarge]
        spot: true
        size: 1
        labels:
          workload: batch
        taints:
          - workload=batch:NoSchedule

    # vpc-cni, kube-proxy, eks-pod-identity-agent and coredns come without being listed.
    addons:
      aws-ebs-csi-driver: {}    # with its IAM role
      metrics-server: {}

    tags:
      managed-by: firstup
