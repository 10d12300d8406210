"""The chain of steps that set a deployment's length."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from firstup.timeline.model import Step


@dataclass
class Span:
    """A step with its place among the events, which orders steps more finely than their times do."""

    step: Step
    began: int
    ended: int | None = None


def critical_path(spans: Sequence[Span], state: Mapping[str, Any] | None) -> tuple[Step, ...]:
    """Walk back from the last step to end: the engine starts a step when the last thing that it waits for ends."""
    resources = ((state or {}).get("deployment") or {}).get("resources") or ()
    edges = _edges(resources)
    # A custody gate waits for its cluster without an edge, so the walk would end at it. It takes no time itself.
    left_out = {one["urn"] for one in resources if (one.get("inputs") or {}).get("kind") == "custody"}
    earlier = sorted((span for span in spans if span.step.urn not in left_out), key=lambda span: span.ended or 0)
    path = []
    while earlier:
        span = earlier.pop()
        path.append(span.step)
        earlier = [other for other in earlier if (other.ended or 0) < span.began]
        # Deletes go in batches, each after all of the one before, so their edges would tell less than their order.
        if span.step.urn in edges and not span.step.op.startswith(("delete", "discard")):
            needs = _reachable(span.step.urn, edges)
            while earlier and earlier[-1].step.urn not in needs:
                earlier.pop()
    return tuple(reversed(path))


def _edges(resources: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    """A dependency on a component, such as the teardown gate's, is one on all that was in it by then."""
    edges: dict[str, list[str]] = {}
    inside: dict[str, list[str]] = {}
    around: dict[str, list[str]] = {}
    for resource in resources:
        if resource.get("delete"):
            continue
        urn, needs = resource["urn"], resource.get("dependencies") or ()
        parent, provider = resource.get("parent") or "", (resource.get("provider") or "").rpartition("::")[0]
        edges[urn] = [*needs, *(child for need in needs for child in inside.get(need, ())), parent, provider]
        for component in around.get(parent, ()):
            inside[component].append(urn)
        if not resource.get("custom"):
            inside[urn], around[urn] = [], [*around.get(parent, ()), urn]
    return edges


def _reachable(urn: str, edges: Mapping[str, list[str]]) -> set[str]:
    seen, frontier = {urn}, [urn]
    while frontier:
        fresh = set(edges.get(frontier.pop(), ())) - seen
        seen |= fresh
        frontier += fresh
    return seen
