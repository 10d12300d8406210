"""The resources of an add-on that is manifests."""

import asyncio
import functools
import itertools
from collections.abc import Sequence
from typing import Any

import pulumi

from firstup._pulumi.edges import Later, Resources, child_of
from firstup.addons import lookup, manifests, marks, scope
from firstup.addons.context import AddonInstall, ClusterContext, Installed
from firstup.addons.custody import Custody
from firstup.addons.gates.apply_once import ApplyOnceStep
from firstup.addons.helm import fingerprint, may_hold_secret, options
from firstup.addons.ownership import CLAIM_FIELDS, Claimant, Ownership, refuse_lossy_change
from firstup.errors import ConfigError, GateError
from firstup.gates.crd import CrdGate
from firstup.gates.join import joined
from firstup.gates.resource import Gate
from firstup.kube.objects import WORKLOAD_KINDS, Address, Object, Ref, group_of, wave, with_integers
from firstup.spec import Invalid

# Deleting these would take everyone's objects in them along.
_NEVER_REMOVED = ("Namespace", "CustomResourceDefinition")
# Beside workloads, the provider waits for these until a controller has acted on them.
_AWAITED_KINDS = (
    *("Ingress", "Job", "PersistentVolume", "PersistentVolumeClaim", "Pod"),
    *("ReplicationController", "ResourceQuota", "Service"),
)


