"""The resource of an add-on that is a Helm release, and what all forms share."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Mapping
from typing import Any, cast

import pulumi
import pulumi_kubernetes as k8s

from firstup.addons.catalog import CHARTS
from firstup.addons.chart_source import ChartSource, source_of
from firstup.addons.custody import Custody
from firstup.addons.recipe import Recipe
from firstup.addons.release_plan import ReleasePlan, plan_release
from firstup.addons.site import Job, Made, Site
from firstup.addons.values import nulls_in
from firstup.edges import Later, Resources, before_the_end, child_of
from firstup.gates.resource import DEFAULT_TIMEOUT, Gate
from firstup.kube import releases
from firstup.kube.objects import Ref
from firstup.optional import load


def install_chart(job: Job, site: Site, custody: Custody, identity: Made, wait_for: Resources) -> Made:
    recipe, source = job.recipe, source_of(job.recipe)
    version, provider = recipe.args.version or source.pin, site.provider
    inputs = {
        "name": recipe.release_name,
        "chart": source.chart,
        "version": version,
        "repository_opts": _repository_opts(recipe, source),
        "description": source.digest and f"Chart content {source.digest}",
        "namespace": recipe.namespace,
        "values": recipe.values({**site.chart_values(job), **identity.values}),
    }
    plan = asyncio.ensure_future(plan_release(job, custody, provider, inputs, wait_for))
    if recipe.owner == "firstup":
        before_the_end(_refuse_unchecked_rename(custody, recipe.release))
    if recipe.owner == "firstup" and (recipe.args.version or source.digest):
        wait_for = [*wait_for, _crds_gate(job, site, plan, fingerprint([version, source.digest]), wait_for)]

    async def register() -> k8s.helm.v3.Release:
        return _release(job, source, custody, inputs, await plan, options(job, site, wait_for))

    release: pulumi.Output[k8s.helm.v3.Release] = pulumi.Output.from_input(cast(Any, register()))
    later = Later(job.parent, release)
    changes = fingerprint([version, inputs["values"], *filter(None, [source.digest])])
    return Made([later], [release.apply(lambda registered: registered.id), changes])


def _release(
    job: Job,
    source: ChartSource,
    custody: Custody,
    inputs: Mapping[str, Any],
    plan: ReleasePlan,
    opts: pulumi.ResourceOptions,
) -> k8s.helm.v3.Release:
    recipe, pin = job.recipe, source.pin
    # Gates explain a stall better than Helm does. Its wait is kept where it is harmless, since an uninstall shares it.
    is_gated = recipe.name in CHARTS and recipe.args.ready is None
    would_stall = recipe.phase == "before-nodes" or (plan.has_hook_after_pods and recipe.owner == "firstup")
    skip_await = would_stall or is_gated or not recipe.is_awaited
    # Neither a new pin nor a new release moves a running chart, since that can skip versions.
    ignored = {"version": pin or (source.is_remote and not recipe.args.version)}
    ignored["skipAwait"] = plan.is_unchanged and not skip_await
    opts.ignore_changes = [key for key, is_ignored in ignored.items() if is_ignored] or None
    if recipe.owner == "bootstrap":
        opts.retain_on_delete = True
    elif plan.installs_afresh:
        opts.replace_on_changes, opts.delete_before_replace = ["*"], True
    if may_hold_secret([inputs["version"], source.chart, recipe.args.values]):
        opts.additional_secret_outputs = ["status", "resourceNames", "manifest"]  # These may repeat them.
    # Some releases of the provider drop the nulls in `values`, and all keep those in a file.
    nulls = nulls_in(recipe.args.values)
    release = k8s.helm.v3.Release(
        job.name,
        **inputs,
        value_yaml_files=[pulumi.StringAsset(json.dumps(nulls))] if nulls else None,
        allow_null_values=True if nulls else None,
        create_namespace=True,
        # Given no values, Helm reuses the last ones.
        reset_values=custody.is_emptied("values", inputs["values"]).apply(lambda is_emptied: is_emptied or None),
        skip_await=skip_await,
        timeout=int((job.timeout or DEFAULT_TIMEOUT).total_seconds()),
        opts=opts,
    )
    if pin and recipe.owner == "firstup":
        release.version.apply(lambda installed: _mention_pin(job, installed, pin))
    return release


def _crds_gate(
    job: Job, site: Site, plan: Awaitable[ReleasePlan], chart: pulumi.Output[str], wait_for: Resources
) -> Gate:
    crds = pulumi.Output.all(plan).apply(lambda known: load("firstup.gates.probes.chart_crds:packed")(known[0].crds))
    return Gate(
        f"{job.name}-crds",
        kind="chart-crds",
        condition={"cluster": chart, "release": f"{job.recipe.namespace}/{job.recipe.release_name}"},
        access=site.access.carrying(crds=crds),
        timeout=job.timeout,
        # It goes in a hand-over, which a protected add-on must allow.
        opts=child_of(job.parent, *wait_for).merge(pulumi.ResourceOptions(protect=False)),
    )


def _repository_opts(recipe: Recipe, source: ChartSource) -> Any:
    given = recipe.args.chart
    opts: dict[str, Any] = {} if source.repository is None else {"repo": source.repository}
    if given and given.password is not None:
        opts |= {"username": given.username, "password": pulumi.Output.secret(given.password)}
    return opts or None


def seed_chart(
    job: Job,
    site: Site,
    custody: Custody,
    identity: Made,
    wait_for: Resources,
    read: pulumi.Output[pulumi.Resource | None],
) -> Made:
    """Installs a `bootstrap` chart until Helm has deployed it once. After that it is only `read`."""

    def choose(known: list[Any]) -> pulumi.Resource:
        release, record = known
        if release or record.get("isSeeded"):
            return release or custody.gate
        return install_chart(job, site, custody, identity, wait_for).resources[0]

    return Made([Later(job.parent, pulumi.Output.all(read, custody.memory).apply(choose)), *wait_for])


async def _refuse_unchecked_rename(custody: Custody, release: Ref) -> None:
    if not await custody.has_run() and await custody.ask(lambda client: bool(releases.statuses(client, release))):
        raise custody.left_out(release)


def _mention_pin(job: Job, installed: str | None, pin: str) -> None:
    if installed and installed != pin:
        name = job.recipe.name
        message = f"{name} stays at version {installed}, while a new install would get {pin}."
        advice = f"Set addons.{name}.version to keep it or to move it, as the chart's upgrade notes allow."
        pulumi.log.warn(f"{message} {advice}", job.parent)


def fingerprint(value: Any) -> pulumi.Output[str]:
    """Short enough to store in every gate, and secret if any part of `value` is."""
    return pulumi.Output.from_input(value).apply(
        lambda known: hashlib.sha256(json.dumps(known, sort_keys=True).encode()).hexdigest()
    )


def may_hold_secret(value: Any) -> bool:
    if isinstance(value, Mapping | list):
        return any(map(may_hold_secret, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, pulumi.Output)


def options(job: Job, site: Site, wait_for: Resources) -> pulumi.ResourceOptions:
    # A destroy reaches a before-nodes add-on after the pools, where no hook or finalizer could run.
    goes_with = site.cloud_resource if job.recipe.phase == "before-nodes" else None
    return pulumi.ResourceOptions(
        parent=job.parent, provider=site.provider, depends_on=list(wait_for), deleted_with=goes_with
    )
