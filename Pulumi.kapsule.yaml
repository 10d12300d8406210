# A Scaleway Kapsule cluster in a new private network. docs/config.md lists every key.
# yaml-language-server: $schema=firstup.schema.json
config:
  # Keys and the project come from the SCW_* variables or ~/.config/scw/config.yaml, as for the `scw` command.
  scaleway:region: fr-par
  # scaleway:profile: production  # gates follow it

  firstup:cluster:
    kind: kapsule
    name: shop
    version: "1.36"               # in quotes. Scaleway installs its patch releases; "1.36.1" would pin one
    maintenance_window:
      day: sunday
      start_hour: 3               # UTC

    network:
      cidr: 172.16.8.0/22
      # For a network that you have, replace the key above with:
      # private_network_id: 11111111-2222-3333-4444-555555555555

    # The API is open to any address until you list yours.
    # endpoint:
    #   allow: [203.0.113.0/24]

    # With true, a destroy also deletes the cluster's volumes and their data.
    delete_additional_resources: false

    node_pools:
      system:
        node_type: PRO2-XXS
        zone: fr-par-1
        size: 2
      batch:                      # only for pods that tolerate the taint
        node_type: PRO2-XS
        zone: fr-par-2
        private: true             # no public addresses, so the network gets a gateway
        autoscaled: true
        min_size: 1
        max_size: 4
        labels:
          workload: batch
        taints:
          - workload=batch:NoSchedule

    # Scaleway runs the CNI, kube-proxy, its CSI driver and CoreDNS; firstup only waits for them.
    # addons:
    #   cert-manager: {}
