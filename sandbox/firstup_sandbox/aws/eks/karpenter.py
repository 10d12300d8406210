"""Karpenter, and Auto Mode's copy of it: a node for pods that wait, which nothing else will ever end."""

import contextlib
import datetime
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from botocore.exceptions import ClientError

from firstup_sandbox.aws.eks import karpenter_kinds as kinds
from firstup_sandbox.aws.eks import machines, pod_rights, prerequisites
from firstup_sandbox.aws.eks.karpenter_kinds import POOL_LABEL, path_of
from firstup_sandbox.aws.eks.model import Cluster, Host
from firstup_sandbox.aws.leftovers import KARPENTER_INSTANCE
from firstup_sandbox.core import delays
from firstup_sandbox.kube.client import KubeError, Object
from firstup_sandbox.kube.kubelets import Action
from firstup_sandbox.kube.status import (
    APP_LABEL,
    condition,
    daemon_sets_of,
    fits,
    has_labels,
    is_ready,
    is_terminating,
    running_pods,
)

_FINALIZER = "karpenter.sh/termination"
_DEADLINE = "karpenter.sh/nodeclaim-termination-timestamp"
_STEP_SECONDS = 10
_MAX_NODES_OF_A_POOL = 10


def note_left_behind(cluster: Cluster) -> None:
    for claim in cluster.karpenter_instances:
        reason = "the cluster is gone, and its instance runs on: only Karpenter would have ended it"
        cluster.world.journal.record(_subject(cluster, claim), "leaked", hazard="nodes-left-behind", reason=reason)


def _subject(cluster: Cluster, name: str) -> str:
    return f"eks/karpenter/{cluster.name}/{name}"


