"""The provider's functions (data sources)."""

import json
import re
from collections.abc import Callable
from typing import Any

from firstup_sandbox.aws.eks.tokens import make_token
from firstup_sandbox.plugins.aws.compute import SecurityGroup
from firstup_sandbox.plugins.aws.eks_cluster import Cluster
from firstup_sandbox.plugins.aws.iam import Role
from firstup_sandbox.plugins.aws.instances import get_ami
from firstup_sandbox.plugins.aws.kms import get_key
from firstup_sandbox.plugins.aws.network import Subnet, Vpc
from firstup_sandbox.plugins.aws.resource import Resource, capitalise
from firstup_sandbox.plugins.aws.route53 import get_zone
from firstup_sandbox.plugins.aws.searches import search
from firstup_sandbox.plugins.aws.session import Session
from firstup_sandbox.plugins.provider import Call, ProviderError
from firstup_sandbox.plugins.values import Properties

_ONLY_DEFAULTS = "The sandbox's account starts with nothing but a default VPC and AWS's own policies."

Function = Callable[[Session, Properties], Properties]


def _availability_zones(session: Session, arguments: Properties) -> Properties:
    zones = session.client("ec2", arguments.get("region")).describe_availability_zones()["AvailabilityZones"]
    excluded = {*arguments.get("excludeNames", []), *arguments.get("excludeZoneIds", [])}
    kept = [zone for zone in zones if excluded.isdisjoint((zone["ZoneName"], zone["ZoneId"]))]
    return {
        "id": session.region,
        "names": [zone["ZoneName"] for zone in kept],
        "zoneIds": [zone["ZoneId"] for zone in kept],
    }


def _region(session: Session, arguments: Properties) -> Properties:
    return dict.fromkeys(("id", "name", "region"), arguments.get("region") or arguments.get("name") or session.region)


def _partition(session: Session, _: Properties) -> Properties:
    suffix = "amazonaws.com.cn" if session.partition == "aws-cn" else "amazonaws.com"
    reverse = ".".join(reversed(suffix.split(".")))
    return {"id": session.partition, "partition": session.partition, "dnsSuffix": suffix, "reverseDnsPrefix": reverse}


def _caller_identity(session: Session, _: Properties) -> Properties:
    caller = session.client("sts").get_caller_identity()
    return {"id": caller["Account"], "accountId": caller["Account"], "arn": caller["Arn"], "userId": caller["UserId"]}


def _session_context(session: Session, arguments: Properties) -> Properties:
    arn = arguments["arn"]
    if not (parts := re.fullmatch(r"arn:([\w-]+):sts::(\d+):assumed-role/([^/]+)/(.+)", arn)):
        return {"id": arn, "issuerArn": arn, "issuerId": "", "issuerName": "", "sessionName": ""}
    partition, account, role, name = parts.groups()
    known = session.launch.world.keyring.find(session.credentials.access_key)
    issuer = known.principal if known and known.arn == arn else f"arn:{partition}:iam::{account}:role/{role}"
    return {"id": arn, "issuerArn": issuer, "issuerId": role, "issuerName": role, "sessionName": name}


def _cluster_auth(session: Session, arguments: Properties) -> Properties:
    return {"id": arguments["name"], "token": make_token(session.credentials, session.region, arguments["name"])}


def _addon_version(session: Session, arguments: Properties) -> Properties:
    name = arguments["addonName"]
    reply = session.client("eks").describe_addon_versions(
        addonName=name, kubernetesVersion=arguments["kubernetesVersion"]
    )
    versions = reply["addons"][0]["addonVersions"]
    default = next(each for each in versions if each["compatibilities"][0]["defaultVersion"])
    return {"id": name, "version": (versions[0] if arguments.get("mostRecent") else default)["addonVersion"]}


