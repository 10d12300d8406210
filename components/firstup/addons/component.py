"""The add-on component."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol, Unpack, cast

import pulumi

from firstup._pulumi.edges import child_of
from firstup._pulumi.secret_tags import guarding_tags
from firstup.addons import custom_resources, hand_over, helm, hooks, readiness
from firstup.addons.args import AddonArgs, Owner, Phase, ReadyArgs
from firstup.addons.catalog import AddonSupport
from firstup.addons.context import AddonInstall, ClusterContext, Installed, WithManagedAddons, foreign_eks
from firstup.addons.custody import Custody
from firstup.addons.follow_up import FollowUp
from firstup.addons.objects import Objects
from firstup.addons.plan import PlannedAddon
from firstup.addons.resolved import ResolvedAddon, resolve
from firstup.errors import ConfigError
from firstup.gates.join import joined
from firstup.gates.resource import Gate
from firstup.gates.version import VersionGate
from firstup.kube.objects import Address, Object
from firstup.spec import Invalid, parse
from firstup.spec.messages import reported_at

if TYPE_CHECKING:
    from firstup.addons.dicts import AddonArgsDict

_PLAIN_EKS_CLUSTER = "aws:eks/cluster:Cluster"


class FirstupCluster(Protocol):
    """A firstup cluster, an `EksControlPlane` or a `KapsuleApi`, which all lie in higher layers."""

    @property
    def context(self) -> ClusterContext: ...


class AwsEksCluster(Protocol):
    """An `aws.eks.Cluster`, told by its outputs, since shared code imports no cloud's SDK."""

    @property
    def platform_version(self) -> pulumi.Output[str]: ...

    @property
    def certificate_authority(self) -> object: ...