class Objects:
    def __init__(self, install: AddonInstall, context: ClusterContext, custody: Custody) -> None:
        self._install, self._context, self._custody = install, context, custody

    def install(self, objects: Sequence[Object], wait_for: Resources, *, suffix: str = "") -> Installed:
        """Each wave waits for the one before, and for its CRDs to be served."""
        install, context, ordered = self._install, self._context, sorted(objects, key=_wave)
        if install.addon.owner == "bootstrap":
            # Outside Pulumi's state, so that no refresh sees the new owner's changes and no `up` undoes them.
            once = Gate(
                f"{install.name}-install{suffix}",
                kind=ApplyOnceStep,
                condition={"cluster": context.identifier},
                access=context.access.carrying(
                    objects=[scope.sent_to(item, install.addon.namespace) for item in ordered]
                ),
                timeout=install.timeout,
                opts=child_of(install.parent, *wait_for),
            )
            return Installed([once])
        made: list[pulumi.Resource] = []
        for number, group in itertools.groupby(ordered, key=_wave):
            items = list(group)
            before = joined(f"{install.name}-wave-{number}{suffix}", install.parent, wait_for, len(items))
            wait_for = [self._declare(item, before) for item in items]
            made += wait_for
        return Installed(made, [fingerprint([_with_secrets(item) for item in ordered])])

    def _declare(self, item: Object, wait_for: Resources) -> pulumi.Resource:
        """The last resource to wait for: the object or, for a CRD, its gate."""
        install, context, address = self._install, self._context, Address.of(item)
        opts = options(install, context, wait_for)
        if item["kind"] not in _NEVER_REMOVED:
            return Later(install.parent, pulumi.Output.from_input(self._register_once_judged(item, opts)))
        resource = self._register(item, Ownership(is_ours=False), opts)
        if item["kind"] == "Namespace":
            return resource
        name, opts = resource_name(install, address.ref), child_of(install.parent, resource)
        return CrdGate(name, crd=address.ref.name, cluster=context.access, timeout=install.timeout, opts=opts)

    async def _register_once_judged(self, item: Object, opts: pulumi.ResourceOptions) -> pulumi.Resource:
        """Options are plain values, and these depend on what the cluster says."""
        ownership = (await self._ownerships)[Address.of(item)]
        resource = self._register(item, ownership, opts)
        if ownership.aliases and not (pulumi.runtime.is_dry_run() or await resource.id.future()):
            # Under `--continue-on-error` the engine would delete what the old name depends on, and damage its state.
            raise GateError(
                f"{self._install.name}: stopped, since {Ref.of(item).title} could not move here. Fix what failed."
            )
        return resource

    def _register(self, item: Object, ownership: Ownership, opts: pulumi.ResourceOptions) -> pulumi.CustomResource:
        address, kind, addon = Address.of(item), item["kind"], self._install.addon
        item = scope.sent_to(item, addon.namespace)
        if kind == "Secret" or may_hold_secret(item):
            # `kubectl apply` leaves a copy of the object in an annotation, and a controller may quote it.
            opts.additional_secret_outputs = ["metadata", "status"]
        added = {marks.CREATED_AS: ownership.created_as} if ownership.created_as else {}
        if self._skips_await(kind):
            added["pulumi.com/skipAwait"] = "true"
        if added:
            annotations = pulumi.Output.from_input(item["metadata"].get("annotations") or {})
            merged = annotations.apply(lambda own: {**own, **added})
            item = {**item, "metadata": {**item["metadata"], "annotations": merged}}
        if not ownership.is_ours:
            opts.retain_on_delete = True
        if timeout := self._install.timeout:
            deadline = f"{timeout.total_seconds():.0f}s"
            opts.custom_timeouts = pulumi.CustomTimeouts(create=deadline, update=deadline, delete=deadline)
        opts.aliases = list(ownership.aliases)
        if kind == "PersistentVolumeClaim":
            opts.ignore_changes = [f"spec.{key}" for key in CLAIM_FIELDS] if ownership.exists else None
        elif kind in WORKLOAD_KINDS and manifests.is_autoscaled(item, addon.objects):
            opts.ignore_changes = ["spec.replicas"]
        return pulumi.CustomResource(
            address.token, resource_name(self._install, address.ref), _with_secrets(item), opts
        )

    def _skips_await(self, kind: str) -> bool:
        addon = self._install.addon
        is_in_vain = addon.phase == "before-nodes" or not addon.is_awaited
        # For workloads, the add-on's gates wait instead.
        return kind in WORKLOAD_KINDS or (kind in _AWAITED_KINDS and is_in_vain)

    @functools.cached_property
    def _ownerships(self) -> asyncio.Future[dict[Address, Ownership]]:
        return asyncio.ensure_future(self._judge_all())

    async def _judge_all(self) -> dict[Address, Ownership]:
        install, custody = self._install, self._custody
        items = {Address.of(item): item for item in install.addon.objects if item["kind"] not in _NEVER_REMOVED}
        record, provider = await custody.memory, await custody.provider()
        claimant = Claimant(
            record["providers"], record["unmarked"], self._context.declared, custody.name, custody.takes_over
        )
        namespace = install.addon.namespace
        live, judged = await custody.ask(lambda client: lookup.find_all(client, items, namespace)) or {}, {}
        await self._refuse_second_copy([one for one in items if one not in live], record["unmarked"])
        for address, item in items.items():
            urn = await pulumi.create_urn(resource_name(install, address.ref), address.token, install.parent).future()
            try:
                judged[address] = claimant.judge(address.ref, marks.Holder(str(urn), provider), live.get(address))
                if item["kind"] == "PersistentVolumeClaim" and (known := await pulumi.Output.from_input(item).future()):
                    refuse_lossy_change(with_integers(known), live.get(address))
            except Invalid as error:
                raise ConfigError.at(f"{install.name}.manifests", str(error)) from None
        if (moved := [address for address, one in judged.items() if one.aliases]) and not await custody.has_run():
            raise custody.left_out(moved[0].ref)
        renamed = {address: one.also_known_as for address, one in judged.items() if one.also_known_as}
        if renamed and not pulumi.runtime.is_dry_run():
            await custody.ask(lambda client: lookup.annotate_all(client, marks.ALSO_KNOWN_AS, renamed, namespace))
        return judged

    async def _refuse_second_copy(self, absent: Sequence[Address], unmarked: Sequence[str]) -> None:
        """0.1.0 put a kind like `Cluster` in `default`, whatever the add-on's namespace. It may hold a database."""
        suspects = [one for one in absent if not one.ref.namespace and str(one.ref) in unmarked]
        if suspects and (found := await self._custody.ask(lambda client: lookup.find_all(client, suspects, "default"))):
            raise ConfigError.at(
                f"{self._install.name}.manifests",
                f"{min(found).ref.title} is in the namespace default, and would be made anew in "
                f"{self._install.addon.namespace}. Write `namespace: default` in its metadata to keep it.",
            )


def resource_name(install: AddonInstall, ref: Ref) -> str:
    return "-".join(filter(None, [install.name, ref.kind.lower(), ref.namespace, ref.name]))


def _with_secrets(item: Object) -> dict[str, Any]:
    hidden = ("data", "stringData") if item["kind"] == "Secret" else ()
    return {key: pulumi.Output.secret(value) if key in hidden else value for key, value in item.items()}


def _wave(item: Object) -> int:
    return wave(group_of(item), item["kind"])
