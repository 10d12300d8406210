"""What firstup knows about add-ons, so that a name is enough."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from firstup.addons.args import Phase, Role

Data = Mapping[str, Any]

CRITICAL_ADDONS = {"key": "CriticalAddonsOnly", "operator": "Exists"}
EVERY_TAINT = {"operator": "Exists"}


@dataclass(frozen=True)
class CatalogEntry:
    phase: Phase = "after-nodes"
    provides: Role | None = None
    namespace: str = "kube-system"
    ready: tuple[Data, ...] = ()
    repository: str | None = None
    version: str | None = None
    """What a new install gets. One that exists keeps the version that it has."""
    values: Data = field(default_factory=dict)
    values_yield_to: Mapping[str, str] = field(default_factory=dict)
    """By a key of `values`, a key of the user's that does the same. The chart refuses both together."""
    service_account: str | None = None
    """The one that its pods run as, where that is not its name."""
    takes_full_name: bool = False
    """Its workloads and service account follow `nameOverride` and `fullnameOverride`, as in Helm's own template."""
    pod_settings: tuple[str, ...] = ("",)
    """The keys of `values` under which `tolerations` and `nodeSelector` go; "" is the top."""
    tolerations: tuple[Data, ...] = ()
    """Those that its pods have anyway."""
    operator_tolerations: tuple[Data, ...] = ()
    """Those of a second workload, whose values are under `operator`."""
    pod_labels: Mapping[str, str] = field(default_factory=dict)
    makes_services: bool = True
    """A balancer controller's webhook intercepts every new Service."""
    serves_api: bool = False
    """Its chart registers an APIService, which `ready` cannot name, since the values may leave it out."""
    serves_teardown: bool = False
    """It cleans up in the cloud, so it must still run while the teardown gate waits."""


@dataclass(frozen=True)
class AddonSupport:
    """What one kind of cluster adds to the shared table of charts."""

    defaults: tuple[str, ...] = ()
    """Installed unless another add-on provides the same."""
    managed: Mapping[str, CatalogEntry] | None = None
    """None where the cloud has no managed add-ons."""
    run_by_cloud: Mapping[str, CatalogEntry] = field(default_factory=dict)
    """Waited for, and never touched."""
    identities: Mapping[str, Data] | None = None
    """By add-on, the defaults of `identity`. None where the cloud has no pod roles."""
    nodes_need_cni: bool = False
    managed_take_images: bool = False
    managed_versions: tuple[str, str] | None = None
    """The pattern of a managed add-on's version, and the end of the sentence "must be ..."."""


def _sample(api_version: str, kind: str, spec: Data) -> Data:
    return {"webhook": {"apiVersion": api_version, "kind": kind, "metadata": {"namespace": "default"}, "spec": spec}}


CHARTS: Mapping[str, CatalogEntry] = {
    "aws-load-balancer-controller": CatalogEntry(
        provides="balancers",
        takes_full_name=True,
        repository="https://aws.github.io/eks-charts",
        version="3.5.0",
        ready=(
            {"deployment": "aws-load-balancer-controller"},
            # Of its webhooks, this is the one that cannot be switched off.
            _sample("elbv2.k8s.aws/v1beta1", "TargetGroupBinding", {"serviceRef": {"name": "none", "port": 80}}),
        ),
        serves_teardown=True,
    ),
    "cert-manager": CatalogEntry(
        namespace="cert-manager",
        repository="https://charts.jetstack.io",
        version="v1.21.1",
        # The start-up check is a hook, in which Helm would time out before the gates could say why.
        values={"crds": {"enabled": True}, "startupapicheck": {"enabled": False}},
        values_yield_to={"crds": "installCRDs"},
        takes_full_name=True,
        pod_settings=("", "webhook", "cainjector", "startupapicheck"),
        ready=(
            {"deployment": "cert-manager"},
            _sample("cert-manager.io/v1", "Issuer", {"selfSigned": {}}),
            {"deployment": "cert-manager-cainjector"},
            {"deployment": "cert-manager-webhook"},
        ),
    ),
    "cilium": CatalogEntry(
        phase="before-nodes",
        provides="cni",
        repository="https://helm.cilium.io",
        version="1.20.0",
        tolerations=(EVERY_TAINT,),
        operator_tolerations=tuple(
            {"key": key, "operator": "Exists"}
            for key in (
                "node-role.kubernetes.io/control-plane",
                "node-role.kubernetes.io/master",
                "node.kubernetes.io/not-ready",
                "node.cloudprovider.kubernetes.io/uninitialized",
                "node.cilium.io/agent-not-ready",
            )
        ),
        ready=({"daemon_set": "cilium"},),
    ),
    "external-dns": CatalogEntry(
        namespace="external-dns",
        repository="https://kubernetes-sigs.github.io/external-dns",
        version="1.21.1",
        takes_full_name=True,
        ready=({"deployment": "external-dns"},),
        serves_teardown=True,
    ),
    "metrics-server": CatalogEntry(
        repository="https://kubernetes-sigs.github.io/metrics-server",
        version="3.13.1",
        takes_full_name=True,
        ready=({"deployment": "metrics-server"},),
        serves_api=True,
    ),
}

# Known by their part in the order only: the user says where they come from.
ROLES_ONLY: Mapping[str, CatalogEntry] = {
    "coredns": CatalogEntry(provides="dns", ready=({"deployment": "coredns"},), serves_teardown=True),
    "karpenter": CatalogEntry(
        ready=({"deployment": "karpenter"},), tolerations=(CRITICAL_ADDONS,), serves_teardown=True
    ),
    "kube-proxy": CatalogEntry(phase="before-nodes", provides="kube-proxy", ready=({"daemon_set": "kube-proxy"},)),
}
