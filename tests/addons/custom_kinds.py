"""Two kinds whose names say nothing of their scope, and an object of each."""

from tests.stacks.pieces import crd

GROUP = "db.example.com"
CRDS = [crd("Cluster", GROUP), crd("ClusterRule", GROUP, "Cluster")]
CLUSTER = {"apiVersion": f"{GROUP}/v1", "kind": "Cluster", "metadata": {"name": "orders"}, "spec": {"instances": 3}}
CLUSTER_RULE = {"apiVersion": f"{GROUP}/v1", "kind": "ClusterRule", "metadata": {"name": "strict"}}
