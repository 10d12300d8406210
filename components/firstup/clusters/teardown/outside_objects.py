"""The teardown gate's question, asked before a destroy: which load balancers will the stack's own deletes leave?

As a program, it reads a stored teardown gate and the objects that the destroy deletes, and prints a refusal or null.
"""

import contextlib
import functools
import json
import sys
from collections.abc import Collection, Iterator

from firstup._support.status import Ready, Status
from firstup._support.text import printable
from firstup.clusters.teardown.gate import cloud_checks, find_holders, first_unready
from firstup.clusters.teardown.status import MAKERS, goes_with, outside_status
from firstup.gates.base import GateRun, Props
from firstup.gates.connection import GONE_IS_DONE, Connection
from firstup.gates.loop import CLOUD_API, Clock, wait_until
from firstup.gates.skipping import skipped_names
from firstup.kube.client import Json, KubeClient
from firstup.kube.objects import Ref


def refusal(gate: Props, leaving: Collection[Ref]) -> dict[str, str] | None:
    if gate["name"] in skipped_names():
        return None
    asks_cluster, run = gate["condition"]["askCluster"], GateRun(gate["condition"], gate["access"])
    # The cloud cannot say whose a balancer is, so its word counts only if the stack has no object that may hold one.
    in_cloud = [] if asks_cluster or leaving else cloud_checks(run)
    with contextlib.closing(Connection(run.access)) as connection:
        in_cluster = functools.partial(connection.ask, lambda client: _observe(client, leaving), GONE_IS_DONE)
        poll = in_cluster if asks_cluster else functools.partial(first_unready, in_cloud)
        outcome = wait_until(poll, timeout=gate["timeout"], pace=CLOUD_API, report=lambda _: None, clock=Clock())
    if isinstance(outcome.last, Ready):
        return None
    message = f"{outcome.explain(gate['name'], None)} Then call `destroy()` again."
    return {"message": printable(message), "observation": printable(outcome.last.seen)}


def _observe(client: KubeClient, leaving: Collection[Ref]) -> Status:
    holders = find_holders(client)
    if holders:
        leaving = {*leaving, *(Ref.of(item) for item in _makers(client) if goes_with(item, leaving))}
    return outside_status(
        [
            ref
            for ref, item in holders.items()
            # Karpenter removes a claim with its node pool.
            if ref.kind != "NodeClaim"
            and not any(goes_with(one, leaving) for one in _with_owners(client, _typed(ref, item), set()))
        ]
    )


def _makers(client: KubeClient) -> Iterator[Json]:
    for group, kind in MAKERS:
        if collection := client.collection_in_group(group, kind):
            yield from client.items(collection)


def _typed(ref: Ref, item: Json) -> Json:
    """The items of a list of built-in objects lack their kind."""
    return {"apiVersion": f"{ref.group}/v1".lstrip("/"), "kind": ref.kind, **item}


def _with_owners(client: KubeClient, item: Json, seen: set[str]) -> Iterator[Json | None]:
    """The object, its owners, and theirs. None stands for an owner that is gone."""
    yield item
    for owner in item["metadata"].get("ownerReferences") or []:
        if owner["uid"] not in seen:
            seen.add(owner["uid"])
            collection = client.collection(owner["apiVersion"], owner["kind"], item["metadata"].get("namespace"))
            found = client.find(f"{collection}/{owner['name']}") if collection else None
            yield from _with_owners(client, found, seen) if found else [None]


if __name__ == "__main__":
    given = json.load(sys.stdin)
    json.dump(refusal(given["gate"], {Ref(*parts) for parts in given["leaving"]}), sys.stdout)