class Addon(pulumi.ComponentResource):
    """An EKS managed add-on, a Helm release or a set of manifests, with its IAM role and its gates.

    Args:
        name: The resource's name, which is also the add-on's name unless you give `addon`.
        args: The settings, as `AddonArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        cluster: A firstup cluster, an `EksControlPlane`, a `KapsuleApi` or your own `aws.eks.Cluster`.
        addon: The add-on's name, like `cert-manager`, if it differs from `name`.
        wait_for: Resources that must exist before the add-on is installed. Include a pool that can run its pods.
        **fields: Keys of `AddonArgs`, which override the same keys in `args`.

    Example:
        ```python
        firstup.Addon("shop", cluster=cluster, chart={"repository": "https://charts.example.com"}, version="2.4.0")
        ```
    """

    installed: list[pulumi.Resource]
    """The resources that must exist before the add-on's pods can start."""
    accepted: list[pulumi.Resource]
    """Internal: what a node group must wait for, which may be less than `installed`."""
    gates: list[Gate]
    """The gates that wait until the add-on is ready."""
    owner: Owner
    """Who manages the add-on: `firstup`, `bootstrap` or `external`."""
    phase: Phase
    """When the add-on is installed: `before-nodes` or `after-nodes`."""
    namespace: str
    """The namespace that the add-on is installed in."""
    outputs: dict[str, pulumi.Output[str]]
    """What firstup made in AWS for Karpenter: `node_role_arn`, `node_role_name`, `instance_profile` and `queue_name`.
    The dict is empty for other add-ons."""

    def __init__(
        self,
        name: str,
        args: "AddonArgs | AddonArgsDict | PlannedAddon | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        cluster: FirstupCluster | AwsEksCluster | ClusterContext,
        addon: str | None = None,
        wait_for: Sequence[pulumi.Resource] = (),
        **fields: "Unpack[AddonArgsDict]",
    ) -> None:
        is_plain = getattr(cluster, "pulumi_resource_type", None) == _PLAIN_EKS_CLUSTER
        context = cluster if isinstance(cluster, ClusterContext) else getattr(cluster, "context", None)
        if not (is_plain or isinstance(context, ClusterContext)):
            raise ConfigError.at(
                f"{name}.cluster", "must be a firstup cluster or control plane, or an aws.eks.Cluster."
            )
        if isinstance(args, PlannedAddon):
            resolved, node_source = args.addon, args.node_source
        else:
            support = (context or foreign_eks()).addon_support
            resolved, node_source = _alone(name, addon, parse(AddonArgs, args, fields, where=name), support), None
        super().__init__("firstup:index:Addon", name, None, guarding_tags(opts))

        self._context: ClusterContext = context or foreign_eks().of(cast(pulumi.Resource, cluster), name, self)
        timeout = resolved.args.timeout or self._context.gate_timeout
        self._install = AddonInstall(name, resolved, self, timeout, node_source)
        self.owner, self.phase, self.namespace = resolved.owner, resolved.phase, resolved.namespace
        self.gates = []
        self._register([*wait_for, *getattr(cluster, "ready", ())])
        if self.phase == "after-nodes":
            self.add_gates()
        if not (isinstance(args, PlannedAddon) and resolved.entry.follows_up_last):
            self.follow_up()
        self.register_outputs({"owner": self.owner, "phase": self.phase, "namespace": self.namespace})

    @property
    def ready(self) -> list[pulumi.Resource]:
        """The add-on's resources and gates, to use in `depends_on` or `wait_for`."""
        return [*self._resources, *self.gates]

    def add_gates(self, nodes: Sequence[pulumi.Resource] = (), *, daemon_sets: bool = True) -> None:
        """Wait for the add-on's pods. A before-nodes add-on gets its gates only by this call, once pools exist."""
        install, context, node_source = self._install, self._context, self._install.node_source
        is_gated = install.addon.is_awaited and context.is_reachable
        daemon_sets = daemon_sets and (node_source is None or node_source.runs_daemon_sets)
        checks = {
            name: check
            for name, check in readiness.named_checks(install).items()
            if is_gated and (daemon_sets or not check.daemon_set)
        }
        # What another tool owns is looked at once: it may be changed beyond recognition later.
        is_kept_up = install.addon.owner == "firstup" or install.addon.is_run_by_cloud
        triggers = [*context.triggers, *self._triggers] if is_kept_up else []

        def gate(stage: str, wanted: Callable[[ReadyArgs], object], wait_for: Sequence[pulumi.Resource]) -> None:
            chosen = {name: check for name, check in checks.items() if wanted(check)}
            before = joined(f"{install.name}-before-{stage}", self, wait_for, len(chosen))
            self.gates += readiness.make_gates(install, context, chosen, triggers, before)

        # A stuck pod explains a silent webhook, and a condition may be on one of the add-on's own custom resources.
        gate("pods", lambda check: check.workload or check.crd, [*self._resources, *nodes])
        if is_gated and install.addon.is_release_awaited:
            before = [*self.ready, *nodes]
            self.gates.append(readiness.make_release_gate(install, context, triggers, before, daemon_sets=daemon_sets))
        gate("webhooks", lambda check: check.webhook, [*self.ready, *nodes])
        if self._custom_resources:
            last = self._objects.install(self._custom_resources, self.ready, suffix="-last")
            self._resources += last.resources
            self.installed += last.resources
        gate("conditions", lambda check: check.condition or check.field, [*self.ready, *nodes])

    def follow_up(self, wait_for: Sequence[pulumi.Resource] = ()) -> None:
        """Internal: make the objects that a well-known add-on brings, such as Karpenter's node pools."""

        def add_addon(name: str, args: AddonArgs, before: Sequence[pulumi.Resource]) -> list[pulumi.Resource]:
            return Addon(name, args, child_of(self), cluster=self._context, wait_for=before).ready

        if make := self._install.addon.entry.follow_up:
            make(then := FollowUp(self._install, self._context, self._made, [*self.ready, *wait_for], add_addon))
            self._resources += then.resources

    def _register(self, wait_for: list[pulumi.Resource]) -> None:
        install, context, addon = self._install, self._context, self._install.addon
        identity = context.prepare_cloud(install)
        self._made, self.outputs = identity.made, dict(identity.outputs)
        custody = Custody(install, context, context.stated_keys(install, identity))
        wait_for = [*wait_for, *identity.resources, *self._version_gates(wait_for), custody.gate]
        self._objects = Objects(install, context, custody)
        self._custom_resources: Sequence[Object] = ()
        if addon.owner == "firstup":
            context.declared.extend(Address.parse(one).ref for one in custody.holds)
        read_release = hand_over.let_go(install, context, custody)

        if addon.owner == "external":
            installed = Installed(wait_for)
        elif addon.form == "managed" and isinstance(context, WithManagedAddons):
            installed = context.install_managed(install, custody, identity, wait_for)
        elif addon.form == "helm" and addon.owner == "bootstrap":
            installed = helm.seed_chart(install, context, custody, identity, wait_for, read_release)
        elif addon.form == "helm":
            installed = helm.install_chart(install, context, custody, identity, wait_for)
        else:
            objects = addon.objects
            if addon.phase == "after-nodes":
                objects, self._custom_resources = custom_resources.split(objects)
            installed = self._objects.install(objects, wait_for) if objects else Installed(wait_for)
        self._resources, self.installed, self._triggers = (
            list(installed.resources),
            list(installed.resources),
            installed.triggers,
        )
        if (addon.form, addon.phase) == ("helm", "before-nodes") and addon.owner != "external":
            self.installed[0] = hooks.submitted(install, custody, self._resources[0], [context.provider, *wait_for])
        self.accepted = list(installed.accepted) or self.installed

    def _version_gates(self, wait_for: Sequence[pulumi.Resource]) -> list[Gate]:
        addon = self._install.addon
        if addon.provides != "dns" or addon.owner != "firstup":
            return []
        version: pulumi.Input[str] | None = addon.image.tag if addon.image else None
        if addon.form == "managed" and isinstance(self._context, WithManagedAddons):
            version = self._context.managed_version(self._install)
        key = {"managed": "version", "manifests": "manifests", "helm": "image"}[addon.form]
        gate = VersionGate(
            f"{self._install.name}-version",
            subject="CoreDNS",
            version=version or "",
            why_not_down="an older release may not know the plugins in its Corefile, and the cluster would lose DNS.",
            configured_at=f"addons.{addon.name}.{key}",
            opts=child_of(self, *wait_for),
        )
        return [gate]


def _alone(name: str, addon_name: str | None, args: AddonArgs, addon_support: AddonSupport) -> ResolvedAddon:
    with reported_at(name):
        if args.needs:
            raise Invalid("names the add-ons of one cluster's description. Here, pass `wait_for=[other]`.", "needs")
        return resolve(addon_name or name, args, addon_support)
