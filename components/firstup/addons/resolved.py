"""One add-on's arguments laid over what the catalog knows: all that is needed to order and install it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import pulumi

from firstup._support.merge import dig, merged, nested
from firstup.addons import manifests, scope
from firstup.addons.args import AddonArgs, Form, IdentityArgs, Owner, Phase, ReadyArgs, Role
from firstup.addons.catalog import ROLES_ONLY, AddonSupport, CatalogEntry, Data
from firstup.addons.identity import identity_for
from firstup.addons.known import CHARTS, cilium
from firstup.addons.node_source import NodeSource
from firstup.addons.values import with_values_files
from firstup.kube.images import Image
from firstup.kube.karpenter import is_auto_modes
from firstup.kube.objects import HELM_RELEASE, Object, Ref
from firstup.spec import Invalid, nearest
from firstup.spec.concealed import Concealed, revealed

_LONGEST_RELEASE_NAME = 53
_SURELY_A_TYPO = 0.85
_CLOUD_CONTROLLER = re.compile(r"(cloud-controller(-manager)?|\bcloud-provider-[a-z]+|\bvsphere-cpi)$")
_NOT_FOR = {
    "managed": ("chart", "release_name", "manifests", "image"),
    "helm": ("manifests",),
    "manifests": (
        "chart",
        "release_name",
        "version",
        "values_files",
        "values",
        "image",
        "tolerations",
        "node_selector",
    ),
}


@dataclass(frozen=True)
class ResolvedAddon:
    name: str
    args: AddonArgs
    entry: CatalogEntry
    is_known: bool
    form: Form
    owner: Owner
    namespace: str
    objects: list[Object]
    identity: IdentityArgs | None
    is_run_by_cloud: bool

    @property
    def is_known_chart(self) -> bool:
        return self.entry.repository is not None

    @property
    def has_usual_rights(self) -> bool:
        """Whether the catalog has AWS rights for it, as it is configured."""
        return bool(self.entry.aws_policies or self.entry.aws_statements) and self.entry.wants_role(self)

    @property
    def node_sources(self) -> Sequence[NodeSource]:
        """Karpenter's pools, or those for Auto Mode among its manifests."""
        if self.entry.starts_nodes:
            return self.entry.starts_nodes(self)
        return [
            NodeSource.of_node_pool(item["metadata"]["name"], item["spec"], self.name)
            for item in revealed(self.objects)
            if item["kind"] == "NodePool" and is_auto_modes(dig(item, "spec.template.spec") or {})
        ]

    @property
    def phase(self) -> Phase:
        is_network = self.provides in ("cni", "kube-proxy")
        return self.args.phase or ("before-nodes" if is_network and not self.is_known else self.entry.phase)

    @property
    def provides(self) -> Role | None:
        return self.args.provides or (None if cilium.is_chained(self) else self.entry.provides)

    @property
    def release_name(self) -> str:
        return self.args.release_name or self.name

    @property
    def release(self) -> Ref:
        return Ref(*HELM_RELEASE, self.namespace, self.release_name)

    @property
    def may_own_balancers(self) -> bool:
        if self.args.owns_balancers is not None:
            return self.args.owns_balancers
        return self.entry.owns_balancers or not (self.is_known or self.provides)

    @property
    def is_awaited(self) -> bool:
        """Another owner may need the cluster before it can install anything, so it is waited for only on request."""
        return self.args.wait if self.args.wait is not None else self.owner != "external" or self.is_run_by_cloud

    @property
    def checks(self) -> list[ReadyArgs]:
        if self.args.ready is not None:
            return self.args.ready
        if self.form != "manifests":
            return [ReadyArgs.model_validate(self._renamed(check)) for check in self.entry.ready]
        workloads = [
            ReadyArgs.for_workload(
                item["kind"],
                item["metadata"]["name"],
                item["metadata"]["namespace"],
                allow_zero=item.get("spec", {}).get("replicas") == 0,
            )
            for item in manifests.workloads_in(self.objects)
        ]
        # After the nodes, the provider itself waits for a Job.
        jobs = manifests.lasting_jobs_in(self.objects) if self.phase == "before-nodes" else []
        return [*workloads, *(ReadyArgs.for_job(Ref.of(item)) for item in jobs)]

    @property
    def is_release_awaited(self) -> bool:
        """Whether the release itself must say what to wait for. Another owner may have changed it or forgotten it."""
        is_unlisted = self.args.ready is None and (not self.entry.ready or self.entry.serves_api)
        return self.form == "helm" and self.owner == "firstup" and is_unlisted

    @property
    def is_cloud_controller(self) -> bool:
        chart = revealed(self.args.chart.name) if self.args.chart else None
        return any(isinstance(name, str) and _CLOUD_CONTROLLER.search(name) for name in (self.name, chart))

    @property
    def full_name(self) -> str:
        """What a well-known chart calls its workloads and its service account."""
        if self.form != "helm" or not self.entry.takes_full_name:
            return self.name
        whole, part = (self.stated(key) or self.entry.values.get(key) for key in ("fullnameOverride", "nameOverride"))
        chart, release = part if part and isinstance(part, str) else self.name, self.release_name
        name = release if chart in release else f"{release}-{chart}"
        return (whole if whole and isinstance(whole, str) else name)[:63].removesuffix("-")

    def stated(self, *path: str) -> Any:
        """What the user's values have there. None if they have nothing, or an Output on the way."""
        found: Any = self.args.values
        for key in path:
            found = found.get(key) if isinstance(found, Mapping) else None
        return found

    def _renamed(self, check: Data) -> Data:
        name = check.get("deployment")
        return {"deployment": name.replace(self.name, self.full_name, 1)} if name else check

    @property
    def image(self) -> Image | None:
        """The image of the add-on's main container, where the user has named one."""
        pods = [manifests.pod_template(item).get("spec", {}) for item in manifests.workloads_in(self.objects)]
        containers = [container for pod in pods for container in pod.get("containers", [])]
        named = [container for container in containers if revealed(container.get("name")) == self.name] or containers
        reference = self.args.image or (named[0].get("image") if named else None)
        image = Image.parse(text) if isinstance(text := revealed(reference), str) else None
        if image and image.tag and isinstance(reference, Concealed):
            return replace(image, tag=cast(str, Concealed(image.tag)))  # A version gate stores it.
        return image

    def values(self, from_cluster: Data | None = None) -> pulumi.Input[dict[str, Any]]:
        """The catalog's values, then the cluster's, then what our own keys stand for, then the user's."""
        pod: dict[str, Any] = {}
        if added := [one.as_kubernetes() for one in self.args.tolerations or ()]:
            # A list in values replaces the built-in one.
            pod["tolerations"] = [*self.entry.tolerations, *added]
        if self.args.node_selector:
            pod["nodeSelector"] = self.args.node_selector
        layers = [from_cluster or {}]
        if self.form == "helm" and self.entry.takes_full_name and self.identity:
            account = self.identity.service_account
            layers += [nested(self.entry.account_values, {"name": account})] if account != self.full_name else []
        layers += [{key: pod} if key else pod for key in self.entry.pod_settings if pod]
        if added and self.entry.operator_tolerations:
            layers.append({"operator": {"tolerations": [*self.entry.operator_tolerations, *added]}})
        if self.args.image and (image := self.image):
            tag = (image.tag or "latest") + (f"@{image.digest}" if image.digest else "")
            # Cilium's chart would add its own image's digest to the tag.
            whole = {"override": f"{image.repository}:{tag}"} if self.name == "cilium" else None
            layers.append({"image": whole or {"repository": image.repository, "tag": tag}})

        def under(own: Data) -> dict[str, Any]:
            replaced = {
                ours for ours, theirs in self.entry.values_yield_to.items() if revealed(own.get(theirs)) is True
            }
            defaults = {key: value for key, value in self.entry.values.items() if key not in replaced}
            return merged([defaults, *layers, own])

        own = self.args.values
        return own.apply(under) if isinstance(own, pulumi.Output) else under(own or {})


