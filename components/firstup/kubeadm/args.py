"""The description of a whole kubeadm cluster."""

import itertools
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any, Self, Unpack

from pydantic import AfterValidator, Field, model_validator

from firstup._support.merge import dig
from firstup.addons.catalog import AddonSupport
from firstup.addons.node_source import NodeSource
from firstup.addons.resolved import ResolvedAddon
from firstup.clusters.args import MAX_POOLS, NEEDS_THE_API, ClusterArgs, TeardownArgs
from firstup.kube.images import Image
from firstup.kubeadm import built_in, flags, metrics_server
from firstup.kubeadm.containerd import DEFAULT_VERSION
from firstup.kubeadm.endpoint_args import KubeadmEndpointArgs
from firstup.kubeadm.host_args import Ec2Args, KubeadmPoolArgs, ShortName
from firstup.kubeadm.instance_types import NODE_TYPES, Architecture, architecture_of
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.concealed import revealed
from firstup.spec.ranges import Path, require_apart
from firstup.spec.values import Cidr, Duration, Version, matching
from firstup.ssh.args import SshArgs

if TYPE_CHECKING:
    from firstup.kubeadm.dicts import KubeadmClusterArgsDict, PatchesArgsDict

CONTROLLERS = "controllers"
_NODE_PREFIX = 24
_MAX_NODES = 500
_OWN_KEYS = {
    ("kubernetesVersion",): "version",
    ("controlPlaneEndpoint",): "endpoint.name",
    ("networking", "podSubnet"): "pod_cidr",
    ("networking", "serviceSubnet"): "service_cidr",
    ("dns", "disabled"): "addons.coredns.owner",
    ("proxy", "disabled"): "addons.kube-proxy.owner",
}

Patch = Input[dict[str, Any]] | None
FullVersion = Annotated[
    Version,
    AfterValidator(lambda text: text.lower().removeprefix("v")),
    matching(r"1\.(3[1-9]|[4-9]\d)\.\d{1,3}", 'a whole version from 1.31 on, like "1.34.3": hosts get just that one'),
]
ContainerdVersion = Annotated[Version, matching(r"\d+\.\d+\.\d+", f'a whole version, like "{DEFAULT_VERSION}"')]
Repository = Annotated[
    str, AfterValidator(lambda text: Image.parse(f"{text.rstrip('/')}/pause").repository.removesuffix("/pause"))
]


def _keeps_a_quorum(pool: KubeadmPoolArgs) -> KubeadmPoolArgs:
    key, count = ("size", pool.size) if pool.hosts is None else ("hosts", len(pool.hosts))
    if count not in (None, 1, 3, 5, 7):
        why = "etcd needs a majority, so an even number survives no more failures than one fewer"
        raise Invalid(f"gives {count} controllers{f': {why}' if count in (2, 4, 6) else ''}. Use 1, 3, 5 or 7.", key)
    return pool


def _names_are_free(pools: dict[str, KubeadmPoolArgs]) -> dict[str, KubeadmPoolArgs]:
    if CONTROLLERS in pools:
        raise Invalid("is the name of the controllers' own pool. Rename it.", CONTROLLERS)
    return pools


