"""The instances behind nodes: their labels, and whether they can join."""

import ipaddress
import secrets
import threading
from dataclasses import replace

from firstup_sandbox.aws.calls import Json
from firstup_sandbox.aws.eks import node_rules, pod_rights, prerequisites
from firstup_sandbox.aws.eks.model import Cluster, Host, NodeGroup
from firstup_sandbox.core import delays
from firstup_sandbox.kube.client import KubeError
from firstup_sandbox.kube.kubelets import Machine

_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}
_IPV6 = "ec2:AssignIpv6Addresses"
_RETRY_SECONDS = 60
_addresses = threading.Lock()


def kubernetes_taints(taints: list[Json]) -> list[Json]:
    return [{**taint, "effect": _EFFECTS[taint["effect"]]} for taint in taints]


def is_valid_taint(taint: Json) -> bool:
    return taint.get("effect") in _EFFECTS and bool(taint.get("key"))


def bring_up(cluster: Cluster, group: NodeGroup, count: int) -> str | None:
    """Join booted instances and wait until they are Ready. Return why they gave up, if they did."""
    if problem := _lasting_problem(cluster, group.description):
        return problem
    world, clock = cluster.world, cluster.world.clock
    deadline = clock.now() + world.draw(delays.NODES_GIVE_UP, group.subject)
    noted = set()
    while obstacle := _join_blocker(cluster, group):
        hazard, reason = obstacle
        if hazard not in noted:
            noted.add(hazard)
            world.journal.record(group.subject, "stalled", hazard=hazard, reason=reason)
        if clock.wait_for(lambda: group.is_going, _RETRY_SECONDS) or clock.now() > deadline:
            return f"Instances failed to join the kubernetes cluster: {reason}"

    subnets = prerequisites.require_subnets(cluster.client("ec2"), group.description["subnets"])
    machines = [_member(cluster, group, subnets[(len(group.nodes) + index) % len(subnets)]) for index in range(count)]
    try:
        for machine in machines:
            cluster.kubelets.join(machine)
            group.nodes.append(machine.name)
    except KubeError as error:
        return f"Instances failed to join the kubernetes cluster: {error}"

    def settled() -> bool:
        return group.is_going or all(cluster.kubelets.is_ready(machine.name) for machine in machines)

    if clock.wait_for(settled, deadline - clock.now()):
        return None
    reason = "the nodes stayed NotReady, because no CNI runs on them"
    world.journal.record(group.subject, "stalled", hazard="nodes-without-cni", reason=reason)
    return f"Unhealthy nodes in the kubernetes cluster: {reason}"


def _lasting_problem(cluster: Cluster, spec: Json) -> str | None:
    entry = cluster.entries.get(spec["nodeRole"])
    if entry and entry.description["type"] == "STANDARD":
        return "Instances failed to join the kubernetes cluster: the access entry of their role is not one for nodes"
    return node_rules.start_problem(spec, node_rules.template_data(cluster.client("ec2"), spec), cluster.description)


def _join_blocker(cluster: Cluster, group: NodeGroup) -> tuple[str, str] | None:
    if missing := prerequisites.missing_node_policies(cluster, group.description["nodeRole"]):
        return "role-without-policies", f"the node role lacks {', '.join(missing)}"
    is_ipv6 = cluster.description["kubernetesNetworkConfig"]["ipFamily"] == "ipv6"
    if is_ipv6 and not {"*", "ec2:*", _IPV6} & pod_rights.allowed_actions(cluster, group.description["nodeRole"]):
        return "role-without-policies", f"the node role does not allow {_IPV6}"
    for subnet in prerequisites.require_subnets(cluster.client("ec2"), group.description["subnets"]):
        if problem := prerequisites.egress_problem(cluster, subnet):
            return "nodes-without-egress", problem
    return None


def _member(cluster: Cluster, group: NodeGroup, subnet: Json) -> Machine:
    spec, machine = group.description, new_machine(cluster, subnet, group.description["version"])
    cluster.hosts[machine.name] = Host(subnet, spec["nodeRole"], machine.provider_id)
    labels = {
        "eks.amazonaws.com/nodegroup": spec["nodegroupName"],
        "eks.amazonaws.com/capacityType": spec["capacityType"],
        "kubernetes.io/arch": "arm64" if "ARM" in spec["amiType"] else "amd64",
        "node.kubernetes.io/instance-type": next(iter(spec.get("instanceTypes", [])), "t3.medium"),
    }
    if template := spec.get("launchTemplate"):
        labels["eks.amazonaws.com/sourceLaunchTemplateId"] = template["id"]
        labels["eks.amazonaws.com/sourceLaunchTemplateVersion"] = template["version"]
    return replace(machine, labels=machine.labels | labels | spec["labels"], taints=kubernetes_taints(spec["taints"]))


def new_machine(cluster: Cluster, subnet: Json, version: str | None = None) -> Machine:
    block, zone, region = ipaddress.ip_network(subnet["CidrBlock"]), subnet["AvailabilityZone"], cluster.scope.region
    with _addresses:
        cluster.addresses_used += 1
        address = str(block.network_address + 3 + cluster.addresses_used)
    return Machine(
        name=f"ip-{address.replace('.', '-')}.{region}.compute.internal",
        address=address,
        kubelet_version=f"v{version or cluster.description['version']}.0-eks-sandbox",
        provider_id=f"aws:///{zone}/i-{secrets.token_hex(9)[:17]}",
        labels={"topology.kubernetes.io/region": region, "topology.kubernetes.io/zone": zone},
    )