def resolve(name: str, args: AddonArgs, addon_support: AddonSupport, default_owner: Owner = "firstup") -> ResolvedAddon:
    """Raises `Invalid`, with a path that starts inside the add-on."""
    is_run_by_cloud = name in addon_support.run_by_cloud
    if is_run_by_cloud and (
        args.model_fields_set - {"owner", "wait", "timeout"} or args.owner not in (None, "external")
    ):
        raise Invalid("is run by the cloud, and firstup only waits for it. Keep no key but `wait` or `timeout`.")
    owner: Owner = "external" if is_run_by_cloud else args.owner or default_owner
    charts = _charts_for(name, args, addon_support, owner)
    form = _form(name, args, addon_support, owner, charts)
    managed = addon_support.managed or {}
    tables = [managed, charts] if form == "managed" else [charts, managed]
    entry = next((table[name] for table in (addon_support.run_by_cloud, *tables, ROLES_ONLY) if name in table), None)
    if entry and form == "managed" and entry.repository:
        # They are for the chart, and the cloud's schema has other keys.
        entry = replace(entry, values={}, eks_values=None)
    namespace = args.namespace or (entry.namespace if entry else {"helm": name, "manifests": "default"}.get(form))
    addon = ResolvedAddon(
        name=name,
        args=with_values_files(args),
        entry=entry or CatalogEntry(),
        is_known=entry is not None,
        form=form,
        owner=owner,
        namespace=namespace or "kube-system",
        objects=scope.named_in(args.manifests or [], namespace or "default"),
        identity=None,
        is_run_by_cloud=is_run_by_cloud,
    )
    addon = replace(addon, identity=identity_for(addon, addon_support))
    _refuse_contradictions(addon, addon_support)
    _refuse_others_keys(addon, addon_support)
    return addon


