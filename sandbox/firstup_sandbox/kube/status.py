"""Pure questions about Kubernetes objects."""

from firstup_sandbox.kube.client import Object

APP_LABEL = "app.kubernetes.io/name"
REQUIRED_AFFINITY = "requiredDuringSchedulingIgnoredDuringExecution"


def condition(item: Object, kind: str) -> str | None:
    conditions = item.get("status", {}).get("conditions") or []
    return next((str(each["status"]) for each in conditions if each["type"] == kind), None)


def is_ready(item: Object) -> bool:
    return condition(item, "Ready") == "True"


def is_terminating(item: Object) -> bool:
    return "deletionTimestamp" in item["metadata"]


def is_observed(workload: Object) -> bool:
    return bool(workload.get("status", {}).get("observedGeneration", 0) >= workload["metadata"].get("generation", 0))


def has_labels(item: Object, wanted: dict[str, str]) -> bool:
    return bool(wanted.items() <= item["metadata"].get("labels", {}).items())


def daemon_sets_of(pod: Object) -> list[str]:
    return [owner["name"] for owner in pod["metadata"].get("ownerReferences", []) if owner["kind"] == "DaemonSet"]


def running_pods(pods: list[Object], app: str) -> list[Object]:
    """Those of an application, by the label that charts give them."""
    labelled = (pod for pod in pods if has_labels(pod, {APP_LABEL: app}))
    return [pod for pod in labelled if is_ready(pod) and not is_terminating(pod)]


def fits(pod_spec: Object, node: Object) -> bool:
    """Whether taints, selector and node affinity let a pod onto a node. The rest is left to the scheduler."""
    barriers = [taint for taint in node["spec"].get("taints", []) if taint["effect"] != "PreferNoSchedule"]
    tolerations = pod_spec.get("tolerations") or []
    required = ((pod_spec.get("affinity") or {}).get("nodeAffinity") or {}).get(REQUIRED_AFFINITY) or {}
    return (
        has_labels(node, pod_spec.get("nodeSelector") or {})
        and all(any(_tolerates(toleration, taint) for toleration in tolerations) for taint in barriers)
        and any(_matches(term, node) for term in required.get("nodeSelectorTerms") or [{}])
    )


def pending_rollout(kind: str, workload: Object) -> str | None:
    """What a Deployment, StatefulSet or DaemonSet still lacks. A DaemonSet with no nodes lacks nothing."""
    status = workload.get("status", {})
    if not is_observed(workload):
        return "its controller has not seen the latest change"
    if kind == "DaemonSet":
        wanted = status.get("desiredNumberScheduled", 0)
        updated, ready, total = status.get("updatedNumberScheduled", 0), status.get("numberReady", 0), wanted
    else:
        wanted = workload["spec"].get("replicas", 1)
        updated, ready, total = (status.get(key, 0) for key in ("updatedReplicas", "readyReplicas", "replicas"))
    if min(updated, ready) < wanted or total > wanted:
        return f"{min(updated, ready)} of {wanted} replicas are up to date and ready"
    return None


def _matches(term: Object, node: Object) -> bool:
    facts = {**node["metadata"].get("labels", {}), "metadata.name": node["metadata"].get("name")}

    def holds(rule: Object) -> bool:
        exists, is_listed = rule["key"] in facts, facts.get(rule["key"]) in rule.get("values", [])
        verdicts = {"In": is_listed, "NotIn": not is_listed, "Exists": exists, "DoesNotExist": not exists}
        return verdicts.get(rule["operator"], exists)

    return all(map(holds, [*term.get("matchExpressions", []), *term.get("matchFields", [])]))


def _tolerates(toleration: Object, taint: Object) -> bool:
    if toleration.get("effect") not in (None, "", taint["effect"]):
        return False
    if toleration.get("operator") == "Exists":
        return toleration.get("key") in (None, "", taint["key"])
    return bool(toleration.get("key") == taint["key"] and toleration.get("value", "") == taint.get("value", ""))
