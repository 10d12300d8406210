"""The resource of an add-on that is a Helm release, and what all forms share."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Mapping
from typing import Any, cast

import pulumi
import pulumi_kubernetes as k8s

from firstup._pulumi.edges import Later, Resources, before_the_end, child_of
from firstup._support.merge import merged
from firstup.addons.chart_source import ChartSource, source_of
from firstup.addons.context import AddonInstall, ClusterContext, Installed
from firstup.addons.custody import Custody
from firstup.addons.gates.chart_crds import ChartCrdsStep, packed
from firstup.addons.release_plan import ReleasePlan, plan_release
from firstup.addons.resolved import ResolvedAddon
from firstup.gates.resource import DEFAULT_TIMEOUT, Gate
from firstup.kube import releases
from firstup.kube.objects import Ref


def install_chart(
    install: AddonInstall, context: ClusterContext, custody: Custody, identity: Installed, wait_for: Resources
) -> Installed:
    addon, source = install.addon, source_of(install.addon)
    version, provider = addon.args.version or source.pin, context.provider
    inputs = {
        "name": addon.release_name,
        "chart": source.chart,
        "version": version,
        "repository_opts": _repository_opts(addon, source),
        "description": source.digest and f"Chart content {source.digest}",
        "namespace": addon.namespace,
        "values": addon.values(merged([context.chart_values(install), identity.values])),
    }
    plan = asyncio.ensure_future(plan_release(install, custody, provider, inputs, wait_for))
    if addon.owner == "firstup":
        before_the_end(_refuse_unchecked_rename(custody, addon.release))
    if addon.owner == "firstup" and (addon.args.version or source.digest):
        wait_for = [*wait_for, _crds_gate(install, context, plan, fingerprint([version, source.digest]), wait_for)]

    async def register() -> k8s.helm.v3.Release:
        return _release(install, source, custody, inputs, await plan, options(install, context, wait_for))

    release: pulumi.Output[k8s.helm.v3.Release] = pulumi.Output.from_input(cast(Any, register()))
    later = Later(install.parent, release)
    changes = fingerprint([version, inputs["values"], *filter(None, [source.digest])])
    return Installed([later], [release.apply(lambda registered: registered.id), changes])


def _release(
    install: AddonInstall,
    source: ChartSource,
    custody: Custody,
    inputs: Mapping[str, Any],
    plan: ReleasePlan,
    opts: pulumi.ResourceOptions,
) -> k8s.helm.v3.Release:
    addon, pin = install.addon, source.pin
    # Gates explain a stall better than Helm does. Its wait is kept where it is harmless, since an uninstall shares it.
    is_gated = addon.is_known_chart and addon.args.ready is None
    would_stall = addon.phase == "before-nodes" or (plan.has_hook_after_pods and addon.owner == "firstup")
    skip_await = would_stall or is_gated or not addon.is_awaited
    # Neither a new pin nor a new release moves a running chart, since that can skip versions.
    ignored = {"version": pin or (source.is_remote and not addon.args.version)}
    ignored["skipAwait"] = plan.is_unchanged and not skip_await
    opts.ignore_changes = [key for key, is_ignored in ignored.items() if is_ignored] or None
    if addon.owner == "bootstrap":
        opts.retain_on_delete = True
    elif plan.installs_afresh:
        opts.replace_on_changes, opts.delete_before_replace = ["*"], True
    if may_hold_secret([inputs["version"], source.chart, addon.args.values]):
        opts.additional_secret_outputs = ["status", "resourceNames", "manifest"]  # These may repeat them.
    release = k8s.helm.v3.Release(
        install.name,
        **inputs,
        create_namespace=True,
        # Given no values, Helm reuses the last ones.
        reset_values=custody.is_emptied("values", inputs["values"]).apply(lambda is_emptied: is_emptied or None),
        skip_await=skip_await,
        timeout=int((install.timeout or DEFAULT_TIMEOUT).total_seconds()),
        opts=opts,
    )
    if pin and addon.owner == "firstup":
        release.version.apply(lambda installed: _mention_pin(install, installed, pin))
    return release


def _crds_gate(
    install: AddonInstall,
    context: ClusterContext,
    plan: Awaitable[ReleasePlan],
    chart: pulumi.Output[str],
    wait_for: Resources,
) -> Gate:
    crds = pulumi.Output.all(plan).apply(lambda known: packed(known[0].crds))
    return Gate(
        f"{install.name}-crds",
        kind=ChartCrdsStep,
        condition={"cluster": chart, "release": f"{install.addon.namespace}/{install.addon.release_name}"},
        access=context.access.carrying(crds=crds),
        timeout=install.timeout,
        # It goes in a hand-over, which a protected add-on must allow.
        opts=child_of(install.parent, *wait_for).merge(pulumi.ResourceOptions(protect=False)),
    )


def _repository_opts(addon: ResolvedAddon, source: ChartSource) -> Any:
    given = addon.args.chart
    opts: dict[str, Any] = {} if source.repository is None else {"repo": source.repository}
    if given and given.password is not None:
        opts |= {"username": given.username, "password": pulumi.Output.secret(given.password)}
    return opts or None


def seed_chart(
    install: AddonInstall,
    context: ClusterContext,
    custody: Custody,
    identity: Installed,
    wait_for: Resources,
    read: pulumi.Output[pulumi.Resource | None],
) -> Installed:
    """Installs a `bootstrap` chart until Helm has deployed it once. After that it is only `read`."""

    def choose(known: list[Any]) -> pulumi.Resource:
        release, record = known
        if release or record.get("isSeeded"):
            return release or custody.gate
        return install_chart(install, context, custody, identity, wait_for).resources[0]

    return Installed([Later(install.parent, pulumi.Output.all(read, custody.memory).apply(choose)), *wait_for])


async def _refuse_unchecked_rename(custody: Custody, release: Ref) -> None:
    if not await custody.has_run() and await custody.ask(lambda client: bool(releases.statuses(client, release))):
        raise custody.left_out(release)


def _mention_pin(install: AddonInstall, installed: str | None, pin: str) -> None:
    if installed and installed != pin:
        name = install.addon.name
        message = f"{name} stays at version {installed}, while a new install would get {pin}."
        advice = f"Set addons.{name}.version to keep it or to move it, as the chart's upgrade notes allow."
        pulumi.log.warn(f"{message} {advice}", install.parent)


def fingerprint(value: Any) -> pulumi.Output[str]:
    """Short enough to store in every gate, and secret if any part of `value` is."""
    return pulumi.Output.from_input(value).apply(
        lambda known: hashlib.sha256(json.dumps(known, sort_keys=True).encode()).hexdigest()
    )


def may_hold_secret(value: Any) -> bool:
    if isinstance(value, Mapping | list):
        return any(map(may_hold_secret, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, pulumi.Output)


def options(install: AddonInstall, context: ClusterContext, wait_for: Resources) -> pulumi.ResourceOptions:
    # A destroy reaches a before-nodes add-on after the pools, where no hook or finalizer could run.
    goes_with = context.cloud_resource if install.addon.phase == "before-nodes" else None
    return pulumi.ResourceOptions(
        parent=install.parent, provider=context.provider, depends_on=list(wait_for), deleted_with=goes_with
    )