def _charts_for(name: str, args: AddonArgs, addon_support: AddonSupport, owner: Owner) -> Mapping[str, CatalogEntry]:
    """The well-known charts, less this add-on's own if its preset is off."""
    charts = {key: one for key, one in CHARTS.items() if addon_support.is_eks or not one.needs_eks}
    entry = charts.get(name)
    if not (entry and entry.yields_to_own_chart):
        if args.preset or (args.preset is not None and entry):
            names = ", ".join(key for key, one in charts.items() if one.yields_to_own_chart)
            raise Invalid(f"applies, on this kind of cluster, only to: {names}. Remove it.", "preset")
        return charts
    if args.preset and (args.manifests or args.form not in (None, "helm")):
        raise Invalid("is for the add-on's chart. Remove it, or use the form `helm`.", "preset")
    if args.preset is None and owner == "external" and entry.needs_eks and args.wants_preset:
        # A new role would take the place of the other owner's, and without ours a hand-over would strand its pods.
        fix = "Write `true` to have or keep firstup's AWS roles for it, or `false` if its owner brings its own."
        raise Invalid(f"is required when another tool installs {name}. {fix}", "preset")
    return charts if args.wants_preset else {key: one for key, one in charts.items() if key != name}


def _form(
    name: str, args: AddonArgs, addon_support: AddonSupport, owner: Owner, charts: Mapping[str, CatalogEntry]
) -> Form:
    stated = args.form or ("manifests" if args.manifests else "helm" if args.chart else None)
    if stated == "managed" and addon_support.managed is None:
        raise Invalid("this kind of cluster has no managed add-ons. Give a `chart` or `manifests`.", "form")
    if stated:
        return stated
    if name in (addon_support.managed or {}):
        return "managed"
    if name in CHARTS or name in addon_support.run_by_cloud:
        return "helm"
    # Another tool's `argocd` is no misspelling of our `argo-cd`.
    ours = [key for key, one in charts.items() if owner != "external" or not one.yields_to_own_chart]
    if meant := nearest(name, [*ours, *(addon_support.managed or {}), *addon_support.run_by_cloud], _SURELY_A_TYPO):
        raise Invalid(f"unknown add-on. Did you mean `{meant}`? If not, state its `form`.")
    if addon_support.managed is None and owner != "external":
        raise Invalid(f"unknown add-on. Give a `chart` or `manifests`, or use one of: {', '.join(charts)}.")
    return "helm" if addon_support.managed is None else "managed"


