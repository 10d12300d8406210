"""The resources of an add-on that is a Helm release or manifests.

Pulumi deletes a dropped resource with the options in its old state, so a hand-over in one `up` works only if these
are always retained. What really removes them is the add-on's custody gate, which a hand-over disarms.
"""

import hashlib
import itertools
import json
from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from firstup.addons.catalog import CHARTS
from firstup.addons.site import Job, Made, Site
from firstup.edges import Resources, child_of
from firstup.gates.objects import CrdGate
from firstup.gates.resource import DEFAULT_TIMEOUT, Gate
from firstup.kube.objects import CUSTOM_WAVE, HELM_RELEASE, WORKLOAD_KINDS, Object, Ref, group_of, wave


def custody(job: Job, site: Site, wait_for: Resources) -> Gate:
    recipe = job.recipe
    releases = [Ref(*HELM_RELEASE, recipe.namespace, recipe.name)] if recipe.form == "helm" else []
    condition = {
        "cluster": site.identifier,
        "holds": sorted(map(str, releases or map(Ref.of, recipe.objects))),
        "handedOver": recipe.owner != "firstup",
    }
    return Gate(
        f"{job.name}-custody",
        kind="custody",
        condition=condition,
        access=site.access.data,
        timeout=job.timeout,
        opts=child_of(job.parent, *wait_for),
    )


def install_chart(job: Job, site: Site, identity: Made, wait_for: Resources) -> Made:
    recipe, chart = job.recipe, job.recipe.args.chart
    is_by_address = chart is not None and chart.name is not None and chart.repository is None
    repository = None if is_by_address else (chart.repository if chart else None) or recipe.known.repository
    pin = None if is_by_address or recipe.args.version else recipe.known.version
    version = recipe.args.version or pin
    # A newer firstup must not move a running chart: that can skip versions, and Helm leaves some CRDs behind.
    ignored = ["*"] if recipe.owner == "bootstrap" else ["version"] if pin else None
    values = recipe.values({**site.chart_values(job), **identity.values})
    is_fully_gated = recipe.name in CHARTS and recipe.args.ready is None
    release = k8s.helm.v3.Release(
        job.name,
        name=recipe.name,
        chart=(chart.name if chart else None) or recipe.name,
        version=version,
        repository_opts=None if repository is None else {"repo": repository},
        namespace=recipe.namespace,
        create_namespace=True,
        values=values,
        # Before the nodes no pod can start. For a well-known chart, its gates explain a stall better than Helm does.
        skip_await=recipe.phase == "before-nodes" or not recipe.is_awaited or is_fully_gated,
        timeout=int((job.timeout or DEFAULT_TIMEOUT).total_seconds()),
        opts=_retained(job, site, wait_for, ignore_changes=ignored),
    )
    if pin and recipe.owner == "firstup":
        release.version.apply(lambda installed: _mention_pin(job, installed, pin))
    return Made([release], [release.id, fingerprint([version, values])])


def _mention_pin(job: Job, installed: str | None, pin: str) -> None:
    if installed and installed != pin:
        name = job.recipe.name
        message = f"{name} stays at version {installed}, while a new install would get {pin}."
        advice = f"Set addons.{name}.version to keep it or to move it, as the chart's upgrade notes allow."
        pulumi.log.warn(f"{message} {advice}", job.parent)


def install_objects(job: Job, site: Site, objects: Sequence[Object], wait_for: Resources, *, suffix: str = "") -> Made:
    """Each wave waits for the one before, and for its CRDs to be served."""
    ordered = sorted(objects, key=_wave)
    if job.recipe.owner == "bootstrap":
        # Outside Pulumi's state, so that no refresh sees the new owner's changes and no `up` undoes them.
        once = Gate(
            f"{job.name}-install{suffix}",
            kind="apply-once",
            condition={"cluster": site.identifier},
            access=site.access.carrying(objects=ordered),
            timeout=job.timeout,
            opts=child_of(job.parent, *wait_for),
        )
        return Made([once])
    made: list[pulumi.Resource] = []
    for _, items in itertools.groupby(ordered, key=_wave):
        wait_for = [_object(job, site, item, wait_for) for item in items]
        made += wait_for
    return Made(made, [fingerprint([_with_secrets(item) for item in ordered])])


def split_custom(objects: Sequence[Object]) -> tuple[list[Object], list[Object]]:
    """Built-in objects, and custom resources: the latter may need a webhook that the former run."""
    custom = [item for item in objects if _wave(item) == CUSTOM_WAVE]
    return [item for item in objects if _wave(item) != CUSTOM_WAVE], custom


def fingerprint(value: Any) -> pulumi.Output[str]:
    """Short enough to store in every gate, and secret if any part of `value` is."""
    return pulumi.Output.from_input(value).apply(
        lambda known: hashlib.sha256(json.dumps(known, sort_keys=True).encode()).hexdigest()
    )


def _object(job: Job, site: Site, item: Object, wait_for: Resources) -> pulumi.Resource:
    """The last resource to wait for: the object or, for a CRD, its gate."""
    ref = Ref.of(item)
    name = "-".join(filter(None, [job.name, ref.kind.lower(), ref.namespace, ref.name]))
    if ref.kind in WORKLOAD_KINDS or (ref.kind == "Service" and job.recipe.phase == "before-nodes"):
        # The add-on's gates wait instead, after the nodes.
        annotations = {**(item["metadata"].get("annotations") or {}), "pulumi.com/skipAwait": "true"}
        item = {**item, "metadata": {**item["metadata"], "annotations": annotations}}
    token = f"kubernetes:{ref.group or 'core'}/{item['apiVersion'].rpartition('/')[2]}:{ref.kind}"
    opts = _retained(job, site, wait_for)
    if ref.kind == "Secret":
        opts.additional_secret_outputs = ["metadata"]  # `kubectl apply` leaves the values in an annotation.
    resource = pulumi.CustomResource(token, name, _with_secrets(item), opts)
    if ref.kind != "CustomResourceDefinition":
        return resource
    return CrdGate(name, crd=ref.name, cluster=site.access, timeout=job.timeout, opts=child_of(job.parent, resource))


def _with_secrets(item: Object) -> dict[str, Any]:
    hidden = ("data", "stringData") if item["kind"] == "Secret" else ()
    return {key: pulumi.Output.secret(value) if key in hidden else value for key, value in item.items()}


def _wave(item: Object) -> int:
    return wave(group_of(item), item["kind"])


def _retained(
    job: Job, site: Site, wait_for: Resources, ignore_changes: list[str] | None = None
) -> pulumi.ResourceOptions:
    return pulumi.ResourceOptions(
        parent=job.parent,
        provider=site.provider,
        depends_on=list(wait_for),
        retain_on_delete=True,
        ignore_changes=ignore_changes,
    )
