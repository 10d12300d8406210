"""Disruption budgets for the Deployments of `tests.stacks.pieces`."""


def budget(app, **limit):
    spec = {"selector": {"matchLabels": {"app": app}}, **limit}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": app}, "spec": spec}
