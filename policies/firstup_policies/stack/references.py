"""Which resource an input refers to: by its value where that can be read, else by where the value comes from."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

from firstup_policies.graph import Graph, Resource
from firstup_policies.graph.values import HIDDEN, partly_hidden, strings, text
from firstup_policies.stack import types

_OUTPUT_NAMES = ("id", "arn", "name", "zoneId", "dnsName", "publicIp", "privateIp", "publicDns", "privateDns")
_ACCOUNT_SETTINGS = ("profile", "accessKey", "assumeRole", "assumeRoles", "allowedAccountIds", "projectId")
_SCALEWAY_LOCALITY = re.compile(r"^[a-z]{2}-[a-z]{3}(-\d)?/")
_IAM_ARN = re.compile(r"arn:[\w-]+:iam::\d*:(?:role|user)/(?:.*/)?(.+)")
_MAX_HOPS = 8


class References:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._indexes: dict[tuple[str, ...], dict[str, list[Resource]]] = {}

    def targets(self, resource: Resource, path: str, *tokens: str) -> list[Resource]:
        """The resources of these types that the input at a dotted path names."""
        keys = path.split(".")
        value = resource.get(*keys)
        named = [target for name in strings(value) for target in self.named(name, resource, *tokens)]
        if len(named) == 1 and type(value) is str:
            return named
        sources = self._sources(resource, keys[0], tokens) if value is not None else []
        if not named or partly_hidden(value):
            return list(dict.fromkeys(named + sources))
        # A value can be built from more resources than it names, and one name can fit several.
        agreed = [target for target in named if target in sources]
        return agreed if agreed and type(value) is str else named

    def named(self, name: str, seen_from: Resource, *tokens: str) -> list[Resource]:
        """The resources that go by this name or ID in the account and region of `seen_from`."""
        index = self._index(tokens)
        found = index.get(_SCALEWAY_LOCALITY.sub("", name), [])
        if not found and (arn := _IAM_ARN.fullmatch(name)):
            found = [principal for principal in index.get(arn[1], []) if not principal.output("arn")]
        # Only the names that people choose can mean different things in different places.
        return [target for target in found if name != target.text("name") or same_place(seen_from, target)]

    def identities(self, resource: Resource, path: str, *tokens: str) -> set[Hashable]:
        """Keys that two inputs share if they name the same thing, whether or not the stack holds it."""
        keys = path.split(".")
        value = resource.get(*keys)
        found: set[Hashable] = {*self.targets(resource, path, *tokens)}
        if value is HIDDEN and not found:
            # One stack reference carries many different values, so sharing it shows nothing.
            sources = [s for s in self._graph.sources(resource, keys[0]) if s.type != types.STACK_REFERENCE]
            return {tuple(sources)} if sources else set()
        return found | {_SCALEWAY_LOCALITY.sub("", name) for name in strings(value)}

    def group(self, resources: Iterable[Resource], path: str, *tokens: str) -> "Groups":
        """Index resources by what one of their inputs names."""
        groups = Groups()
        for resource in resources:
            groups.add(self.identities(resource, path, *tokens), resource)
        return groups

    def _sources(self, resource: Resource, name: str, tokens: tuple[str, ...]) -> list[Resource]:
        """Follows a value that was handed on, as in `cluster_name=group.cluster_name`."""
        level = [resource]
        for _ in range(_MAX_HOPS):
            level = list(dict.fromkeys(source for r in level for source in self._graph.sources(r, name)))
            found = [source for source in level if source.type in tokens]
            if found or not level:
                return found
        return []

    def _index(self, tokens: tuple[str, ...]) -> dict[str, list[Resource]]:
        if tokens not in self._indexes:
            index = self._indexes[tokens] = defaultdict(list)
            for resource in self._graph.of_type(*tokens) + [r for r in self._graph.external if r.type in tokens]:
                names = {text(resource.state, "id"), *map(resource.output, _OUTPUT_NAMES)}
                names |= {resource.text("name"), resource.text("resourceName")}
                for name in {_SCALEWAY_LOCALITY.sub("", name) for name in names} - {""}:
                    index[name].append(resource)
        return self._indexes[tokens]


class Groups:
    """Resources, each filed under several keys."""

    def __init__(self) -> None:
        self._members: dict[Hashable, list[Resource]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._members)

    def add(self, keys: Iterable[Hashable], resource: Resource) -> None:
        for key in keys:
            self._members[key].append(resource)

    def find(self, keys: Iterable[Hashable]) -> list[Resource]:
        return list(dict.fromkeys(member for key in keys for member in self._members.get(key, ())))


def same_place(first: Resource, second: Resource) -> bool:
    """Whether the graph shows two cloud resources to be in one account and region."""
    regions = {_region(first), _region(second)}
    known = regions - {None}
    if len(known) > 1 and not (first.type.startswith("aws:iam/") or second.type.startswith("aws:iam/")):
        return False
    ours, theirs = first.provider, second.provider
    if ours is theirs or ours is None or theirs is None or (ours.is_default_provider and theirs.is_default_provider):
        return True
    return not regions & {None, HIDDEN} and all(_agree(ours.get(key), theirs.get(key)) for key in _ACCOUNT_SETTINGS)


def _region(resource: Resource) -> Hashable:
    region = resource.get("region") or (resource.provider.get("region") if resource.provider else None)
    return region if type(region) is str or region is HIDDEN else None


def _agree(ours: Any, theirs: Any) -> bool:
    return bool(ours == theirs) and not partly_hidden(ours)
