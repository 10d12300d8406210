"""Which resources wait for pods, and where those pods may run."""

from typing import Any, NamedTuple

from firstup_policies.graph import Resource
from firstup_policies.graph.values import HIDDEN, dig, is_true, items, mapping, partly_hidden, walk
from firstup_policies.stack import catalog, objects, software, types

WORKLOADS = (types.DEPLOYMENT, types.STATEFUL_SET, types.JOB, types.POD, types.REPLICATION_CONTROLLER)


class Pods(NamedTuple):
    """What decides where pods run. None stands for "cannot be read", which rules take as "anywhere"."""

    namespace: str | None
    labels: dict[str, Any] | None
    tolerations: list[Any] | None
    node_selector: dict[str, Any]


def waits_for_pods(resource: Resource) -> bool:
    """Whether the create of an add-on, release or workload evidently cannot end before a pod runs."""
    if resource.type not in software.INSTALLERS:
        skipped = objects.annotation(resource, "pulumi.com/skipAwait")
        idle = resource.get("spec", "replicas") == 0 or is_true(resource.get("spec", "suspend"))
        return not (idle or is_true(skipped) or skipped in ("ready", HIDDEN))
    # Helm's `atomic` implies waiting.
    if resource.get("skipAwait") and not resource.get("atomic"):
        return False
    if 0 in (dig(software.settings(resource), name) for name in ("replicaCount", "replicas")):
        return False
    return catalog.lookup(software.name_of(resource)).waits_for_pods


def pods_of(resource: Resource) -> Pods:
    namespace = objects.namespace_of(resource)
    namespace = namespace if type(namespace) is str else None
    if resource.type in software.INSTALLERS:
        return Pods(
            namespace, None, _installer_tolerations(resource), mapping(software.settings(resource), "nodeSelector")
        )
    template = objects.pod_template(resource)
    labels, tolerations = dig(template, "metadata", "labels"), dig(template, "spec", "tolerations")
    return Pods(
        namespace,
        None if labels is HIDDEN else mapping(labels),
        None if tolerations and partly_hidden(tolerations) else items(tolerations),
        mapping(template, "spec", "nodeSelector"),
    )


def _installer_tolerations(installer: Resource) -> list[Any] | None:
    """Charts keep tolerations under keys of their own, so any that stand in the values count."""
    values = software.settings(installer)
    stated = [value for key, value in walk(values) if key.lower().endswith("tolerations") and type(value) is not list]
    if values is HIDDEN or installer.get("valueYamlFiles") or partly_hidden(stated):
        return None
    keys = catalog.lookup(software.name_of(installer)).tolerates
    if installer.type == types.ADDON:
        keys += (*catalog.CRITICAL, "node-role.kubernetes.io/control-plane")
    return stated + [{"key": key.strip("*"), "operator": "Exists"} for key in keys]