def _policy_document(_: Session, arguments: Properties) -> Properties:
    def statement(given: Properties) -> Properties:
        made: dict[str, Any] = {"Effect": given.get("effect", "Allow")}
        made |= capitalise({key.removesuffix("s"): given[key] for key in _STATEMENT_KEYS if key in given})
        for principal in given.get("principals", []):
            made.setdefault("Principal", {}).setdefault(principal["type"], []).extend(principal["identifiers"])
        for condition in given.get("conditions", []):
            made.setdefault("Condition", {}).setdefault(condition["test"], {})[condition["variable"]] = condition[
                "values"
            ]
        return made

    text = json.dumps({"Version": "2012-10-17", "Statement": list(map(statement, arguments.get("statements", [])))})
    return {"id": "policy", "json": text, "minifiedJson": text}


def _lookup(kind: type[Resource], key: str) -> Function:
    def look_up(session: Session, arguments: Properties) -> Properties:
        if key not in arguments:
            if len(ids := search(session, kind.type.rpartition(":")[2], arguments)) != 1:
                raise ProviderError(f"{'multiple' if ids else 'no'} matching {kind.type} found. {_ONLY_DEFAULTS}")
            arguments = {**arguments, key: ids[0]}
        if (found := kind(session, Call("", arguments[key], arguments), 0).read_live()) is None:
            raise ProviderError(f"no matching {kind.type} found: {arguments[key]}. {_ONLY_DEFAULTS}")
        return {"id": arguments[key], **found}

    return look_up


def _all(noun: str) -> Function:
    return lambda session, arguments: {"id": session.region, "ids": search(session, noun, arguments)}


def _managed_policy(session: Session, arguments: Properties) -> Properties:
    iam = session.client("iam")
    listed = iam.get_paginator("list_policies").paginate().search("Policies")
    arn = arguments.get("arn") or next((one["Arn"] for one in listed if one["PolicyName"] == arguments["name"]), None)
    if arn is None:
        raise ProviderError(f"no matching IAM policy found: {arguments['name']}. {_ONLY_DEFAULTS}")
    found = iam.get_policy(PolicyArn=arn)["Policy"]
    document = iam.get_policy_version(PolicyArn=arn, VersionId=found["DefaultVersionId"])["PolicyVersion"]["Document"]
    return {"id": arn, "arn": arn, "name": found["PolicyName"], "path": found["Path"], "policy": json.dumps(document)}


def _cluster(session: Session, arguments: Properties) -> Properties:
    found = _lookup(Cluster, "name")(session, arguments)
    return {**found, "certificateAuthorities": [found["certificateAuthority"]]}


_STATEMENT_KEYS = ("sid", "actions", "notActions", "resources", "notResources")
FUNCTIONS: dict[str, Function] = {
    "aws:index/getAvailabilityZones:getAvailabilityZones": _availability_zones,
    "aws:index/getCallerIdentity:getCallerIdentity": _caller_identity,
    "aws:index/getPartition:getPartition": _partition,
    "aws:index/getRegion:getRegion": _region,
    "aws:ec2/getAmi:getAmi": get_ami,
    "aws:ec2/getSecurityGroup:getSecurityGroup": _lookup(SecurityGroup, "id"),
    "aws:ec2/getSecurityGroups:getSecurityGroups": _all("SecurityGroup"),
    "aws:ec2/getSubnets:getSubnets": _all("Subnet"),
    "aws:ec2/getSubnetIds:getSubnetIds": _all("Subnet"),
    "aws:ec2/getVpcs:getVpcs": _all("Vpc"),
    "aws:ec2/getSubnet:getSubnet": _lookup(Subnet, "id"),
    "aws:ec2/getVpc:getVpc": _lookup(Vpc, "id"),
    "aws:eks/getAddonVersion:getAddonVersion": _addon_version,
    "aws:eks/getCluster:getCluster": _cluster,
    "aws:eks/getClusterAuth:getClusterAuth": _cluster_auth,
    "aws:iam/getPolicy:getPolicy": _managed_policy,
    "aws:iam/getPolicyDocument:getPolicyDocument": _policy_document,
    "aws:iam/getRole:getRole": _lookup(Role, "name"),
    "aws:iam/getSessionContext:getSessionContext": _session_context,
    "aws:kms/getKey:getKey": get_key,
    "aws:route53/getZone:getZone": get_zone,
}
