"""The three documents in which Pulumi writes a graph: an export, a backend's checkpoint and a preview."""

from typing import Any

from firstup_policies.errors import InputError
from firstup_policies.graph import Graph
from firstup_policies.graph.resource import PROVIDER_PREFIX
from firstup_policies.graph.values import dig, items, mapping, text

MAX_RESOURCES = 100_000
_HOW = "Give it the output of `pulumi stack export` or of `pulumi preview --json --show-sames`."
_REMOVALS = frozenset({"delete", "discard"})
_STATE_KEYS = frozenset({"custom", "inputs", "outputs", "provider", "dependencies", "propertyDependencies"})
_OLD_COPIES = frozenset({"delete-replaced", "discard-replaced", "remove-pending-replace"})


def graph_of(document: Any) -> Graph:
    """The graph in a parsed document of any of the three kinds."""
    try:
        if type(document) is dict and ("steps" in document or "diagnostics" in document) and _is_preview(document):
            return _preview(document)
        return _graph([state for state in _snapshot(document) if not state.get("delete")])
    except (AttributeError, IndexError, KeyError, TypeError):
        raise InputError(f"a resource in it lacks its URN or type, or has a malformed edge. {_HOW}") from None


def _graph(states: list[dict[str, Any]]) -> Graph:
    if len(states) > MAX_RESOURCES:
        raise InputError(f"it has more than the limit of {MAX_RESOURCES:,} resources. Check one stack at a time.")
    return Graph(states)


def _snapshot(document: Any) -> list[dict[str, Any]]:
    for snapshot in (
        dig(document, "deployment"),
        dig(document, "checkpoint", "latest"),
        dig(document, "latest"),
        document,
    ):
        if type(snapshot) is not dict:
            continue
        resources = snapshot.get("resources")
        if type(dig(snapshot, "manifest", "time")) is str and resources is None:
            return []
        if type(resources) is list and (
            (snapshot is not document and "version" in document) or any(text(r, "urn") for r in resources[:1])
        ):
            if resources and all(_is_summary(resource, is_bare=snapshot is document) for resource in resources):
                raise InputError(f"it lists resources without their inputs and edges, as `--output json` does. {_HOW}")
            return resources
    # A stack that was never deployed has no snapshot.
    if text(document, "checkpoint", "stack") or (
        type(document) is dict and document.keys() == {"version", "deployment"} and not document["deployment"]
    ):
        return []
    raise InputError(f"it is JSON, but not a Pulumi export, checkpoint or preview. {_HOW}")


def _is_summary(resource: dict[str, Any], *, is_bare: bool) -> bool:
    """With no edges to read, every stack would pass."""
    return _STATE_KEYS.isdisjoint(resource) and (is_bare or "name" in resource)


def _is_preview(document: dict[str, Any]) -> bool:
    steps = document.get("steps")
    if steps:
        return type(steps) is list and bool(text(steps[0], "op") and text(steps[0], "urn"))
    return "changeSummary" in document or any(text(d, "severity") for d in items(document, "diagnostics"))


def _preview(document: dict[str, Any]) -> Graph:
    for diagnostic in items(document, "diagnostics"):
        # A policy pack fails a preview with these two words alone, once the graph is whole.
        if text(diagnostic, "severity") == "error" and not text(diagnostic, "message").strip().endswith(
            "preview failed"
        ):
            raise InputError("the preview failed, so its graph is incomplete. Fix what `pulumi preview` reports first.")
    states: dict[str, dict[str, Any]] = {}
    unchanged = 0
    for step in document.get("steps") or ():
        operation = step["op"]
        unchanged += operation == "same"
        if operation in _REMOVALS:
            # The old copy of a resource that was replaced earlier is deleted under the URN of the new one.
            if not dig(step, "oldState", "delete"):
                states.pop(step["urn"], None)
        elif operation not in _OLD_COPIES:
            states[step["urn"]] = step.get("newState") or step["oldState"]
    graph = _graph([*states.values(), *_default_providers(states, mapping(document, "config"))])
    counted = dig(document, "changeSummary", "same")
    if (type(counted) is int and counted > unchanged) or (counted is None and graph.absent):
        raise InputError("the preview leaves out its unchanged resources. Run it again with --show-sames.")
    return graph


def _default_providers(states: dict[str, dict[str, Any]], config: dict[str, Any]) -> list[dict[str, Any]]:
    """A preview lists no default provider, but it does list the stack config that sets them up."""
    providers = []
    for reference in {state.get("provider") or "" for state in states.values()} - {""}:
        urn = reference.rpartition("::")[0]
        _, _, token, name = urn.split("::", 3)
        if urn not in states and name.partition("_")[0] == "default":
            package = token.removeprefix(PROVIDER_PREFIX)
            inputs = {key.rpartition(":")[2]: value for key, value in config.items() if key.startswith(f"{package}:")}
            providers.append({"urn": urn, "type": token, "custom": True, "inputs": inputs})
    return list({provider["urn"]: provider for provider in providers}.values())
