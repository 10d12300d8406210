"""The `firstup:cluster` that says just what a cluster has, so that its first `up` changes nothing in AWS."""

from collections.abc import Callable
from typing import Any

from firstup._support.merge import dig, merged
from firstup.eks import catalog
from firstup.eks.adoption.found import Found, Outputs
from firstup.eks.args import EksClusterArgs
from firstup.eks.managed_addon import read_values
from firstup.errors import ConfigError, FirstupError
from firstup.spec import parse

Description = dict[str, Any]

_LONGEST_KEY = 60
_OPEN_TO_ALL = ["0.0.0.0/0"]


def describe(found: Found) -> tuple[Description, list[str]]:
    """With a line for each part that firstup cannot express, and so leaves alone."""
    if found.cluster.get("outpostConfig") or found.cluster.get("connectorConfig"):
        raise FirstupError(f"{found.name} runs on an Outpost or outside EKS, which firstup does not support.")
    description, left = _control_plane(found), []
    if problem := _problem(description):
        raise FirstupError(f"firstup cannot describe {found.name} as it is: {problem}")
    parts: list[tuple[str, str, list[Outputs], Callable[[Outputs], Description]]] = [
        ("node_pools", "nodeGroupName", found.node_groups, lambda group: _pool(group, found.cluster["version"])),
        ("fargate_profiles", "fargateProfileName", found.fargate_profiles, _profile),
        ("addons", "addonName", found.addons, _addon),
    ]
    for key, named_by, items, convert in parts:
        for item in sorted(items, key=lambda one: str(one[named_by])):
            name = item[named_by] if key == "addons" else _free_key(item[named_by], description)
            try:
                _require_settled(item)
                problem = _problem(grown := merged([description, {key: {name: convert(item)}}]))
            except ValueError as error:
                problem = str(error)
            if problem:
                left.append(f"{item[named_by]}: {problem}")
            else:
                description = grown
    return {"kind": "eks", **description}, left


def _problem(description: Description) -> str | None:
    try:
        parse(EksClusterArgs, description, where="")
    except ConfigError as error:
        return f"`{error.problems[0].path.lstrip('.')}` {error.problems[0].message}"
    return None


def _require_settled(item: Outputs) -> None:
    if (status := item.get("status")) in ("CREATING", "CREATE_FAILED", "DELETING", "DELETE_FAILED"):
        raise ValueError(f"it is {status}.")


def _free_key(name: str, description: Description) -> str:
    taken = {*description.get("node_pools", ()), *description.get("fargate_profiles", ())}
    stem = name[:_LONGEST_KEY]
    return next(key for key in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if key not in taken)


def _stated(settings: Description) -> Description:
    return {key: value for key, value in settings.items() if value not in (None, "", [], {})}


def _tags(item: Outputs) -> dict[str, str]:
    """With the provider's default tags, which the new stack does not have."""
    tags = {**(item.get("tagsAll") or {}), **(item.get("tags") or {})}
    return {key: value for key, value in sorted(tags.items()) if not key.startswith(("aws:", "__"))}


def _control_plane(found: Found) -> Description:
    cluster = found.cluster
    vpc, compute = cluster["vpcConfig"], cluster.get("computeConfig") or {}
    allow = sorted(vpc.get("publicAccessCidrs") or _OPEN_TO_ALL)
    endpoint = {"public": vpc["endpointPublicAccess"], "private": vpc["endpointPrivateAccess"]}
    logs = [kind.replace("M", "-m") for kind in sorted(cluster.get("enabledClusterLogTypes") or ())]
    key = dig(cluster, "encryptionConfig.provider.keyArn")
    auto_mode = {"node_pools": compute.get("nodePools") or [], **_stated({"node_role_arn": compute.get("nodeRoleArn")})}
    return _stated(
        {
            "adopt": True,
            "cluster_name": found.name,
            "version": cluster["version"],
            "role_arn": cluster["roleArn"],
            "authentication_mode": dig(cluster, "accessConfig.authenticationMode") or "CONFIG_MAP",
            "ip_family": "ipv6" if dig(cluster, "kubernetesNetworkConfig.ipFamily") == "ipv6" else None,
            "network": _network(found),
            "security_group_ids": sorted(vpc.get("securityGroupIds") or ()),
            "endpoint": endpoint | ({"allow": allow} if endpoint["public"] and allow != _OPEN_TO_ALL else {}),
            "logs": logs and {"types": logs},
            "encryption": key and {"key_arn": key},
            "auto_mode": auto_mode if compute.get("enabled") else None,
            "upgrade_policy": (dig(cluster, "upgradePolicy.supportType") or "").lower(),
            "zonal_shift": dig(cluster, "zonalShiftConfig.enabled"),
            "deletion_protection": cluster.get("deletionProtection") or None,
            "tags": _tags(cluster),
        }
    )


