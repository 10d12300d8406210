# A self-hosted cluster on EC2. firstup's docs/guides/kubeadm.md explains it.
# yaml-language-server: $schema=firstup.schema.json
config:
  aws:region: eu-west-1

  firstup:cluster:
    kind: kubeadm
    name: shop
    version: "1.34.3"

    endpoint:
      name: k8s.example.com     # This cannot change. Without `name` and `dns`, the load balancer's DNS name is used.
      dns:
        backend: route53        # The other backends are `scaleway` and `manual`.
        zone: example.com
      # allow: [203.0.113.0/24] # The API server is open to every address, until you list your own addresses.

    controllers: 1              # The number of control-plane nodes. A cluster with 3 survives the loss of one.
    node_pools:
      workers:
        instance_type: m6i.large
        size: 1
    # To use your own hosts, remove `ec2` and write:
    # controllers: [10.0.0.11, 10.0.0.12, 10.0.0.13]
    # node_pools: {workers: [10.0.0.21]}

    ec2:
      network:
        zone_count: 2
        nat: single
      tags:
        managed-by: firstup

    # The rest of this file fits firstup's sandbox, whose hosts have preinstalled packages and no internet access.
    # On AWS with internet access, delete all of it. firstup then installs the packages and uses the standard images.
    preinstalled: true
    image_repository: registry.example.com/k8s
    addons:
      coredns:
        image: registry.example.com/k8s/coredns:v1.8.4
        values:
          corefile: |
            .:53 {
                errors
                health
                ready
                kubernetes cluster.local in-addr.arpa
                cache 30
            }
    patches:
      cluster:
        etcd:
          local:
            imageTag: 3.4.16-0
      etcd:                     # etcd 3.4 has neither /livez nor /readyz.
        spec:
          containers:
            - name: etcd
              startupProbe: {httpGet: {path: /health}}
              livenessProbe: {httpGet: {path: /health}}
              readinessProbe: {httpGet: {path: /health}}
      kubelet:
        maxPods: 60
      kube_proxy:
        mode: nftables
        oomScoreAdj: 0
        conntrack: {maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}
