"""Waits until Karpenter's nodes are gone, since only its controller can end them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from firstup._support.status import Ready, Status, Waiting
from firstup._support.text import count, some
from firstup.gates.base import Cleanup
from firstup.gates.connection import GONE_IS_DONE, OnCluster
from firstup.gates.loop import CLOUD_API
from firstup.kube.client import KubeClient
from firstup.kube.karpenter import is_auto_modes, pool_of
from firstup.kube.objects import Object, is_leaving

_DEADLINE = "karpenter.sh/nodeclaim-termination-timestamp"


class NodesDrained(OnCluster, Cleanup):
    """Karpenter drains them within their disruption budgets. The engine skips this gate if the cluster goes too."""

    pace = CLOUD_API
    resumed_by = "up"

    def __post_init__(self) -> None:
        self._fewest = math.inf

    def clean_up(self) -> Status:
        return self.connection.ask(self._observe, GONE_IS_DONE)

    def _observe(self, client: KubeClient) -> Status:
        collection = client.collection_in_group("karpenter.sh", "NodeClaim")
        claims = [one for one in (client.items(collection) if collection else ()) if not is_auto_modes(one["spec"])]
        for claim in filter(is_leaving, claims):
            self._hurry(client, f"{collection}/{claim['metadata']['name']}", claim)
        status = claims_status(claims)
        has_moved, self._fewest = len(claims) < self._fewest, min(len(claims), self._fewest)
        return replace(status, restarts_deadline=has_moved) if isinstance(status, Waiting) else status

    def _hurry(self, client: KubeClient, path: str, claim: Object) -> None:
        pass


class NodesEnded(NodesDrained):
    """Finds nodes only when the cluster goes. Their pods have nowhere to move to, so no budget may hold them."""

    resumed_by = "destroy"

    def _hurry(self, client: KubeClient, path: str, claim: Object) -> None:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        if (claim["metadata"].get("annotations") or {}).get(_DEADLINE, "never") > now:
            client.patch(path, {"metadata": {"annotations": {_DEADLINE: now}}})


def claims_status(claims: Sequence[Object]) -> Status:
    if not claims:
        return Ready("Karpenter has no node left")
    seen = f"Karpenter still has {count(len(claims), 'node')}: {some([one['metadata']['name'] for one in claims])}"
    if staying := sorted({pool_of(one) for one in claims if not is_leaving(one)}):
        return Waiting(
            seen,
            f"Nothing has deleted those of the NodePool {some(staying)}, and without Karpenter they would run on.",
            "Delete that NodePool.",
        )
    return Waiting(
        seen,
        "A disruption budget or the annotation karpenter.sh/do-not-disrupt may hold a pod, or no other node has room.",
        "`kubectl describe nodeclaims` says which. Check also that the controller runs.",
    )
