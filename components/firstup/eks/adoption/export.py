"""Finds the clusters in a stack's export, whether pulumi-eks or a plain program made them."""

from collections.abc import Mapping
from typing import Any

from firstup.eks.adoption.found import Found, Source
from firstup.errors import FirstupError

_CLUSTER = "aws:eks/cluster:Cluster"
_PARTS = {
    "aws:eks/nodeGroup:NodeGroup": "node_groups",
    "aws:eks/fargateProfile:FargateProfile": "fargate_profiles",
    "aws:eks/addon:Addon": "addons",
}
_SECRET_MARK = "4dabf18193072939515e22adb298388d"
_DESCRIBED_FROM = (
    *("name", "arn", "roleArn", "version", "vpcConfig", "accessConfig", "encryptionConfig", "computeConfig", "tags"),
    *("tagsAll", "clusterName", "nodeGroupName", "nodeRoleArn", "subnetIds", "labels", "taints", "launchTemplate"),
    *("scalingConfig", "instanceTypes", "fargateProfileName", "podExecutionRoleArn", "selectors", "addonName"),
    *("addonVersion", "configurationValues", "serviceAccountRoleArn"),
)


def read_export(document: Any) -> Source:
    deployment = document.get("deployment") if isinstance(document, Mapping) else None
    if not isinstance(deployment, Mapping):
        raise FirstupError("is not the output of `pulumi stack export`. Export the stack that has the cluster.")
    listed = deployment.get("resources") or []
    if any(one["type"] == "firstup:eks:ControlPlane" for one in listed):
        raise FirstupError("is a stack that firstup manages already. There is nothing to adopt.")
    providers = {f"{one['urn']}::{one.get('id')}": one.get("inputs") or {} for one in listed}
    # Not those that the stack only reads, or has replaced and is yet to delete.
    own = [one for one in listed if one.get("custom") and not (one.get("external") or one.get("delete"))]
    source = Source([])
    for resource in sorted(own, key=lambda one: one["type"] != _CLUSTER):
        kind, outputs = resource["type"], resource.get("outputs") or {}
        is_plain = not any(_holds_secret(outputs.get(key)) for key in _DESCRIBED_FROM)
        if kind == _CLUSTER and not (is_plain and outputs.get("arn")):
            raise FirstupError(
                f"hides or lacks settings of the cluster {_name(resource)}. Use `--cluster NAME` with no file."
            )
        if kind == _CLUSTER:
            profile = providers.get(resource.get("provider", ""), {}).get("profile")
            source.clusters.append(Found(outputs, profile=profile if isinstance(profile, str) else None))
        elif kind in _PARTS and is_plain and (found := _cluster_of(outputs, source)):
            getattr(found, _PARTS[kind]).append(outputs)
        elif not kind.startswith("pulumi:"):
            why = ", with secret settings" if kind in _PARTS and not is_plain else ""
            source.others.setdefault(kind + why, []).append(_name(resource))
    if not source.clusters:
        raise FirstupError("has no EKS cluster of its own. Export the stack that created the cluster.")
    return source


def _name(resource: Mapping[str, Any]) -> str:
    return str(resource["urn"].split("::", 3)[3])


def _cluster_of(outputs: Mapping[str, Any], source: Source) -> Found | None:
    """Two regions or accounts may have clusters of one name."""
    place = str(outputs.get("arn")).split(":")[3:5]
    named = (one for one in source.clusters if one.name == outputs.get("clusterName"))
    return next((one for one in named if [one.region, one.account] == place), None)


def _holds_secret(value: Any) -> bool:
    if isinstance(value, Mapping):
        return _SECRET_MARK in value or any(map(_holds_secret, value.values()))
    return isinstance(value, list) and any(map(_holds_secret, value))
