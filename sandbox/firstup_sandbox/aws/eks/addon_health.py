"""An add-on's status, which follows from its pods."""

import math

from firstup_sandbox.aws.eks import fargate_profiles
from firstup_sandbox.aws.eks.model import Addon, Cluster
from firstup_sandbox.core import delays
from firstup_sandbox.kube.status import fits, is_ready, pending_rollout

_GRACE_SECONDS = 180


class Health:
    """Follows one revision of an add-on, until it is changed or deleted."""

    def __init__(self, cluster: Cluster, addon: Addon, generations: list[int]) -> None:
        self._cluster = cluster
        self._addon = addon
        self._revision = addon.revision
        self._workloads = list(zip(addon.manifests, generations, strict=True))
        self._clock = cluster.world.clock

    def settle(self) -> None:
        """End a create or an update. With no node to run on, there is nothing to wait for."""
        self._clock.wait_for(
            lambda: self._is_over() or self._unschedulable() or not self._pending_rollout(), _GRACE_SECONDS
        )
        self._update_status()

    def follow(self) -> None:
        while not self._is_over():
            if self._addon.status == "DEGRADED":
                recovery = self._cluster.world.draw(delays.ADDON_RECOVERY, self._addon.subject)
                self._clock.wait_for(self._is_over, recovery)
                self._clock.wait_for(lambda: self._is_over() or not self._pending_rollout(), math.inf)
            else:
                self._clock.wait_for(lambda: self._is_over() or self._unschedulable(), math.inf)
                if self._clock.wait_for(lambda: self._is_over() or not self._unschedulable(), _GRACE_SECONDS):
                    continue
            self._update_status()

    def _update_status(self) -> None:
        if self._is_over():
            return
        if reason := self._unschedulable() or self._pending_rollout():
            self._addon.report("InsufficientNumberOfReplicas", f"The add-on is unhealthy because {reason}.")
            self._addon.become("DEGRADED", hazard="addon-degraded", reason=reason)
        else:
            self._addon.report()
            self._addon.become("ACTIVE")

    def _is_over(self) -> bool:
        return self._addon.is_going or self._cluster.is_going or self._addon.revision != self._revision

    def _unschedulable(self) -> str | None:
        """Decided from the nodes, not from the scheduler's verdict, which may be a real second old."""
        mirror = self._cluster.kubelets.mirror
        if self._cluster.is_auto:
            return None
        nodes = list(filter(is_ready, mirror.all("Node")))
        for manifest, generation in self._workloads:
            name, namespace = manifest["metadata"]["name"], manifest["metadata"]["namespace"]
            live = mirror.get(manifest["kind"], name, namespace)
            spec = (live if live and live["metadata"]["generation"] >= generation else manifest)["spec"]
            if fargate_profiles.matching(self._cluster, namespace, spec["template"]["metadata"]["labels"]):
                continue
            if spec.get("replicas") and not any(fits(spec["template"]["spec"], node) for node in nodes):
                why = f"taints or labels keep them off all {len(nodes)} Ready nodes" if nodes else "no node is Ready"
                return f"the pods of {name} cannot be scheduled: {why}"
        return None

    def _pending_rollout(self) -> str | None:
        mirror = self._cluster.kubelets.mirror
        for manifest, generation in self._workloads:
            kind, name = manifest["kind"], manifest["metadata"]["name"]
            live = mirror.get(kind, name, manifest["metadata"]["namespace"])
            if live is None or live["metadata"]["generation"] < generation:
                return f"{kind} {name} is missing"
            if gap := pending_rollout(kind, live):
                return f"in {kind} {name}, {gap}"
        return None
