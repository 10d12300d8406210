# A Scaleway Kapsule cluster in a new private network. firstup's docs/reference/config.md lists every key.
# yaml-language-server: $schema=firstup.schema.json
config:
  # The API key and the project come from the SCW_* variables or ~/.config/scw/config.yaml, as for `scw`.
  scaleway:region: fr-par
  # scaleway:profile: production  # Gates use this profile too.

  firstup:cluster:
    kind: kapsule
    name: shop
    version: "1.36"               # Keep the quotes. Scaleway installs patch releases, unless you pin one: "1.36.1".
    maintenance_window:
      day: sunday
      start_hour: 3               # In UTC.

    network:
      cidr: 172.16.8.0/22
      # To use an existing private network, replace the key above with:
      # private_network_id: 11111111-2222-3333-4444-555555555555

    # The API server is open to every address, until you list your own addresses.
    # endpoint:
    #   allow: [203.0.113.0/24]

    # If this is true, a destroy also deletes the cluster's volumes and their data.
    delete_additional_resources: false

    node_pools:
      system:
        node_type: PRO2-XXS
        zone: fr-par-1
        size: 2
      batch:                      # This pool runs only pods that tolerate its taint.
        node_type: PRO2-XS
        zone: fr-par-2
        private: true             # The nodes have no public addresses, so the network gets a gateway.
        autoscaled: true
        min_size: 1
        max_size: 4
        labels:
          workload: batch
        taints:
          - workload=batch:NoSchedule

    # Scaleway runs the CNI, kube-proxy, its CSI driver and CoreDNS. firstup only waits for them.
    # addons:
    #   cert-manager: {}
