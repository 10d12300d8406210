"""Nodes that appear because a pod needs one: Fargate's, one for each pod, and Auto Mode's, one for each pool."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from firstup_sandbox.aws.calls import AwsError
from firstup_sandbox.aws.eks import fargate_profiles, machines, prerequisites
from firstup_sandbox.aws.eks.addon_catalog import COMPUTE_TYPE
from firstup_sandbox.aws.eks.fargate_profiles import PROFILE_LABEL
from firstup_sandbox.aws.eks.model import Cluster, Host
from firstup_sandbox.core import delays
from firstup_sandbox.kube.client import Object
from firstup_sandbox.kube.kubelets import Action, Machine
from firstup_sandbox.kube.status import condition, daemon_sets_of, fits, is_terminating

_FARGATE_SCHEDULER = "fargate-scheduler"
_FARGATE_PORT = 23444
_POOL_TAINTS: dict[str, list[Object]] = {
    "general-purpose": [],
    "system": [{"key": "CriticalAddonsOnly", "effect": "NoSchedule"}],
}


class OnDemand:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._kubelets = cluster.kubelets
        self._boots_at: dict[str, float] = {}
        self._fargate_nodes: dict[str, str] = {}
        """By the uid of their pod."""
        self._noted: set[str] = set()

    def install(self) -> None:
        name = "0500-amazon-eks-fargate-mutation.amazonaws.com"
        self._cluster.control_plane.mutate_pods(name, name, _FARGATE_PORT, self._send_to_fargate)
        self._kubelets.controllers += [self._reconcile_fargate, self._reconcile_auto_mode]

    def _send_to_fargate(self, _: str, request: Object) -> list[Object]:
        """Decided at admission, so a pod that came before its profile stays Pending."""
        pod = request["object"]
        labels = pod["metadata"].get("labels", {})
        profile = fargate_profiles.matching(self._cluster, request["namespace"], labels)
        if profile is None or daemon_sets_of(pod):
            return []
        return [
            {"op": "add", "path": "/metadata/labels", "value": {**labels, PROFILE_LABEL: profile}},
            {"op": "add", "path": "/spec/schedulerName", "value": _FARGATE_SCHEDULER},
        ]

    def _reconcile_fargate(self) -> Iterator[Action]:
        pods = {pod["metadata"]["uid"]: pod for pod in self._kubelets.mirror.all("Pod")}
        for uid in self._fargate_nodes.keys() - pods.keys():
            yield partial(self._kubelets.leave, self._fargate_nodes.pop(uid))
        for uid, pod in pods.items():
            waits = pod["spec"].get("schedulerName") == _FARGATE_SCHEDULER and uid not in self._fargate_nodes
            if waits and not is_terminating(pod) and self._has_booted(uid, delays.FARGATE_BOOT):
                yield partial(self._start_fargate_node, pod)

    def _start_fargate_node(self, pod: Object) -> None:
        cluster, metadata = self._cluster, pod["metadata"]
        if (profile := cluster.fargate_profiles.get(metadata.get("labels", {}).get(PROFILE_LABEL))) is None:
            return
        spec = profile.description
        if (
            machine := self._machine(profile.subject, spec["subnets"], spec["podExecutionRoleArn"], "fargate-")
        ) is None:
            return
        labels = {**machine.labels, COMPUTE_TYPE: "fargate"}
        taint = {"key": COMPUTE_TYPE, "value": "fargate", "effect": "NoSchedule"}
        self._kubelets.join(replace(machine, labels=labels, taints=[taint], runs_daemon_sets=False))
        self._fargate_nodes[metadata["uid"]] = machine.name
        binding = {"metadata": {"name": metadata["name"]}, "target": {"kind": "Node", "name": machine.name}}
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}/binding"
        cluster.control_plane.admin.request("POST", path, binding)

    def _reconcile_auto_mode(self) -> Iterator[Action]:
        cluster, mirror = self._cluster, self._kubelets.mirror
        pools = cluster.description["computeConfig"].get("nodePools", []) if cluster.is_auto else []
        for pool in cluster.auto_nodes.keys() - set(pools):
            yield partial(self._kubelets.leave, cluster.auto_nodes.pop(pool))
        shapes = {pool: _auto_node(pool) for pool in _POOL_TAINTS if pool in pools}
        wanted = {
            next((pool for pool, node in shapes.items() if fits(pod["spec"], node)), None)
            for pod in mirror.all("Pod")
            if condition(pod, "PodScheduled") == "False"
        }
        for pool in shapes:
            if name := cluster.auto_nodes.get(pool):
                node = mirror.get("Node", name)
                current = f"v{cluster.description['version']}."
                is_due = node is not None and not node["status"]["nodeInfo"]["kubeletVersion"].startswith(current)
            else:
                is_due = pool in wanted
            if is_due and self._has_booted(pool, delays.NODE_BOOT):
                yield partial(self._start_auto_node, pool)

    def _start_auto_node(self, pool: str) -> None:
        cluster, shape = self._cluster, _auto_node(pool)
        subnets, role = (
            cluster.description["resourcesVpcConfig"]["subnetIds"],
            cluster.description["computeConfig"].get("nodeRoleArn", ""),
        )
        if machine := self._machine(cluster.subject, subnets, role):
            labels = machine.labels | shape["metadata"]["labels"]
            self._kubelets.join(replace(machine, labels=labels, taints=shape["spec"]["taints"]))
            outdated, cluster.auto_nodes[pool] = cluster.auto_nodes.get(pool), machine.name
            if outdated:
                self._kubelets.leave(outdated)

    def _has_booted(self, key: str, delay: delays.Delay) -> bool:
        """True once for each boot, so that a failed one is tried again after as long."""
        world = self._cluster.world
        if key not in self._boots_at:
            self._boots_at[key] = world.clock.now() + world.draw(delay, self._cluster.subject)
        if self._cluster.is_going or world.clock.now() < self._boots_at[key]:
            return False
        del self._boots_at[key]
        return True

    def _machine(self, subject: str, subnet_ids: list[str], role: str, prefix: str = "") -> Machine | None:
        cluster = self._cluster
        try:
            subnets = prerequisites.require_subnets(cluster.client("ec2"), subnet_ids)
        except AwsError:
            return None
        problems = [prerequisites.egress_problem(cluster, subnet) for subnet in subnets]
        if prerequisites.lacks_policies(cluster, role):
            hazard, reason = "role-without-policies", "the role of its nodes has no policy attached"
        elif all(problems):
            hazard, reason = "nodes-without-egress", str(problems[0])
        else:
            subnet = subnets[problems.index(None)]
            machine = machines.new_machine(cluster, subnet)
            machine = replace(machine, name=prefix + machine.name, has_own_network=True)
            cluster.hosts[machine.name] = Host(subnet, None, machine.provider_id)
            return machine
        if subject not in self._noted:
            self._noted.add(subject)
            cluster.world.journal.record(subject, "stalled", hazard=hazard, reason=reason)
        return None


def _auto_node(pool: str) -> Object:
    labels = {COMPUTE_TYPE: "auto", "karpenter.sh/nodepool": pool}
    platform = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
    return {"metadata": {"name": "", "labels": labels | platform}, "spec": {"taints": _POOL_TAINTS[pool]}}
