"""The add-on component."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pulumi

from firstup.addons import custom_resources, hand_over, hooks, install, readiness
from firstup.addons.args import AddonArgs, ReadyArgs
from firstup.addons.catalog import Offer
from firstup.addons.custody import Custody
from firstup.addons.objects import Objects
from firstup.addons.plan import Step
from firstup.addons.recipe import Recipe, resolve
from firstup.addons.site import Job, Made, Site
from firstup.edges import child_of
from firstup.errors import ConfigError
from firstup.gates.join import joined
from firstup.gates.resource import Gate
from firstup.gates.version import VersionGate
from firstup.kube.objects import Address, Object
from firstup.optional import load
from firstup.secret_tags import guarding_tags
from firstup.spec import Invalid, parse
from firstup.spec.messages import dotted

_PLAIN_EKS_CLUSTER = "aws:eks/cluster:Cluster"


class Addon(pulumi.ComponentResource):
    """An EKS managed add-on, a Helm release or manifests, with its identity and its gates.

    `cluster` is a firstup cluster or control plane, or your own `aws.eks.Cluster`. `addon` is the add-on's name
    where that is not the resource's. It is installed after `wait_for`, which should hold a pool that can run it.
    """

    installed: list[pulumi.Resource]
    """What must exist for the add-on's pods to start."""
    gates: list[Gate]

    def __init__(
        self,
        name: str,
        args: AddonArgs | Mapping[str, Any] | Step | None = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        cluster: pulumi.Resource | Site,
        addon: str | None = None,
        wait_for: Sequence[pulumi.Resource] = (),
        **fields: Any,
    ) -> None:
        is_plain = getattr(cluster, "pulumi_resource_type", None) == _PLAIN_EKS_CLUSTER
        site = cluster if isinstance(cluster, Site) else getattr(cluster, "site", None)
        if not (is_plain or isinstance(site, Site)):
            raise ConfigError.at(
                f"{name}.cluster", "must be a firstup cluster or control plane, or an aws.eks.Cluster."
            )
        if isinstance(args, Step):
            recipe, compute = args.recipe, args.compute
        else:
            offer = site.offer if site else load("firstup.eks.catalog:offer")()
            recipe, compute = _alone(name, addon, parse(AddonArgs, args, fields, where=name), offer), None
        super().__init__("firstup:index:Addon", name, None, guarding_tags(opts))

        self._site: Site = site or load("firstup.eks.site:EksSite").of(cluster, name, self)
        self._job = Job(name, recipe, self, recipe.args.timeout or self._site.gate_timeout, compute)
        self.owner, self.phase, self.namespace = recipe.owner, recipe.phase, recipe.namespace
        self.gates = []
        self._install([*wait_for, *getattr(cluster, "ready", ())])
        if recipe.phase == "after-nodes":
            self.add_gates()
        self.register_outputs({"owner": self.owner, "phase": self.phase, "namespace": self.namespace})

    @property
    def ready(self) -> list[pulumi.Resource]:
        return [*self._made, *self.gates]

    def add_gates(self, nodes: Sequence[pulumi.Resource] = (), *, daemon_sets: bool = True) -> None:
        """Wait for the add-on's pods. A before-nodes add-on gets its gates only by this call, once pools exist."""
        job, site, compute = self._job, self._site, self._job.compute
        is_gated = job.recipe.is_awaited and site.is_reachable
        daemon_sets = daemon_sets and (compute is None or compute.runs_daemon_sets)
        checks = {
            name: check
            for name, check in readiness.named_checks(job).items()
            if is_gated and (daemon_sets or not check.daemon_set)
        }
        # What another tool owns is looked at once: it may be changed beyond recognition later.
        is_kept_up = job.recipe.owner == "firstup" or job.recipe.is_run_by_cloud
        triggers = [*site.triggers, *self._triggers] if is_kept_up else []

        def gate(stage: str, wanted: Callable[[ReadyArgs], object], wait_for: Sequence[pulumi.Resource]) -> None:
            chosen = {name: check for name, check in checks.items() if wanted(check)}
            before = joined(f"{job.name}-before-{stage}", self, wait_for, len(chosen))
            self.gates += readiness.make_gates(job, site, chosen, triggers, before)

        # A stuck pod explains a silent webhook, and a condition may be on one of the add-on's own custom resources.
        gate("pods", lambda check: check.workload or check.crd, [*self._made, *nodes])
        if is_gated and job.recipe.is_release_awaited:
            before = [*self.ready, *nodes]
            self.gates.append(readiness.make_release_gate(job, site, triggers, before, daemon_sets=daemon_sets))
        gate("webhooks", lambda check: check.webhook, [*self.ready, *nodes])
        if self._custom_resources:
            last = self._objects.install(self._custom_resources, self.ready, suffix="-last")
            self._made += last.resources
            self.installed += last.resources
        gate("conditions", lambda check: check.condition, [*self.ready, *nodes])

    def _install(self, wait_for: list[pulumi.Resource]) -> None:
        job, site, recipe = self._job, self._site, self._job.recipe
        identity = site.grant_identity(job) if recipe.identity else Made()
        custody = Custody(job, site, site.stated_keys(job, identity))
        wait_for = [*wait_for, *identity.resources, *self._version_gates(wait_for), custody.gate]
        self._objects = Objects(job, site, custody)
        self._custom_resources: Sequence[Object] = ()
        if recipe.owner == "firstup":
            site.declared += [Address.parse(one).ref for one in custody.holds]
        read_release = hand_over.let_go(job, site, custody)

        if recipe.owner == "external":
            made = Made(wait_for)
        elif recipe.form == "managed":
            made = site.install_managed(job, custody, identity, wait_for)
        elif recipe.form == "helm" and recipe.owner == "bootstrap":
            made = install.seed_chart(job, site, custody, identity, wait_for, read_release)
        elif recipe.form == "helm":
            made = install.install_chart(job, site, custody, identity, wait_for)
        else:
            objects = recipe.objects
            if recipe.phase == "after-nodes":
                objects, self._custom_resources = custom_resources.split(objects)
            made = self._objects.install(objects, wait_for) if objects else Made(wait_for)
        self._made, self.installed, self._triggers = list(made.resources), list(made.resources), made.triggers
        if (recipe.form, recipe.phase) == ("helm", "before-nodes") and recipe.owner != "external":
            self.installed[0] = hooks.submitted(job, custody, self._made[0], [site.provider, *wait_for])

    def _version_gates(self, wait_for: Sequence[pulumi.Resource]) -> list[Gate]:
        recipe = self._job.recipe
        if recipe.provides != "dns" or recipe.owner != "firstup":
            return []
        is_managed, image = recipe.form == "managed", recipe.image
        version = self._site.managed_version(self._job) if is_managed else image and image.tag
        key = "version" if is_managed else "manifests" if recipe.form == "manifests" else "image"
        gate = VersionGate(
            f"{self._job.name}-version",
            subject="CoreDNS",
            version=version or "",
            why_not_down="an older release may not know the plugins in its Corefile, and the cluster would lose DNS.",
            configured_at=f"addons.{recipe.name}.{key}",
            opts=child_of(self, *wait_for),
        )
        return [gate]


def _alone(name: str, addon: str | None, args: AddonArgs, offer: Offer) -> Recipe:
    try:
        if args.needs:
            raise Invalid("names the add-ons of one cluster's description. Here, pass `wait_for=[other]`.", "needs")
        return resolve(addon or name, args, offer)
    except Invalid as error:
        raise ConfigError.at(name + dotted(error.path), str(error)) from None
