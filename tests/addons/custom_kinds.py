"""Two kinds whose names say nothing of their scope, and an object of each."""

GROUP = "db.example.com"


def _crd(kind, scope):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": GROUP,
        "scope": scope,
        "names": {"kind": kind, "plural": f"{kind.lower()}s"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    about = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    return about | {"metadata": {"name": f"{kind.lower()}s.{GROUP}"}, "spec": spec}


CRDS = [_crd("Cluster", "Namespaced"), _crd("ClusterRule", "Cluster")]
CLUSTER = {"apiVersion": f"{GROUP}/v1", "kind": "Cluster", "metadata": {"name": "orders"}, "spec": {"instances": 3}}
CLUSTER_RULE = {"apiVersion": f"{GROUP}/v1", "kind": "ClusterRule", "metadata": {"name": "strict"}}
