"""The resource of an add-on that is a Helm release, and what all forms share."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from firstup.addons.catalog import CHARTS
from firstup.addons.chart_source import ChartSource, source_of
from firstup.addons.custody import Custody
from firstup.addons.recipe import Recipe
from firstup.addons.site import Job, Made, Site
from firstup.edges import Later, Resources, before_the_end
from firstup.gates.resource import DEFAULT_TIMEOUT
from firstup.kube import releases
from firstup.kube.objects import Ref


def install_chart(job: Job, site: Site, custody: Custody, identity: Made, wait_for: Resources) -> Made:
    recipe, source = job.recipe, source_of(job.recipe)
    version, pin = recipe.args.version or source.pin, source.pin
    opts = options(job, site, wait_for)
    # Neither a new pin nor a new release moves a running chart: that can skip versions, and Helm leaves CRDs behind.
    opts.ignore_changes = ["version"] if pin or (source.is_remote and not version) else None
    if recipe.owner == "bootstrap":
        opts.retain_on_delete = True
    else:
        before_the_end(_refuse_unchecked_rename(custody, recipe.release))
    if may_hold_secret([version, source.chart, recipe.args.values]):
        opts.additional_secret_outputs = ["status", "resourceNames", "manifest"]  # These may repeat them.
    values = recipe.values({**site.chart_values(job), **identity.values})
    is_fully_gated = recipe.name in CHARTS and recipe.args.ready is None
    release = k8s.helm.v3.Release(
        job.name,
        name=recipe.release_name,
        chart=source.chart,
        version=version,
        repository_opts=_repository_opts(recipe, source),
        description=source.digest and f"Chart content {source.digest}",
        namespace=recipe.namespace,
        create_namespace=True,
        values=values,
        # Given no values, Helm reuses the last ones.
        reset_values=custody.is_emptied("values", values).apply(lambda is_emptied: is_emptied or None),
        # Before the nodes no pod can start. For a well-known chart, its gates explain a stall better than Helm does.
        skip_await=recipe.phase == "before-nodes" or not recipe.is_awaited or is_fully_gated,
        timeout=int((job.timeout or DEFAULT_TIMEOUT).total_seconds()),
        opts=opts,
    )
    if pin and recipe.owner == "firstup":
        release.version.apply(lambda installed: _mention_pin(job, installed, pin))
    return Made([release], [release.id, fingerprint([version, values, *filter(None, [source.digest])])])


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
