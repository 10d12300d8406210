"""Resources joined by their dependency, provider and parent edges."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any

from firstup_policies.errors import InputError
from firstup_policies.graph.order import CycleError, close, mask_of
from firstup_policies.graph.resource import Resource
from firstup_policies.graph.tokens import CURRENT_TOKENS, GATE, RENAMED_INPUTS, with_current_inputs

CONTENTS = "contents"
"""The type of a stand-in node that comes after everything inside a component."""


class Graph:
    """Built from entries in the format of `pulumi stack export`, in any order."""

    def __init__(self, states: Iterable[dict[str, Any]]) -> None:
        self.by_urn: dict[str, Resource] = {}
        self.by_type: dict[str, list[Resource]] = defaultdict(list)
        """What the stack creates. A resource that is only read exists already, so it races with nothing."""
        self.external: list[Resource] = []
        self.absent: list[Resource] = []
        """Named by an edge but not described. The engine shows a policy pack no resource that is read."""
        for state in states:
            self._add(state)
        self.resources = list(self.by_urn.values())
        waiters = self._link()
        nodes = self.resources + self.absent
        try:
            close(nodes)
        except CycleError as cycle:
            raise _cycle_error(cycle.members) from None
        if waiters:
            self._wait_for_contents(waiters, nodes)

    def of_type(self, *tokens: str) -> list[Resource]:
        return [resource for token in tokens for resource in self.by_type.get(token, ())]

    def sources(self, resource: Resource, *properties: str) -> list[Resource]:
        """The resources whose outputs went into these inputs, or into any input if none is named."""
        by_property = resource.state.get("propertyDependencies")
        if type(by_property) is not dict:
            return []
        lists = [by_property.get(name) for name in properties or by_property]
        urns = {urn for urns in lists if type(urns) is list for urn in urns if type(urn) is str}
        return [self.by_urn[urn] for urn in sorted(urns) if urn in self.by_urn]

    def inside(self, component: Resource) -> list[Resource]:
        """Children, their children, and so on."""
        found = list(self._children.get(component, ()))
        for resource in found:
            found.extend(self._children.get(resource, ()))
        return found

    @cached_property
    def _children(self) -> Mapping[Resource | None, list[Resource]]:
        children = defaultdict(list)
        for resource in self.resources:
            children[resource.parent].append(resource)
        return children

    def _add(self, state: dict[str, Any]) -> None:
        urn, token = state["urn"], state["type"]
        if type(urn) is not str or type(token) is not str:
            raise TypeError
        if urn in self.by_urn:
            raise InputError(f"{urn} is listed twice. Export the stack again, or repair it with `pulumi state repair`.")
        if token in RENAMED_INPUTS:
            state = with_current_inputs(state)
        resource = self.by_urn[urn] = Resource(urn, CURRENT_TOKENS.get(token, token), state)
        if state.get("external"):
            self.external.append(resource)
        else:
            self.by_type[resource.type].append(resource)

    def _link(self) -> dict[Resource, list[Resource]]:
        """Resolve the edges, and return who depends on each component."""
        known = self.by_urn.get
        providers: dict[str, Resource] = {}
        waiters = defaultdict(list)
        for resource in self.resources:
            state, edges = resource.state, resource.edges
            if urns := state.get("dependencies"):
                if type(urns) is not list:
                    raise TypeError
                for urn in urns:
                    edge = known(urn) or self._absent(urn)
                    edges.append(edge)
                    if not edge.state.get("custom"):
                        waiters[edge].append(resource)
            if urn := state.get("parent"):
                resource.parent = known(urn) or self._absent(urn)
                edges.append(resource.parent)
            if reference := state.get("provider"):
                if reference not in providers:
                    urn = reference.rpartition("::")[0]
                    providers[reference] = known(urn) or self._absent(urn)
                resource.provider = providers[reference]
                edges.append(resource.provider)
        return waiters

    def _absent(self, urn: str) -> Resource:
        token = urn.split("::", 3)[2].rpartition("$")[2]
        resource = Resource(urn, CURRENT_TOKENS.get(token, token), {"custom": True, "external": True})
        self.by_urn[urn] = resource
        self.absent.append(resource)
        return resource

    def _wait_for_contents(self, waiters: dict[Resource, list[Resource]], nodes: list[Resource]) -> None:
        """An edge to a component that another process builds stands for an edge to everything in it.

        A child that itself comes after such an edge was added later by the caller, and is left out.
        """
        for component, resources in waiters.items():
            late, own = mask_of(resources), set(resources)
            earlier = [r for r in self.inside(component) if not r.upstream & late and r not in own]
            contents, holds = Resource(component.urn, CONTENTS, {}), Resource(component.urn, CONTENTS, {})
            contents.edges, holds.edges = earlier, [r for r in earlier if _is_gate(r, "teardown-hold")]
            nodes += (contents, holds)
            for resource in resources:
                # firstup registers this gate right after its hold, and not after the rest of its cluster.
                is_teardown = _is_gate(resource, "teardown") and resource.parent is component
                resource.edges.append(holds if is_teardown else contents)
        while True:
            try:
                return close(nodes)
            except CycleError as cycle:
                for node, edge in pairwise([*cycle.members, cycle.members[0]]):
                    if node.type == CONTENTS:
                        node.edges.remove(edge)


def _is_gate(resource: Resource, kind: str) -> bool:
    return resource.type == GATE and resource.text("kind") == kind


def _cycle_error(members: list[Resource]) -> InputError:
    labels = [member.label for member in members]
    shown = labels if len(labels) <= 6 else [*labels[:5], f"{len(labels) - 5} more"]
    return InputError(
        f"the graph has a cycle: {' -> '.join([*shown, labels[0]])}. "
        "Pulumi never writes one; export the stack again, or undo the edit that made it."
    )