class PatchesArgs(Args):
    """Changes to the configuration that firstup generates for kubeadm, with keys spelled as kubeadm spells them.

    A change reaches the nodes one at a time.

    Example:
        ```python
        firstup.PatchesArgs(kubelet={"maxPods": 200})
        ```
    """

    cluster: Patch = None
    """Fields to merge into kubeadm's ClusterConfiguration."""
    init: Patch = None
    """Fields to merge into kubeadm's InitConfiguration."""
    join: Patch = None
    """Fields to merge into each node's JoinConfiguration."""
    kubelet: Patch = None
    """Fields to merge into the KubeletConfiguration."""
    kube_proxy: Patch = None
    """Fields to merge into the KubeProxyConfiguration."""
    etcd: Patch = None
    """A strategic merge patch for the static pod of etcd."""
    kube_apiserver: Patch = None
    """A strategic merge patch for the static pod of kube-apiserver."""
    kube_controller_manager: Patch = None
    """A strategic merge patch for the static pod of kube-controller-manager."""
    kube_scheduler: Patch = None
    """A strategic merge patch for the static pod of kube-scheduler."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[PatchesArgsDict]) -> None: ...

    @model_validator(mode="after")
    def _leave_own_keys(self) -> Self:
        for path, key in _OWN_KEYS.items():
            if dig(known(self.cluster), ".".join(path)) is not None:
                raise Invalid(f"is set by `{key}`. Use that key.", "cluster", *path)
        return self

    @model_validator(mode="after")
    def _flags_can_be_read(self) -> Self:
        for key, paths in flags.PATHS.items():
            for path in paths:
                try:
                    flags.listed(_with_blank_outputs(dig(revealed(getattr(self, key)), path)) or [])
                except ValueError as error:
                    raise Invalid(str(error), key, *path.split(".")) from None
        return self


def _with_blank_outputs(value: Any) -> Any:
    """An Output passes for a flag, for its value or for all flags. The node's step reads it once it is known."""
    if isinstance(value, dict):
        return {key: "unknown" if known(item) is None else item for key, item in value.items()}
    if isinstance(value, list):
        return [_with_blank_outputs(item) for item in value if known(item) is not None]
    return known(value)


