"""Which pool can run an add-on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import pulumi

from firstup.addons import manifests
from firstup.addons.node_source import NodeSource
from firstup.addons.resolved import ResolvedAddon
from firstup.kube.taints import STARTUP_TAINT, Toleration, blocking, show
from firstup.kube.versions import version_numbers
from firstup.spec import Invalid
from firstup.spec.concealed import revealed

# The platform sets labels under these, so a pool's description cannot say whether it has them.
_PLATFORM_LABELS = ("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/", "k8s.scaleway.com/", "karpenter.sh/")


@dataclass(frozen=True)
class _Pod:
    namespace: str
    labels: Mapping[str, Any]
    tolerations: Sequence[Toleration]
    node_selector: Mapping[str, Any]


def choose(addon: ResolvedAddon, node_sources: Sequence[NodeSource]) -> NodeSource | None:
    """The one that the add-on waits for. None if that cannot be told, or need not be, and it waits for all."""
    pods = _pods(addon)
    if not pods:
        return None
    obstacles = {one.name: next(filter(None, (_obstacle(one, pod) for pod in pods)), None) for one in node_sources}
    if addon.entry.starts_nodes:
        obstacles |= {one.name: "starts its nodes on demand" for one in node_sources if one.is_on_demand}
    if fit := [one for one in node_sources if not obstacles[one.name]]:
        # A Fargate profile claims the pods that it matches, whatever else could run them.
        return min(
            fit, key=lambda one: (one.selectors is None, bool(one.addon), bool(one.taints), one.is_spot, one.name)
        )
    usable = [one for one in node_sources if not one.is_empty]
    if usable and isinstance(addon.args.values, pulumi.Output):
        return None
    if _may_tolerate_more(addon) and any(one.selectors is None for one in usable):
        return None
    why = "; ".join(f"`{name}` {obstacle}" for name, obstacle in obstacles.items()) or "the cluster has none"
    fix = "Add a pool with at least one node"
    if any("taint" in str(obstacle) for obstacle in obstacles.values()):
        fix += " and no taint" + ("" if addon.is_run_by_cloud else f", or `tolerations` under addons.{addon.name}")
    raise Invalid(f"no pool can run {addon.name}: {why}. {fix}.")


def require_operator_pool(addon: ResolvedAddon, node_sources: Sequence[NodeSource]) -> None:
    """Cilium's agent runs anywhere, but no node turns Ready until its operator runs too."""
    values, pools = addon.values(), [one for one in node_sources if one.runs_daemon_sets and not one.is_empty]
    # Before 1.18 the operator tolerated every taint.
    is_older = () < version_numbers(revealed(addon.args.version)) < (1, 18)
    if (
        not (addon.entry.operator_tolerations and pools and isinstance(values, dict))
        or is_older
        or addon.is_run_by_cloud
    ):
        return
    settings = {"tolerations": list(addon.entry.operator_tolerations), **_plain(values.get("operator"), dict)}
    obstacles = {one.name: _obstacle(one, _pod(addon.namespace, {}, settings)) for one in pools}
    if all(obstacles.values()) and isinstance(settings["tolerations"], list):
        why = "; ".join(f"`{name}` {obstacle}" for name, obstacle in obstacles.items())
        fix = f"Add a pool with no taint, or `tolerations` under addons.{addon.name}"
        raise Invalid(f"no pool can run the operator of {addon.name}: {why}. {fix}.")


def _may_tolerate_more(addon: ResolvedAddon) -> bool:
    """Whether its pods may have tolerations of their own, which cannot be seen from here."""
    is_stated = addon.args.tolerations or addon.args.node_selector or addon.stated("tolerations") is not None
    return not (addon.is_known or addon.objects or is_stated)


def _pods(addon: ResolvedAddon) -> list[_Pod]:
    if addon.form == "manifests":
        workloads = [item for item in manifests.workloads_in(addon.objects) if item["kind"] != "DaemonSet"]
        templates = [(item["metadata"]["namespace"], manifests.pod_template(item)) for item in workloads]
        return [_pod(space, found.get("metadata", {}).get("labels"), found.get("spec")) for space, found in templates]
    checks = addon.checks
    if checks and all(check.daemon_set for check in checks):
        return []
    values, key = addon.values(), addon.entry.pod_settings[0]
    if not isinstance(values, dict):
        values = {}
    settings = _plain(values.get(key), dict) if key else values
    labels = dict(addon.entry.pod_labels)
    if addon.form == "helm":
        name = revealed(addon.stated("nameOverride")) or addon.name
        labels |= {"app.kubernetes.io/name": name, "app.kubernetes.io/instance": addon.release_name}
    labels |= _plain(settings.get("podLabels"), dict)
    return [_pod(addon.namespace, labels, {"tolerations": list(addon.entry.tolerations), **settings})]


def _pod(namespace: str, labels: Any, settings: Any) -> _Pod:
    settings = _plain(revealed(settings), dict)
    tolerations = [one for one in _plain(settings.get("tolerations"), list) if isinstance(one, Mapping)]
    return _Pod(namespace, revealed(labels or {}), tolerations, _plain(settings.get("nodeSelector"), dict))


def _plain(value: Any, kind: type) -> Any:
    return value if isinstance(value, kind) else kind()


def _obstacle(node_source: NodeSource, pod: _Pod) -> str | None:
    if node_source.is_empty:
        return "has no nodes"
    if node_source.selectors is not None:
        is_selected = any(
            fnmatchcase(pod.namespace, namespace) and labels.items() <= pod.labels.items()
            for namespace, labels in node_source.selectors
        )
        return None if is_selected else f"does not select its pods in {pod.namespace}"
    lasting = [taint for taint in revealed(list(node_source.taints)) if not STARTUP_TAINT.search(str(taint["key"]))]
    if untolerated := blocking(lasting, pod.tolerations):
        return f"has the taint {show(untolerated[0])}"
    for key, value in pod.node_selector.items():
        has = None if node_source.labels is None else revealed(node_source.labels.get(key, ""))
        if isinstance(has, str) and isinstance(value, str) and has != value and not _is_platform_label(key):
            return f"lacks the label {key}={value}"
    return None


def _is_platform_label(key: str) -> bool:
    return any(prefix in key for prefix in _PLATFORM_LABELS)
