"""The compute of a cluster, and what each pool can run."""

import re
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from firstup_policies.graph import Resource
from firstup_policies.graph.values import HIDDEN, dig, is_true, items, mapping, partly_hidden, strings, text
from firstup_policies.stack import clouds, types
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.machines import MACHINES, Machines
from firstup_policies.stack.pods import Pods

POOLS = (types.NODE_GROUP, types.FARGATE_PROFILE, *MACHINES, types.KAPSULE_POOL, *clouds.BY_POOL)
NODE_GROUP_LABEL = "eks.amazonaws.com/nodegroup"
_KUBELET_TAINTS = re.compile(r"""--register-with-taints[= ]["']?([^\s"']+)""")
_TAINT = re.compile(r"([^=:]+)(?:=([^:]*))?:(\w+)")
# An agent on the node lifts these once it runs.
_STARTUP_TAINT = re.compile(r"not-ready$|/uninitialized$|^(startup|ignore)-taint\.")


class Taint(NamedTuple):
    key: str
    value: str
    effect: str


class Pool(NamedTuple):
    resource: Resource
    """What to wait for. For a pool that is created with its cluster, that is the cluster."""
    has_nodes: bool
    """It has some, or its cloud adds them for pods that wait."""
    taints: list[Taint]
    labels: dict[str, Any]

    def can_run(self, pods: Pods) -> bool:
        if self.resource.type == types.FARGATE_PROFILE:
            selectors = self.resource.get("selectors")
            return selectors is HIDDEN or any(_selects(selector, pods) for selector in items(selectors))
        tolerations = pods.tolerations
        return self.has_nodes and (
            tolerations is None
            or all(any(_tolerates(t, taint) for t in tolerations) for taint in self.taints if _repels(taint))
        )


def pools_of(cluster: Cluster, machines: Machines) -> list[Pool]:
    """Empty if the stack has no pool of its own: Karpenter's pools need a node to run Karpenter first."""
    if not (declared := cluster.of_type(*POOLS)):
        return []
    pools = [_pool(resource, machines) for resource in declared + cluster.of_type(*types.KARPENTER_POOLS)]
    return pools + (_created_with(cluster.resource) if cluster.resource else [])


def _pool(resource: Resource, machines: Machines) -> Pool:
    if cloud := clouds.BY_POOL.get(resource.type):
        return _from_row(resource, resource.inputs, cloud.keys)
    # Scaleway runs the autoscaler itself, so a pending pod is enough to grow an empty pool.
    has_nodes = not is_empty(resource) or is_true(resource.get("autoscaling"))
    return Pool(resource, has_nodes, _taints(resource, machines), labels_of(resource))


def _created_with(cluster: Resource) -> list[Pool]:
    cloud = clouds.BY_CLUSTER.get(cluster.type)
    if cloud is None or is_true(cluster.get(cloud.drops_own_pools)):
        return []
    given: Any = next(filter(None, (cluster.get(path) if path else cluster.inputs for path in cloud.own_pools)), [])
    return [_from_row(cluster, one, cloud.keys) for one in (items(given) if type(given) is list else [given])]


def _from_row(resource: Resource, settings: Any, keys: clouds.PoolKeys) -> Pool:
    def at(path: str) -> Any:
        return dig(settings, *path.split("."))

    size = next((size for size in map(at, keys.sizes) if size is not None), None)
    taints = _stated(items(at(keys.taints)))
    if is_true(at("onlyCriticalAddonsEnabled")):
        taints.append(Taint("CriticalAddonsOnly", "true", "NoSchedule"))
    labels = {"*": HIDDEN} if at(keys.labels) is HIDDEN else mapping(at(keys.labels))
    return Pool(resource, size != 0 or bool(at(keys.autoscaling)), taints, labels)


def selected(pools: list[Pool], selector: dict[str, Any]) -> list[Pool]:
    """The pools that a node selector leaves. A label that no pool declares may come from the kubelet."""
    for key, value in selector.items():
        if type(value) is str and any(pool.labels.get(key) == value for pool in pools):
            pools = [pool for pool in pools if pool.labels.get(key, pool.labels.get("*")) in (value, HIDDEN)]
    return pools


def is_empty(pool: Resource) -> bool:
    if pool.type == types.NODE_GROUP:
        size = pool.get("scalingConfig", "desiredSize")
    elif pool.type == types.AUTOSCALING_GROUP:
        size = pool.get("desiredCapacity")
        size = pool.get("minSize") if size is None else size
    else:
        size = pool.get("minSize") or pool.get("size") if is_true(pool.get("autoscaling")) else pool.get("size")
    return bool(size == 0)


def labels_of(pool: Resource) -> dict[str, Any]:
    """The labels of a pool's nodes. The key "*" says that there may be others."""
    if pool.type == types.NODE_GROUP and pool.get("labels") is not HIDDEN:
        labels = mapping(pool.inputs, "labels") | {NODE_GROUP_LABEL: pool.text("nodeGroupName") or HIDDEN}
        return labels | {"*": HIDDEN} if pool.get("launchTemplate") else labels
    return {} if pool.type == types.FARGATE_PROFILE else {"*": HIDDEN}


def _taints(pool: Resource, machines: Machines) -> list[Taint]:
    stated = items(pool.inputs, "taints") + items(pool.inputs, "spec", "template", "spec", "taints")
    if pool.type == types.KAPSULE_POOL:
        tags = [tag.removeprefix("taint=") for tag in strings(pool.get("tags")) if tag.startswith("taint=")]
        specs = [t.removeprefix("noprefix=") if t.startswith("noprefix=") else f"k8s.scaleway.com/{t}" for t in tags]
    else:
        specs = [spec for flag in _KUBELET_TAINTS.findall(machines.user_data(pool)) for spec in flag.split(",")]
    return _stated(stated + specs)


def _stated(taints: list[Any]) -> list[Taint]:
    """Each is an object, or text such as `key=value:NoSchedule`."""
    objects = [t for t in taints if type(t) is dict and not partly_hidden(t)]
    matches = filter(None, (_TAINT.fullmatch(t) for t in taints if type(t) is str))
    from_text = [Taint(*match.groups("")) for match in matches]
    return [Taint(text(t, "key"), text(t, "value"), text(t, "effect")) for t in objects] + from_text


def _effect(spelling: str) -> str:
    """EKS writes NO_SCHEDULE for NoSchedule."""
    return spelling.replace("_", "").lower()


def _repels(taint: Taint) -> bool:
    return _effect(taint.effect) in ("noschedule", "noexecute") and not _STARTUP_TAINT.search(taint.key)


def _tolerates(toleration: Any, taint: Taint) -> bool:
    if _effect(text(toleration, "effect")) not in ("", _effect(taint.effect)):
        return False
    if text(toleration, "operator") == "Exists":
        return text(toleration, "key") in ("", taint.key)
    value = dig(toleration, "value")
    spelled = str(value).lower() if type(value) is bool else text(value)
    return (text(toleration, "key"), spelled) == (taint.key, taint.value)


def _selects(selector: Any, pods: Pods) -> bool:
    if partly_hidden(selector):
        return True
    if pods.namespace is not None and not fnmatchcase(pods.namespace, text(selector, "namespace")):
        return False
    labels = pods.labels
    return labels is None or all(
        key in labels and (labels[key] is HIDDEN or fnmatchcase(str(labels[key]), str(pattern)))
        for key, pattern in mapping(selector, "labels").items()
    )