class KubeadmClusterArgs(ClusterArgs):
    """A self-hosted cluster that kubeadm sets up: `kind: kubeadm`.

    The cluster runs on new EC2 instances or, if you give `controllers.hosts`, on existing hosts.

    Example:
        ```python
        firstup.KubeadmClusterArgs(version="1.34.3", controllers=3, node_pools={"workers": 2})
        ```
    """

    version: FullVersion
    """The full Kubernetes version, like `"1.34.3"`. A change upgrades the nodes in place, and may go up one minor
    version at a time."""
    controllers: Annotated[KubeadmPoolArgs, AfterValidator(_keeps_a_quorum)] = Field(default_factory=KubeadmPoolArgs)
    """The control plane nodes, of which there must be 1, 3, 5 or 7."""
    node_pools: Annotated[
        dict[ShortName, KubeadmPoolArgs], Field(max_length=MAX_POOLS), AfterValidator(_names_are_free)
    ] = Field(default_factory=dict)
    """The pools of workers, each under a name of your choice. With no workers, the controllers run the workloads. A
    cluster takes at most 500 hosts in all."""
    endpoint: KubeadmEndpointArgs = Field(default_factory=KubeadmEndpointArgs)
    """The API server's DNS name, and who may connect to it."""
    ec2: Ec2Args = Field(default_factory=Ec2Args)
    """The network, the image and the other settings of new EC2 instances."""
    ssh: SshArgs = Field(default_factory=SshArgs)
    """How firstup authenticates to the hosts over SSH."""
    pod_cidr: Cidr = "10.244.0.0/16"
    """The address range of pods. Each node takes a /24 of the range."""
    service_cidr: Cidr = "10.96.0.0/16"
    """The address range of Kubernetes Services, from /12 to /28."""
    preinstalled: bool = False
    """Whether the hosts already have containerd, kubeadm, kubelet and kubectl, in which case firstup installs
    nothing."""
    containerd_version: ContainerdVersion | None = None
    """The version of containerd to install on hosts that have none, unless `preinstalled` is set. A change moves the
    package to that version on every host. By default a new host gets 2.3.6, and a running host keeps its version until
    you upgrade Kubernetes."""
    sign_kubelet_certificates: bool | None = None
    """Whether each kubelet gets a serving certificate from the cluster's CA in place of a self-signed one. The default
    is true if firstup installs a metrics-server that verifies those certificates."""
    image_repository: Repository | None = None
    """A registry mirror to pull from. The mirror must have each default image under the last part of the image's
    name."""
    patches: PatchesArgs = Field(default_factory=PatchesArgs)
    """Changes to the configuration that firstup generates for kubeadm."""
    drain_timeout: Duration = timedelta(minutes=10)
    """How long a node's pods get to leave before the node is removed or upgraded. After that time `pulumi up` fails,
    and the node stays."""
    teardown: TeardownArgs = Field(default_factory=TeardownArgs)
    """What `pulumi destroy` does about load balancers and nodes that belong to objects from outside the stack. It
    applies only if an add-on provides `balancers`."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[KubeadmClusterArgsDict]) -> None: ...

    @property
    def is_on_ec2(self) -> bool:
        return self.controllers.hosts is None

    @property
    def pools(self) -> dict[str, KubeadmPoolArgs]:
        return {CONTROLLERS: self.controllers, **self.node_pools}

    def host_names(self, pool: str) -> list[str]:
        args = self.pools[pool]
        if args.hosts is not None:
            return list(args.hosts)
        prefix, default = ("controller", 1) if pool == CONTROLLERS else (pool, 2)
        return [f"{prefix}-{index}" for index in range(default if args.size is None else args.size)]

    def taints(self, pool: str) -> list[Any]:
        if (stated := self.pools[pool].taints) is not None:
            return [taint.as_kubernetes() for taint in stated]
        return [built_in.CONTROLLER_TAINT] if pool == CONTROLLERS and any(map(self.host_names, self.node_pools)) else []

    @property
    def architecture(self) -> Architecture:
        return self.ec2.architecture or next(iter(self._architectures_on_shared_image().values()), "amd64")

    def instance_type(self, pool: str) -> Input[str]:
        args = self.pools[pool]
        return args.instance_type or NODE_TYPES["amd64" if args.ami else self.architecture]

    def has_own_image(self, pool: str) -> bool:
        return bool(self.pools[pool].ami or self.ec2.ami)

    @property
    def may_isolate_controllers(self) -> bool:
        """Whether they might do without a route out, over which packages, images and a public endpoint are reached."""
        return self.preinstalled and self.has_own_image(CONTROLLERS) and self.endpoint.internal

    def needs_kubelet_certificates(self) -> bool:
        if self.sign_kubelet_certificates is not None:
            return self.sign_kubelet_certificates
        has_others = any(dig(revealed(self.patches.kubelet), key) for key in ("serverTLSBootstrap", "tlsCertFile"))
        return not has_others and metrics_server.verifies_kubelets(planned.addon for planned in self.plan())

    def _architectures_on_shared_image(self) -> dict[str, Architecture]:
        sharing = {name: pool for name, pool in self.pools.items() if self.ec2.ami and not pool.ami and pool.size != 0}
        types = {name: revealed(pool.instance_type) for name, pool in sharing.items()}
        return {name: architecture_of(kind) for name, kind in types.items() if isinstance(kind, str)}

    @model_validator(mode="after")
    def _an_image_has_one_architecture(self) -> Self:
        found = list(self._architectures_on_shared_image().items())
        for (other, theirs), (pool, own) in itertools.pairwise(found):
            if own != theirs:
                message = f"is {own} and that of {other} is {theirs}, but both would boot `ec2.ami`."
                raise Invalid(f"{message} Give one pool an `ami` of its own.", "node_pools", pool, "instance_type")
        return self

    def addon_support(self) -> AddonSupport:
        return built_in.ADDON_SUPPORT

    def node_sources(self) -> Sequence[NodeSource]:
        return [
            NodeSource(name, self.taints(name), known(pool.labels), is_empty=not self.host_names(name))
            for name, pool in self.pools.items()
        ]

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        for name, pool in self.node_pools.items():
            if (pool.hosts is None) != self.is_on_ec2:
                fix = "Give `hosts` for the controllers and every pool, or for none."
                raise Invalid(f"mixes new instances and existing hosts. {fix}", "node_pools", name)
        if self.is_on_ec2:
            network, is_public = self.ec2.network, not self.endpoint.internal or self.has_bastion
            if network.is_existing and network.public_subnet_ids is None and is_public:
                fix = "List them, or set `endpoint.internal` and `ec2.bastion: false`."
                message = f"is required for a public balancer or a bastion. {fix}"
                raise Invalid(message, "ec2", "network", "public_subnet_ids")
            return self
        unused: list[Path] = [("endpoint", key) for key in ("internal", "allow") if getattr(self.endpoint, key)]
        for path in [("ec2",)] if "ec2" in self.model_fields_set else unused:
            raise Invalid("applies to new instances, but `controllers.hosts` names existing ones. Remove it.", *path)
        if self.endpoint.name is None:
            fix = "Give the API's DNS name, like k8s.example.com, or its IP address."
            raise Invalid(f"is required for existing hosts. {fix}", "endpoint", "name")
        return self

    @property
    def has_bastion(self) -> bool:
        return self.is_on_ec2 and self.ec2.bastion.enabled and self.ssh.jump is None

    @model_validator(mode="after")
    def _addresses_are_apart(self) -> Self:
        ranges: dict[Path, Any] = {("pod_cidr",): self.pod_cidr, ("service_cidr",): self.service_cidr}
        if self.is_on_ec2 and not self.ec2.network.is_existing:
            ranges = {("ec2", "network", "cidr"): self.ec2.network.cidr, **ranges}
        if (count := sum(len(self.host_names(pool)) for pool in self.pools)) > _MAX_NODES:
            raise Invalid(f"gives {count} hosts, and a cluster takes at most {_MAX_NODES}. Remove some.", "node_pools")
        names: set[str] = set()
        for path, name, address in self._hosts():
            if name in names:
                raise Invalid(f"has a host named {name}, and so has another pool. Rename one.", *path)
            names.add(name)
            ranges[(*path, "hosts", name)] = address and f"{address}/32"
        require_apart(ranges)
        if address := self.endpoint.ip_address:
            own: dict[Path, Any] = {("pod_cidr",): self.pod_cidr, ("service_cidr",): self.service_cidr}
            require_apart({**own, ("endpoint", "name"): f"{address}/32"})
        if (room := 2 ** (_NODE_PREFIX - int(self.pod_cidr.partition("/")[2]))) < len(names):
            raise Invalid(f"has a /24 for {int(room)} nodes, and the cluster has {len(names)}. Widen it.", "pod_cidr")
        if not 12 <= int(self.service_cidr.partition("/")[2]) <= 28:
            raise Invalid("must be between /12 and /28. Resize it.", "service_cidr")
        return self

    def _hosts(self) -> Iterator[tuple[Path, str, str | None]]:
        for key, pool in self.pools.items():
            path = (CONTROLLERS,) if key == CONTROLLERS else ("node_pools", key)
            yield from (
                (path, name, known(pool.hosts[name].address) if pool.hosts else None) for name in self.host_names(key)
            )

    @model_validator(mode="after")
    def _addons_can_be_installed(self) -> Self:
        for planned in self.plan():
            addon = planned.addon
            try:
                if addon.owner != "external":
                    _check_addon(addon, self.endpoint.reachable)
            except Invalid as error:
                raise error.under("addons", addon.name) from None
        return self


def _check_addon(addon: ResolvedAddon, is_reachable: bool) -> None:
    if addon.form != "managed":
        if not is_reachable:
            raise Invalid(NEEDS_THE_API)
        return
    if addon.name not in built_in.CATALOG:
        raise Invalid("unknown add-on. Give a `chart` or `manifests`.")
    if addon.args.version is not None:
        raise Invalid("does not apply to a built-in add-on. Set `image`.", "version")
    allowed = built_in.VALUES[addon.name]
    for key in (known(addon.args.values) or {}).keys() - set(allowed):
        raise Invalid(f"unknown key. {addon.name} takes: {', '.join(allowed) or 'none'}.", "values", key)
