"""What firstup can know about an add-on, so that a name is enough. The entries for charts are in `known`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pulumi

from firstup.addons.args import Phase, Role

if TYPE_CHECKING:
    from firstup.addons.follow_up import FollowUp
    from firstup.addons.node_source import NodeSource
    from firstup.addons.resolved import ResolvedAddon

Data = Mapping[str, Any]

CRITICAL_ADDONS = {"key": "CriticalAddonsOnly", "operator": "Exists"}
EVERY_TAINT = {"operator": "Exists"}


@dataclass(frozen=True)
class OnEks:
    """The EKS cluster that an add-on goes to."""

    name: pulumi.Output[str]
    partition: pulumi.Output[str]
    region: pulumi.Output[str]
    account: pulumi.Output[str]
    endpoint: pulumi.Output[str]
    vpc_id: pulumi.Output[str]
    version: pulumi.Input[str]
    is_isolated: bool
    """Its nodes have no route to the internet."""
    node_source: "NodeSource | None"
    warn: Callable[[str], None]
    made: Data = field(default_factory=dict)
    """What firstup has made in AWS for this add-on."""

    @property
    def is_on_fargate(self) -> bool:
        return self.node_source is not None and self.node_source.selectors is not None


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
    needs_dns: bool = False
    """It calls the cloud's API, though it serves no teardown."""
    owns_balancers: bool = False
    account_values: str = "serviceAccount"
    """The dotted key of `values` that describes its service account."""
    takes_image: bool = True
    """Its chart reads `image.repository` and `image.tag`."""
    yields_to_own_chart: bool = False
    """Users of this name bring their own role and settings if they give a chart, so then `preset` is off."""
    own_keys: tuple[str, ...] = ()
    """The keys of `AddonArgs` that only this add-on takes."""
    follow_up: Callable[["FollowUp"], None] | None = None
    """Makes the objects and gates that come once it is ready."""
    follows_up_last: bool = False
    """Those wait for the cluster's other add-ons too."""
    starts_nodes: Callable[["ResolvedAddon"], Sequence["NodeSource"]] | None = None

    needs_eks: bool = False
    eks_values: Callable[["ResolvedAddon", OnEks], Data] | None = None
    aws_policies: tuple[str, ...] = ()
    aws_statements: Callable[["ResolvedAddon", OnEks], pulumi.Input[Sequence[Data]]] | None = None
    wants_role: Callable[["ResolvedAddon"], bool] = lambda _: True
    """Whether, as configured, it has a use for those."""
    aws_services: tuple[str, ...] = ()
    """The VPC endpoints that it needs where there is no NAT, beside those of every cluster."""


@dataclass(frozen=True)
class AddonSupport:
    """What one kind of cluster adds to the shared table of charts."""

    defaults: tuple[str, ...] = ()
    """Installed unless another add-on provides the same."""
    managed: Mapping[str, CatalogEntry] | None = None
    """None where the cloud has no managed add-ons."""
    run_by_cloud: Mapping[str, CatalogEntry] = field(default_factory=dict)
    """Waited for, and never touched."""
    is_eks: bool = False
    nodes_need_cni: bool = False
    managed_take_images: bool = False
    managed_versions: tuple[str, str] | None = None
    """The pattern of a managed add-on's version, and the end of the sentence "must be ..."."""


def webhook_sample(api_version: str, kind: str, spec: Data) -> Data:
    return {"webhook": {"apiVersion": api_version, "kind": kind, "metadata": {"namespace": "default"}, "spec": spec}}


def condition_of(item: Data) -> Data:
    """The entry of `ready` that waits until that object is Ready."""
    return {"condition": {"api_version": item["apiVersion"], "kind": item["kind"], "name": item["metadata"]["name"]}}


# Known by their part in the order only: the user says where they come from.
ROLES_ONLY: Mapping[str, CatalogEntry] = {
    "coredns": CatalogEntry(provides="dns", ready=({"deployment": "coredns"},), serves_teardown=True),
    "karpenter": CatalogEntry(
        ready=({"deployment": "karpenter"},), tolerations=(CRITICAL_ADDONS,), serves_teardown=True
    ),
    "kube-proxy": CatalogEntry(phase="before-nodes", provides="kube-proxy", ready=({"daemon_set": "kube-proxy"},)),
}
