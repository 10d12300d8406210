"""Access entries and their policies."""

import re
import time

from firstup_sandbox.aws.calls import AwsError, Json
from firstup_sandbox.aws.eks.access_policies import POLICIES
from firstup_sandbox.aws.eks.model import Call, Cluster, Grant, find, invalid, require_new
from firstup_sandbox.aws.eks.request_rules import require_takes_policies
from firstup_sandbox.core import delays


def create_access_entry(call: Call) -> Json:
    cluster, principal = call.running_cluster, call["principalArn"]
    if cluster.description["accessConfig"]["authenticationMode"] == "CONFIG_MAP":
        message = "The cluster's authentication mode must be API or API_AND_CONFIG_MAP to perform this operation."
        raise AwsError(400, "InvalidRequestException", message)
    if not re.fullmatch(r"arn:[\w-]+:iam::\d{12}:(root|(role|user)/.+)", principal):
        raise invalid(f"The principalArn parameter format is not valid: {principal}")
    require_new(cluster.entries, "access entry", principal)
    entry = _add_entry(
        cluster, principal, call.parameters, takes_effect(cluster, f"eks/access/{cluster.name}/{principal}")
    )
    return {"accessEntry": entry.description}


def describe_access_entry(call: Call) -> Json:
    return {"accessEntry": _entry(call).description}


def list_access_entries(call: Call) -> Json:
    return {"accessEntries": sorted(call.cluster.entries)}


def update_access_entry(call: Call) -> Json:
    _entry(call).description.update(call.given("kubernetesGroups", "username"), modifiedAt=time.time())
    return describe_access_entry(call)


def delete_access_entry(call: Call) -> Json:
    _entry(call)
    del call.cluster.entries[call["principalArn"]]
    call.world.journal.record(f"eks/access/{call.cluster.name}/{call['principalArn']}", "revoked")
    return {}


def associate_access_policy(call: Call) -> Json:
    cluster, policy = call.running_cluster, call["policyArn"]
    subject = f"eks/access/{cluster.name}/{call['principalArn']}"
    if call["principalArn"] not in cluster.entries:
        message = "The specified principalArn could not be found: it has no access entry."
        raise AwsError(404, "ResourceNotFoundException", message, hazard="association-before-entry", subject=subject)
    require_takes_policies(_entry(call).description)
    prefix, _, name = policy.partition(":eks::aws:cluster-access-policy/")
    if not prefix or not name.startswith(("Amazon", "AWS")):
        raise invalid(f"The policyArn {policy} is not an access policy, such as {', '.join(POLICIES)}.")
    grant = _add_policy(_entry(call), policy, call["accessScope"], takes_effect(cluster, f"{subject}/{name}"))
    return {**call.given("clusterName", "principalArn"), "associatedAccessPolicy": grant.description}


def list_associated_access_policies(call: Call) -> Json:
    policies = [grant.description for grant in _entry(call).policies.values()]
    return {**call.given("clusterName", "principalArn"), "associatedAccessPolicies": policies}


def disassociate_access_policy(call: Call) -> Json:
    find(_entry(call).policies, "associated policy", call["policyArn"])
    del _entry(call).policies[call["policyArn"]]
    return {}


def admit_creator(cluster: Cluster) -> None:
    policy = f"arn:{cluster.scope.partition}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
    _add_policy(_add_entry(cluster, cluster.scope.caller.principal, {}, 0), policy, {"type": "cluster"}, 0)


def admit_nodes(cluster: Cluster, role_arn: str, kind: str = "EC2_LINUX") -> None:
    if role_arn not in cluster.entries:
        given = {
            "type": kind,
            "kubernetesGroups": ["system:nodes"],
            "username": "system:node:{{EC2PrivateDNSName}}",
        }
        _add_entry(cluster, role_arn, given, 0)


def _entry(call: Call) -> Grant:
    return find(call.cluster.entries, "access entry", call["principalArn"])


def takes_effect(cluster: Cluster, subject: str) -> float:
    world = cluster.world
    seconds = world.draw(delays.ACCESS_TAKES_EFFECT, subject)
    world.journal.record(subject, "accepted", delay=seconds)
    world.later(seconds, lambda: world.journal.record(subject, "effective"))
    return world.clock.now() + seconds


def _add_entry(cluster: Cluster, principal: str, given: Json, effective_at: float) -> Grant:
    session = re.sub(r":iam::(\d+):role/(?:.*/)?(.+)", r":sts::\1:assumed-role/\2/{{SessionName}}", principal)
    description = {
        "principalArn": principal,
        "type": given.get("type", "STANDARD"),
        "username": given.get("username", session),
        "kubernetesGroups": given.get("kubernetesGroups", []),
        **cluster.describe_child("accessEntryArn", "access-entry", principal.rpartition(":")[2], given),
    }
    cluster.entries[principal] = Grant(description, effective_at)
    return cluster.entries[principal]


def _add_policy(entry: Grant, policy: str, scope: Json, effective_at: float) -> Grant:
    now = time.time()
    description = {
        "policyArn": policy,
        "accessScope": {"namespaces": [], **scope},
        "associatedAt": now,
        "modifiedAt": now,
    }
    entry.policies[policy] = Grant(description, effective_at)
    return entry.policies[policy]
