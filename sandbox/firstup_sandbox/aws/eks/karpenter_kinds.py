"""Reading Karpenter's node pools and node classes, and those of Auto Mode."""

from botocore.exceptions import ClientError

from firstup_sandbox.aws.calls import Json
from firstup_sandbox.aws.eks.addon_catalog import COMPUTE_TYPE
from firstup_sandbox.aws.eks.model import Cluster
from firstup_sandbox.kube.client import Object

APIS = {
    "NodePool": "karpenter.sh/v1",
    "NodeClaim": "karpenter.sh/v1",
    "EC2NodeClass": "karpenter.k8s.aws/v1",
    "NodeClass": "eks.amazonaws.com/v1",
}
POOL_LABEL = "karpenter.sh/nodepool"


def plural(kind: str) -> str:
    return kind.lower() + ("es" if kind.endswith("s") else "s")


def path_of(kind: str, item: Object | None = None) -> str:
    return f"/apis/{APIS[kind]}/{plural(kind)}" + (f"/{item['metadata']['name']}" if item else "")


def definition(kind: str) -> Object:
    """The CRD that Auto Mode installs, less its schema."""
    group, _, version = APIS[kind].partition("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"name": version, "served": True, "storage": True, "subresources": {"status": {}}, "schema": schema}
    spec = {"group": group, "scope": "Cluster", "names": {"kind": kind, "plural": plural(kind)}, "versions": [served]}
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    return {**head, "metadata": {"name": f"{plural(kind)}.{group}"}, "spec": spec}


def class_of(claim_spec: Object) -> tuple[str, str]:
    reference = claim_spec.get("nodeClassRef", {})
    return "NodeClass" if reference.get("kind") == "NodeClass" else "EC2NodeClass", reference.get("name", "")


def node_of(pool: Object) -> Object:
    """What a node of the pool looks like to the scheduler. It takes the first value of each requirement."""
    template = pool["spec"]["template"]
    required = {
        one["key"]: one["values"][0] for one in template["spec"].get("requirements", []) if one["operator"] == "In"
    }
    labels = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64", **required}
    labels |= template.get("metadata", {}).get("labels", {}) | {POOL_LABEL: pool["metadata"]["name"]}
    labels |= {COMPUTE_TYPE: "auto"} if class_of(template["spec"])[0] == "NodeClass" else {}
    return {"metadata": {"name": "", "labels": labels}, "spec": {"taints": template["spec"].get("taints", [])}}


def subnets_of(cluster: Cluster, node_class: Object) -> list[Json]:
    found = cluster.client("ec2").describe_subnets()["Subnets"]

    def is_selected(subnet: Json, term: Object) -> bool:
        tags = {tag["Key"]: tag["Value"] for tag in subnet.get("Tags", [])}
        has_tags = all(key in tags and value in ("*", tags[key]) for key, value in term.get("tags", {}).items())
        return bool(term) and has_tags and term.get("id", subnet["SubnetId"]) == subnet["SubnetId"]

    terms = node_class["spec"].get("subnetSelectorTerms", [])
    return [subnet for subnet in found if any(is_selected(subnet, term) for term in terms)]


def role_of(cluster: Cluster, node_class: Object) -> str | None:
    iam, spec = cluster.client("iam"), node_class["spec"]
    try:
        if "role" in spec:
            return str(iam.get_role(RoleName=spec["role"])["Role"]["Arn"])
        roles = iam.get_instance_profile(InstanceProfileName=spec.get("instanceProfile", "-"))["InstanceProfile"][
            "Roles"
        ]
    except ClientError:
        return None
    return str(roles[0]["Arn"]) if roles else None
