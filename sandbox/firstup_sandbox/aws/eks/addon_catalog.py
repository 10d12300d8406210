"""What each managed add-on puts in the cluster."""

from dataclasses import dataclass

from firstup_sandbox.aws.calls import Json
from firstup_sandbox.aws.eks.model import minor
from firstup_sandbox.kube.status import REQUIRED_AFFINITY

FIELD_MANAGER = "eks"
ROLE_ANNOTATION = "eks.amazonaws.com/role-arn"
COMPUTE_TYPE = "eks.amazonaws.com/compute-type"
BOOTSTRAPPED = ("vpc-cni", "kube-proxy", "coredns")
_SERVICES = {"coredns": ("kube-dns", 53), "metrics-server": ("metrics-server", 443)}
_OLDEST_MINOR = 28
_ON_INSTANCES = {"matchExpressions": [{"key": COMPUTE_TYPE, "operator": "NotIn", "values": ["fargate", "auto"]}]}
_NODE_AGENT_AFFINITY = {"nodeAffinity": {REQUIRED_AFFINITY: {"nodeSelectorTerms": [_ON_INSTANCES]}}}
_ANY_TAINT: list[Json] = [{"operator": "Exists"}]
_CRITICAL: list[Json] = [{"key": "CriticalAddonsOnly", "operator": "Exists"}]
_BRIEF_EVICTION: list[Json] = [{"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}]
_CONTROL_PLANE: list[Json] = [{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}]


@dataclass(frozen=True)
class Workload:
    kind: str
    name: str
    tolerations: list[Json]
    section: str | None = None
    """The key of `configurationValues` that holds its settings, if they are not at the top."""
    host_network: bool = False

    @property
    def account(self) -> str:
        return f"{self.name}-sa" if "-csi-" in self.name else self.name

    @property
    def labels(self) -> dict[str, str]:
        if self.name == "coredns":
            return {"k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns"}
        return {"k8s-app": self.name}


@dataclass(frozen=True)
class CatalogEntry:
    release: str
    workloads: tuple[Workload, ...]
    """The first is the one that gets the add-on's role."""


def _csi_driver(release: str, prefix: str, tolerations: list[Json]) -> CatalogEntry:
    controller = Workload("Deployment", f"{prefix}-csi-controller", tolerations, "controller")
    return CatalogEntry(release, (controller, Workload("DaemonSet", f"{prefix}-csi-node", _ANY_TAINT, "node")))


def _node_agent(release: str, name: str) -> CatalogEntry:
    return CatalogEntry(release, (Workload("DaemonSet", name, _ANY_TAINT, host_network=True),))


CATALOG = {
    "vpc-cni": _node_agent("1.20", "aws-node"),
    "kube-proxy": _node_agent("{kubernetes}", "kube-proxy"),
    "eks-pod-identity-agent": _node_agent("1.3", "eks-pod-identity-agent"),
    "coredns": CatalogEntry("1.12", (Workload("Deployment", "coredns", _CRITICAL + _CONTROL_PLANE),)),
    "metrics-server": CatalogEntry("0.8", (Workload("Deployment", "metrics-server", _CRITICAL),)),
    "aws-ebs-csi-driver": _csi_driver("1.51", "ebs", _CRITICAL + _BRIEF_EVICTION),
    "aws-efs-csi-driver": _csi_driver("2.1", "efs", _CRITICAL),
}


def versions(addon: str, kubernetes: str) -> list[str]:
    """Newest first; the last is the default, which rises with each Kubernetes version."""
    release = _catalog_entry(addon).release.format(kubernetes=kubernetes)
    default = 0 if release == kubernetes else minor(kubernetes) - _OLDEST_MINOR
    return [f"v{release}.{patch}-eksbuild.1" for patch in (default + 1, default)]


def manifests(addon: str, version: str, values: Json | None = None, namespace: str = "kube-system") -> list[Json]:
    values = values or {}
    return [
        _manifest(workload, version, values.get(workload.section, {}) if workload.section else values, namespace)
        for workload in _catalog_entry(addon).workloads
    ]


def supporting_objects(addon: str, role_arn: str | None = None, namespace: str = "kube-system") -> list[Json]:
    """The objects that go in before the workloads."""

    def core(kind: str, name: str, **metadata: object) -> Json:
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace, **metadata}}

    main, *others = _catalog_entry(addon).workloads
    made = [core("ServiceAccount", main.account, annotations={ROLE_ANNOTATION: role_arn} if role_arn else {})]
    made += [core("ServiceAccount", workload.account) for workload in others]
    if addon in _SERVICES:
        name, port = _SERVICES[addon]
        made.append(core("Service", name) | {"spec": {"selector": main.labels, "ports": [{"port": port}]}})
    if addon == "coredns":
        budget = {"maxUnavailable": 1, "selector": {"matchLabels": main.labels}}
        made.append(core("PodDisruptionBudget", addon) | {"apiVersion": "policy/v1", "spec": budget})
    return made


def _catalog_entry(addon: str) -> CatalogEntry:
    return CATALOG.get(addon) or CatalogEntry("1.0", (Workload("Deployment", addon.replace("_", "-"), []),))


def _manifest(workload: Workload, version: str, values: Json, namespace: str) -> Json:
    labels = workload.labels
    pod: Json = {
        "containers": [{"name": workload.name, "image": f"registry.invalid/eks/{workload.name}:{version}"}],
        "serviceAccountName": workload.account,
        "hostNetwork": workload.host_network,
        "tolerations": values.get("tolerations", workload.tolerations),
        **({"affinity": _NODE_AGENT_AFFINITY} if workload.kind == "DaemonSet" else {}),
        **{key: values[key] for key in ("nodeSelector", "affinity") if key in values},
    }
    size: Json = (
        {"replicas": values.get("replicaCount", values.get("replicas", 2))}
        if workload.kind == "Deployment"
        else {"updateStrategy": {"rollingUpdate": {"maxUnavailable": "100%"}}}
    )
    return {
        "apiVersion": "apps/v1",
        "kind": workload.kind,
        "metadata": {"name": workload.name, "namespace": namespace, "labels": labels},
        "spec": {
            **size,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    }