class Karpenter:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._world = cluster, cluster.world
        self._mirror, self._admin = cluster.kubelets.mirror, cluster.control_plane.admin
        self._has_auto_kinds = self._is_following = False
        self._due: dict[str, float] = {}
        self._noted: set[tuple[str, str]] = set()
        self._nodes: dict[str, str] = {}
        """By the name of their claim."""

    def reconcile(self) -> Iterator[Action]:
        if self._cluster.is_auto and not self._has_auto_kinds:
            yield self._install_auto_kinds
        self._is_following = self._is_following or self._has_auto_kinds or bool(self._controllers())
        if not self._is_following or self._cluster.is_going:
            return
        for kind in kinds.APIS:
            self._mirror.follow(kind, path_of(kind))
            for item in self._mirror.all(kind):
                step, uid = self._next_step(kind, item), item["metadata"]["uid"]
                if step and self._world.clock.now() >= self._due.get(uid, 0):
                    self._due[uid] = self._world.clock.now() + _STEP_SECONDS
                    yield step

    def _install_auto_kinds(self) -> None:
        for kind in ("NodePool", "NodeClaim", "NodeClass"):
            self._admin.apply(kinds.definition(kind), "eks", force=True)
        self._has_auto_kinds = True

    def _controllers(self) -> list[Object]:
        # Its pods outlast their Deployment only for as long as this machine takes to collect them.
        deployments = (one for one in self._mirror.all("Deployment") if has_labels(one, {APP_LABEL: "karpenter"}))
        is_wanted = any(one["spec"]["replicas"] and not is_terminating(one) for one in deployments)
        return running_pods(self._mirror.all("Pod"), "karpenter") if is_wanted else []

    def _next_step(self, kind: str, item: Object) -> Action | None:
        spec = item["spec"]["template"]["spec"] if kind == "NodePool" else item["spec"]
        class_kind, class_name = (kind, item["metadata"]["name"]) if kind.endswith("Class") else kinds.class_of(spec)
        node_class = self._mirror.get(class_kind, class_name)
        if kind == "NodeClaim" and not is_terminating(item):
            # The instance boots whether or not the controller still runs.
            return partial(self._join, item, node_class) if node_class and not is_ready(item) else None
        step: Action | None = None
        if is_terminating(item):
            if _FINALIZER in item["metadata"].get("finalizers", []):
                step = partial(self._terminate, item) if kind == "NodeClaim" else partial(self._release, kind, item)
        elif kind != "NodePool":
            step = None if _is_current(item) else partial(self._validate, kind, item)
        elif node_class and is_ready(node_class) and not is_terminating(node_class):
            step = partial(self._report, kind, item, None) if not _is_current(item) else None
            step = step or (partial(self._launch, item, node_class) if self._needs_a_node(item) else None)
        return step and partial(self._as_controller, step, item, is_auto=class_kind == "NodeClass")

    def _as_controller(self, step: Action, item: Object, *, is_auto: bool) -> None:
        problems = [None] if is_auto else [pod_rights.problem(self._cluster, one, "ec2") for one in self._controllers()]
        if None in problems:
            with contextlib.suppress(ClientError):  # Its subnet or role has just gone; the next step sees that.
                step()
        elif problems:
            self._stall(item, "controller-without-aws", f"Karpenter cannot use AWS: {problems[0]}")

    def _stall(self, item: Object, hazard: str, reason: str) -> None:
        if (key := (item["metadata"]["name"], hazard)) not in self._noted:
            self._noted.add(key)
            self._world.journal.record(_subject(self._cluster, key[0]), "stalled", hazard=hazard, reason=reason)

    def _validate(self, kind: str, node_class: Object) -> None:
        self._admin.patch(path_of(kind, node_class), {"metadata": {"finalizers": [_FINALIZER]}})
        problem = None if kinds.subnets_of(self._cluster, node_class) else "no subnet matches its selector"
        problem = problem or (None if kinds.role_of(self._cluster, node_class) else "its role or profile is missing")
        self._report(kind, node_class, problem)

    def _report(self, kind: str, item: Object, problem: str | None) -> None:
        ready = {"type": "Ready", "status": str(not problem), "reason": "Ready", "message": problem or ""}
        ready |= {"lastTransitionTime": _now(), "observedGeneration": item["metadata"]["generation"]}
        self._admin.patch(f"{path_of(kind, item)}/status", {"status": {"conditions": [ready]}})

    def _release(self, kind: str, item: Object) -> None:
        users = (kinds.class_of(claim["spec"]) for claim in self._mirror.all("NodeClaim"))
        if (kind, item["metadata"]["name"]) not in users:
            self._admin.patch(path_of(kind, item), {"metadata": {"finalizers": []}})

    def _needs_a_node(self, pool: Object) -> bool:
        own = [one for one in self._mirror.all("NodeClaim") if has_labels(one, {POOL_LABEL: pool["metadata"]["name"]})]
        if len(own) >= _MAX_NODES_OF_A_POOL or not all(map(is_ready, own)):
            return False
        node = kinds.node_of(pool)
        waiting = (pod for pod in self._mirror.all("Pod") if condition(pod, "PodScheduled") == "False")
        return any(fits(pod["spec"], node) and not daemon_sets_of(pod) and not is_terminating(pod) for pod in waiting)

    def _launch(self, pool: Object, node_class: Object) -> None:
        metadata, spec = pool["metadata"], pool["spec"]["template"]["spec"]
        owner = {"apiVersion": kinds.APIS["NodePool"], "kind": "NodePool", "blockOwnerDeletion": True}
        claim = {
            "apiVersion": kinds.APIS["NodeClaim"],
            "kind": "NodeClaim",
            "metadata": {
                "generateName": f"{metadata['name']}-",
                "labels": kinds.node_of(pool)["metadata"]["labels"],
                "finalizers": [_FINALIZER],
                "ownerReferences": [{**owner, "name": metadata["name"], "uid": metadata["uid"]}],
            },
            "spec": {key: spec[key] for key in ("nodeClassRef", "requirements", "taints") if key in spec},
        }
        subnet = kinds.subnets_of(self._cluster, node_class)[0]["SubnetId"]
        made = self._admin.request("POST", path_of("NodeClaim"), claim)["metadata"]
        if kinds.class_of(spec)[0] == "EC2NodeClass":
            reply = self._cluster.client("ec2").create_network_interface(
                SubnetId=subnet, Description=KARPENTER_INSTANCE
            )
            self._cluster.karpenter_instances[made["name"]] = reply["NetworkInterface"]["NetworkInterfaceId"]
        seconds = self._world.draw(delays.KARPENTER_BOOT, _subject(self._cluster, metadata["name"]))
        self._due[made["uid"]] = self._world.clock.now() + seconds
        self._world.journal.record(_subject(self._cluster, made["name"]), "launched", delay=seconds)

    def _join(self, claim: Object, node_class: Object) -> None:
        cluster, name = self._cluster, claim["metadata"]["name"]
        if node := self._nodes.get(name):
            if cluster.kubelets.is_ready(node):
                self._report("NodeClaim", claim, None)
            return
        role, subnets = kinds.role_of(cluster, node_class) or "", kinds.subnets_of(cluster, node_class)
        is_auto = name not in cluster.karpenter_instances
        if obstacle := self._join_blocker(role, subnets, is_auto=is_auto):
            self._stall(claim, *obstacle)
            return
        machine = machines.new_machine(cluster, subnets[0])
        cluster.hosts[machine.name] = Host(subnets[0], None if is_auto else role, machine.provider_id)
        labels, taints = machine.labels | claim["metadata"]["labels"], claim["spec"].get("taints", [])
        cluster.kubelets.join(replace(machine, labels=labels, taints=taints, has_own_network=is_auto))
        self._nodes[name] = machine.name

    def _join_blocker(self, role: str, subnets: list[Object], *, is_auto: bool) -> tuple[str, str] | None:
        cluster = self._cluster
        entry = cluster.entries.get(role)
        reads_aws_auth = cluster.description["accessConfig"]["authenticationMode"] != "API"
        is_admitted = entry.description["type"] == ("EC2" if is_auto else "EC2_LINUX") if entry else reads_aws_auth
        if not is_admitted or (is_auto and not (entry and entry.policies)):
            return "nodes-without-access", "the role of its node has no access entry for such nodes"
        if missing := [] if is_auto else prerequisites.missing_node_policies(cluster, role):
            return "role-without-policies", f"the node role lacks {', '.join(missing)}"
        problem = prerequisites.egress_problem(cluster, subnets[0]) if subnets else "its subnet is gone"
        return ("nodes-without-egress", problem) if problem else None

    def _terminate(self, claim: Object) -> None:
        cluster, name = self._cluster, claim["metadata"]["name"]
        if node := self._nodes.get(name):
            is_forced = claim["metadata"].get("annotations", {}).get(_DEADLINE, "never") <= _now()
            if not (self._drain(node) or is_forced):
                return
            role = cluster.hosts[node].role
            if role and (role not in cluster.entries or prerequisites.missing_node_policies(cluster, role)):
                self._stall(claim, "role-without-policies", "the role of its node lost its rights while the node ran")
            cluster.kubelets.leave(self._nodes.pop(name))
        if interface := cluster.karpenter_instances.pop(name, None):
            cluster.client("ec2").delete_network_interface(NetworkInterfaceId=interface)
        self._admin.patch(path_of("NodeClaim", claim), {"metadata": {"finalizers": []}})
        self._world.journal.record(_subject(cluster, name), "terminated")

    def _drain(self, node: str) -> bool:
        """Whether the node is empty, after one round of evictions."""
        with contextlib.suppress(KubeError):
            self._admin.patch(f"/api/v1/nodes/{node}", {"spec": {"unschedulable": True}})
        pods = [
            pod for pod in self._mirror.all("Pod") if pod["spec"].get("nodeName") == node and not daemon_sets_of(pod)
        ]
        for metadata in (pod["metadata"] for pod in pods):
            if metadata.get("annotations", {}).get("karpenter.sh/do-not-disrupt") != "true":
                eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": metadata["name"]}}
                with contextlib.suppress(KubeError):  # A disruption budget holds it.
                    path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}/eviction"
                    self._admin.request("POST", path, eviction)
        return not pods


def _is_current(item: Object) -> bool:
    seen = [one.get("observedGeneration") for one in item.get("status", {}).get("conditions", [])]
    return is_ready(item) and item["metadata"]["generation"] in seen


def _now() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
