"""Small Kubernetes objects for the gates' tests, and an API that serves them."""

from urllib.parse import urlsplit


def conditions(**statuses):
    return [
        {"type": kind, **(value if isinstance(value, dict) else {"status": value})} for kind, value in statuses.items()
    ]


def node(name="a", ready="True", **spec):
    return {"metadata": {"name": name}, "spec": spec, "status": {"conditions": conditions(Ready=ready)}}


def workload(spec=None, generation=1, **status):
    template = {"spec": {"containers": [{"image": "app:2"}]}}
    return {
        "metadata": {"generation": generation},
        "spec": {"replicas": 2, "template": template, "selector": {"matchLabels": {"a": "b"}}, **(spec or {})},
        "status": {"observedGeneration": 1, **status},
    }


def rolled_out(**changes):
    return workload(**{"replicas": 2, "updatedReplicas": 2, "availableReplicas": 2, **changes})


def pod(name="p", waiting=None, image="app:2", **spec):
    containers = [{"image": image, "state": {"waiting": {"reason": waiting}}}] if waiting else []
    return {"metadata": {"name": name, "namespace": "n"}, "spec": spec, "status": {"containerStatuses": containers}}


class Workloads:
    """Every workload is unready until the test says otherwise."""

    def __init__(self):
        self.states, self.asked = {}, []

    def __call__(self, path, body):
        name = urlsplit(path).path.rpartition("/")[2]
        if name in ("pods", "nodes"):
            return 200, {"items": [], "metadata": {}}
        self.asked.append(name)
        return 200, self.states.get(name, rolled_out(availableReplicas=0))
