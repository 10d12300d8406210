"""Writes kubeconfigs."""

from typing import Any


def one_context(name: str, cluster: dict[str, Any], user: dict[str, Any]) -> dict[str, Any]:
    """Its user and context are named as Kapsule names them."""
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": f"admin@{name}",
        "clusters": [{"name": name, "cluster": cluster}],
        "contexts": [{"name": f"admin@{name}", "context": {"cluster": name, "user": f"{name}-admin"}}],
        "users": [{"name": f"{name}-admin", "user": user}],
    }