def _network(found: Found) -> Description:
    """A new pool goes where the first one is, since the control plane's subnets may have no room or no way out."""
    vpc = found.cluster["vpcConfig"]
    own = sorted(vpc["subnetIds"])
    of_nodes = next((sorted(one["subnetIds"]) for one in [*found.node_groups, *found.fargate_profiles]), own)
    apart = None if of_nodes == own else own
    return _stated({"vpc_id": vpc.get("vpcId"), "subnet_ids": of_nodes, "control_plane_subnet_ids": apart})


def _pool(group: Outputs, cluster_version: str) -> Description:
    image, sizes, template = group["amiType"], group["scalingConfig"], group.get("launchTemplate")
    if image.startswith("WINDOWS") or group.get("capacityType") == "CAPACITY_BLOCK":
        raise ValueError("firstup makes no Windows pool, and none for a Capacity Block.")
    taints = [
        _stated({"key": one["key"], "value": one.get("value"), "effect": one["effect"].title().replace("_", "")})
        for one in group.get("taints") or ()
    ]
    bounds = {"min_size": sizes["minSize"], "max_size": sizes["maxSize"], "autoscaled": True}
    return _stated(
        {
            "adopt": group["nodeGroupName"],
            "role_arn": group["nodeRoleArn"],
            "subnet_ids": sorted(group["subnetIds"]),
            "ami_type": image,
            "instance_types": group.get("instanceTypes"),
            "spot": group.get("capacityType") == "SPOT" or None,
            "version": None if image == "CUSTOM" or group["version"] == cluster_version else group["version"],
            "launch_template": template and {"id": template["id"], "version": int(template["version"])},
            # For the group that will one day replace it.
            "disk": None if template else group.get("diskSize") or None,
            "size": sizes["desiredSize"],
            # Within a range, something else may decide the size.
            **(bounds if sizes["minSize"] != sizes["maxSize"] else {}),
            "max_unavailable": dig(group, "updateConfig.maxUnavailable") or None,
            "max_unavailable_percent": dig(group, "updateConfig.maxUnavailablePercentage") or None,
            "node_repair": dig(group, "nodeRepairConfig.enabled") or None,
            "labels": {key: value for key, value in (group.get("labels") or {}).items() if key != "__defaults"},
            "taints": taints,
            "tags": _tags(group),
        }
    )


def _profile(profile: Outputs) -> Description:
    selectors = [_stated({"namespace": one["namespace"], "labels": one.get("labels")}) for one in profile["selectors"]]
    return _stated(
        {
            "adopt": profile["fargateProfileName"],
            "role_arn": profile["podExecutionRoleArn"],
            "subnet_ids": sorted(profile["subnetIds"]),
            "selectors": selectors,
            "tags": _tags(profile),
        }
    )


def _addon(addon: Outputs) -> Description:
    name, role = addon["addonName"], addon.get("serviceAccountRoleArn")
    namespace = dig(addon, "namespaceConfig.namespace")
    return _stated(
        {
            "adopt": True,
            "form": None if name in catalog.MANAGED else "managed",
            "version": addon["addonVersion"],
            "namespace": None if namespace == "kube-system" and name in catalog.MANAGED else namespace,
            "identity": {"mode": "irsa", "role_arn": role} if role else False,
            "values": read_values(addon.get("configurationValues") or ""),
        }
    )
