"""Asks EKS about a cluster, with calls that only read."""

from collections.abc import Iterator
from typing import Any

import boto3

from firstup.aws.session import ERRORS, error_code
from firstup.eks.adoption.found import Found, Outputs, Source
from firstup.errors import FirstupError


def read_live(name: str, region: str | None, profile: str | None) -> Source:
    try:
        eks = boto3.Session(region_name=region, profile_name=profile).client("eks")
        found = _describe(eks, name)
        found.profile = profile
        return Source([found], {kind: names for kind, names in _others(eks, found).items() if names})
    except ERRORS as error:
        advice = {
            "ResourceNotFoundException": "Check the name, `--region` and `--profile`.",
            "NoRegionError": "Give `--region`.",
        }.get(code := error_code(error), "Check your AWS credentials, and that they may list and describe EKS.")
        raise FirstupError(f"EKS did not describe the cluster {name} ({code}). {advice}") from None


def _listed(eks: Any, operation: str, key: str, cluster: str) -> Iterator[Any]:
    yield from eks.get_paginator(operation).paginate(clusterName=cluster).search(key)


def _describe(eks: Any, name: str) -> Found:
    found = Found(_cluster(eks.describe_cluster(name=name)["cluster"]))
    for part in _listed(eks, "list_nodegroups", "nodegroups", name):
        group = eks.describe_nodegroup(clusterName=name, nodegroupName=part)["nodegroup"]
        renamed = {"nodeGroupName": part, "nodeRoleArn": group["nodeRole"], "subnetIds": group["subnets"]}
        found.node_groups.append(group | renamed)
    for part in _listed(eks, "list_fargate_profiles", "fargateProfileNames", name):
        profile = eks.describe_fargate_profile(clusterName=name, fargateProfileName=part)["fargateProfile"]
        found.fargate_profiles.append(profile | {"subnetIds": profile["subnets"]})
    for part in _listed(eks, "list_addons", "addons", name):
        found.addons.append(eks.describe_addon(clusterName=name, addonName=part)["addon"])
    return found


def _cluster(live: dict[str, Any]) -> Outputs:
    setups = live.get("logging", {}).get("clusterLogging", [])
    return live | {
        "vpcConfig": live.get("resourcesVpcConfig", {}),
        "encryptionConfig": next(iter(live.get("encryptionConfig") or ()), None),
        "enabledClusterLogTypes": [kind for setup in setups if setup.get("enabled") for kind in setup["types"]],
    }


def _others(eks: Any, found: Found) -> dict[str, list[str]]:
    has_entries = found.cluster.get("accessConfig", {}).get("authenticationMode", "CONFIG_MAP") != "CONFIG_MAP"
    entries = _listed(eks, "list_access_entries", "accessEntries", found.name) if has_entries else ()
    associations = _listed(eks, "list_pod_identity_associations", "associations", found.name)
    roles = [found.cluster["roleArn"], *(group["nodeRoleArn"] for group in found.node_groups)]
    return {
        "access entries": list(entries),
        "pod identity associations": [f"{one['namespace']}/{one['serviceAccount']}" for one in associations],
        "IAM roles": sorted({arn.rpartition("/")[2] for arn in roles}),
        "launch templates": [one["launchTemplate"]["id"] for one in found.node_groups if one.get("launchTemplate")],
        "the network": list(filter(None, [found.cluster["vpcConfig"].get("vpcId")])),
    }
