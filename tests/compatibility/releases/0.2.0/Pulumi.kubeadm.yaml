# A self-hosted cluster on EC2. firstup's docs/guides/kubeadm.md explains it.
# yaml-language-server: $schema=firstup.schema.json
config:
  aws:region: eu-west-1

  firstup:cluster:
    kind: kubeadm
    name: shop
    version: "1.34.3"

    # Without `endpoint`, the API server has the load balancer's DNS name and is open to every address.
    # endpoint:
    #   name: k8s.example.com   # This cannot change once the cluster exists.
    #   dns:
    #     backend: route53      # The other backends are `scaleway` and `manual`.
    #     zone: example.com
    #   allow: [203.0.113.0/24] # List your own addresses here.

    controllers: 1              # The number of control-plane nodes. A cluster with 3 survives the loss of one.
    node_pools:
      workers:
        instance_type: m6i.large
        size: 1
    # To use your own hosts, remove `ec2` and write:
    # controllers: [10.0.0.11, 10.0.0.12, 10.0.0.13]
    # node_pools: {workers: [10.0.0.21]}
    # endpoint: k8s.example.com

    ec2:
      network:
        zone_count: 2
        nat: single
      tags:
        managed-by: firstup
