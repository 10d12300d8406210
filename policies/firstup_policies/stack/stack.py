"""The view of a graph that rules are given."""

from collections.abc import Iterator
from functools import cached_property

from firstup_policies.graph import Graph, Resource
from firstup_policies.graph.order import mask_of
from firstup_policies.stack import types
from firstup_policies.stack.clusters import Cluster, Clusters
from firstup_policies.stack.machines import Machines
from firstup_policies.stack.references import Groups, References


class Stack:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.references = References(graph)
        self.machines = Machines(graph, self.references, self.policies_of)
        self.clusters = Clusters(graph, self.references, self.machines)

    def policies_of(self, user: Resource, path: str) -> list[Resource]:
        """The attachments and inline policies of the role that an input names."""
        return self._policies.find(self.references.identities(user, path, types.ROLE))

    def attached_to(self, role: Resource) -> list[Resource]:
        return self._policies.find([role])

    @cached_property
    def _policies(self) -> Groups:
        groups = self.references.group(self.graph.of_type(types.ROLE_ATTACHMENT, types.ROLE_POLICY), "role", types.ROLE)
        for attachment in self.graph.of_type(types.POLICY_ATTACHMENT):
            groups.add(self.references.identities(attachment, "roles", types.ROLE), attachment)
        return groups

    @cached_property
    def unrendered(self) -> list[Resource]:
        """Charts and manifests of which a preview shows nothing, since their values or their kubeconfig are unknown."""
        return [r for r in self.graph.of_type(*sorted(types.RENDERERS)) if not self.graph.inside(r)]


def gates(cluster: Cluster, *kinds: str) -> list[Resource]:
    return [gate for gate in cluster.of_type(types.GATE) if gate.text("kind") in kinds]


def objects_not_after(objects: dict[Resource, list[Resource]], any_of: list[Resource]) -> Iterator[Resource]:
    """The objects, given by provider, that wait for none of some resources outside Kubernetes."""
    mask = mask_of(any_of)
    for provider, members in objects.items():
        if not provider.upstream & mask:
            yield from (member for member in members if not member.upstream & mask)