def _refuse_contradictions(addon: ResolvedAddon, addon_support: AddonSupport) -> None:
    args, form, is_installed = addon.args, addon.form, addon.owner != "external"
    for key in _NOT_FOR[form]:
        if getattr(args, key) is not None and not (
            key == "image" and form == "managed" and addon_support.managed_take_images
        ):
            raise Invalid(f"does not apply to an add-on in the form `{form}`. Remove it, or change the form.", key)
    pinned, pattern = revealed(args.version), addon_support.managed_versions
    if form == "managed" and pattern and isinstance(pinned, str) and not re.fullmatch(pattern[0], pinned):
        raise Invalid(f"must be {pattern[1]}", "version")
    if is_installed and form == "manifests" and not args.manifests:
        raise Invalid("is required in the form `manifests`. Add it.", "manifests")
    if is_installed and form == "helm":
        if not args.chart and not addon.is_known_chart:
            raise Invalid("is required, since firstup does not know this chart. Give its name and repository.", "chart")
        if "_" in addon.release_name or len(addon.release_name) > _LONGEST_RELEASE_NAME:
            message = f"names a Helm release, so use no _ and at most {_LONGEST_RELEASE_NAME} characters."
            raise Invalid(message, *(["release_name"] if args.release_name else []))
    if addon.provides in ("cni", "kube-proxy") and addon.phase == "after-nodes" and addon_support.nodes_need_cni:
        raise Invalid("nodes never turn Ready without this add-on, so it cannot wait for them. Remove it.", "phase")
    if addon.is_known and addon.phase == "before-nodes" != addon.entry.phase:
        raise Invalid("its pods need nodes, so it would stall before them. Remove it.", "phase")
    if addon.provides == "cni" and not is_installed and addon_support.nodes_need_cni:
        raise Invalid(
            "the CNI cannot be external: pools wait for Ready nodes, which need the CNI, whose owner needs the pools. "
            "Use `owner: bootstrap`, which installs it once and then leaves it alone.",
            "owner",
        )
    if not is_installed and args.wait and not addon.checks:
        raise Invalid("firstup does not know what to wait for. Say so, like `[{deployment: name}]`.", "ready")


def _refuse_others_keys(addon: ResolvedAddon, addon_support: AddonSupport) -> None:
    args, entry = addon.args, addon.entry
    for name, other in {**(addon_support.managed or {}), **CHARTS}.items():
        for key in other.own_keys:
            if getattr(args, key) is not None and key not in entry.own_keys:
                whose = f"`{name}` with `preset: true`" if name == addon.name else f"the add-on `{name}`"
                raise Invalid(f"applies only to {whose}{' on EKS' if other.needs_eks else ''}. Remove it.", key)
    for key in ("secrets", "parameters", "storage_class", "adopt"):
        if getattr(args, key) and not addon_support.is_eks:
            raise Invalid("applies only on EKS. Remove it.", key)
    if args.adopt and addon.form != "managed":
        raise Invalid("applies only to an EKS managed add-on. Remove it.", "adopt")
    if args.image and not entry.takes_image:
        raise Invalid("does not reach this chart's pods. Name its images under `values`.", "image")
    _ = addon.node_sources  # Refuses pools that cannot be read.
