"""What one install or upgrade needs beyond `helm upgrade --install`, from Helm's record and the rendered chart."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi

from firstup._pulumi.edges import Resources
from firstup.addons import rendering
from firstup.addons.context import AddonInstall
from firstup.addons.custody import Custody
from firstup.kube import releases
from firstup.kube.objects import Object
from firstup.kube.releases import History
from firstup.kube.versions import version_numbers
from firstup.spec.messages import reported_at

_HOLD_DATA = ("CustomResourceDefinition", "Namespace", "PersistentVolume", "PersistentVolumeClaim")


@dataclass(frozen=True)
class ReleasePlan:
    is_unchanged: bool = False
    has_hook_after_pods: bool = False
    installs_afresh: bool = False
    """Helm would take the attempt after a failed install for an upgrade, and skip the install hooks."""
    crds: Sequence[Object] = ()
    """To apply first, since Helm upgrades none in `crds/`."""


async def plan_release(
    install: AddonInstall,
    custody: Custody,
    provider: pulumi.ProviderResource,
    inputs: Mapping[str, Any],
    wait_for: Resources,
) -> ReleasePlan:
    """`inputs` are those of the release."""
    # A chart may refuse to render until the APIs that it needs are there.
    await asyncio.gather(*(one.urn.future() for one in wait_for))
    history = await custody.ask(lambda client: releases.history(client, install.addon.release))
    known = await pulumi.Output.from_input(dict(inputs)).future()
    if history is None:
        return ReleasePlan()
    _mention_unfinished(install, history)
    if known is None:
        return ReleasePlan(is_unchanged=history.is_deployed)
    if not install.addon.args.version and not known["description"]:
        known["version"] = history.version or known["version"]
    is_same_chart = _is_same_chart(history, known)
    if is_same_chart and history.is_deployed and history.values == known["values"]:
        return ReleasePlan(is_unchanged=True)

    chart = rendering.Rendering(provider, _rendering_options(known))
    objects, crds = await chart.objects(), None
    if objects is not None and not install.addon.is_known:
        _check_placement(install, objects)
    if history.was_deployed and not (is_same_chart and history.is_deployed) and not _goes_down(history, known):
        crds = None if objects is None else await chart.crds(objects)
        if crds is None:
            advice = "If it has a crds/ folder, apply that with `kubectl apply --server-side`."
            pulumi.log.warn(f"The chart could not be rendered ahead, so no CRD is upgraded. {advice}", install.parent)
    return ReleasePlan(
        has_hook_after_pods=rendering.has_hook_after_pods(objects or ()),
        installs_afresh=rendering.has_install_only_hook(objects or ()) and _may_reinstall(install, history),
        crds=crds or (),
    )


def _mention_unfinished(install: AddonInstall, history: History) -> None:
    """Helm refuses to touch such a release. Whether its writer is dead or still at work cannot be told from here."""
    if history.is_deployed or not any(status.startswith("pending-") for status in history.statuses):
        return
    verb = "rollback" if history.was_deployed else "uninstall"
    command = f"helm {verb} {install.addon.release_name} --namespace {history.namespace}"
    pulumi.log.warn(
        f"Helm has an unfinished operation on this release, and starts no other. If a run was killed, run `{command}`, "
        "and then `pulumi up` again.",
        install.parent,
    )


def _is_same_chart(history: History, inputs: Mapping[str, Any]) -> bool:
    if inputs["description"]:
        return bool(history.description == inputs["description"])
    return (history.version or "").removeprefix("v") == (inputs["version"] or "").removeprefix("v")


def _goes_down(history: History, inputs: Mapping[str, Any]) -> bool:
    """An older CRD would prune the newer fields from every object of its kind."""
    return () < version_numbers(inputs["version"]) < version_numbers(history.version)


def _rendering_options(inputs: Mapping[str, Any]) -> dict[str, Any]:
    remote = {"chart": inputs["chart"], "version": inputs["version"], "fetch_opts": inputs["repository_opts"]}
    source = {"path": inputs["chart"]} if inputs["description"] else remote
    return {**source, "release_name": inputs["name"], "namespace": inputs["namespace"], "values": inputs["values"]}


def _check_placement(install: AddonInstall, objects: Sequence[Object]) -> None:
    with reported_at(f"addons.{install.addon.name}"):
        lacking = rendering.unplaced_workloads(install.addon, objects)
    for key, refs in lacking.items():
        titles = ", ".join(ref.title for ref in refs)
        pulumi.log.warn(f"`{key}` does not reach {titles}. Repeat it under `values` for each.", install.parent)


def _may_reinstall(install: AddonInstall, history: History) -> bool:
    if history.was_deployed or not history.statuses:
        return False
    if kept := [ref for ref in history.objects() if ref.kind in _HOLD_DATA]:
        pulumi.log.warn(
            f"The first install failed, and a new one would delete {kept[0].title}. So the release is upgraded, which "
            "runs no install hook. To start over and lose its data, give `pulumi up --replace` the release's URN.",
            install.parent,
        )
    return not kept
