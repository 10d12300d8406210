"""What can run a cluster's pods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from firstup._support.merge import dig
from firstup.kube.taints import Taint


@dataclass(frozen=True)
class NodeSource:
    """A pool, or something else that runs pods, as far as it is known before anything exists."""

    name: str
    taints: Sequence[Taint] = ()
    labels: Mapping[str, Any] | None = field(default_factory=dict)
    """None if they are an Output."""
    is_empty: bool = False
    is_spot: bool = False
    runs_daemon_sets: bool = True
    selectors: Sequence[tuple[str, Mapping[str, str]]] | None = None
    """If given, it takes just the pods that match one: a namespace pattern and labels."""
    size: int | None = None
    """The nodes that it is sure to have, if that is known."""
    is_on_demand: bool = False
    """Karpenter or Auto Mode starts its nodes for pods that wait."""
    addon: str | None = None
    """The add-on that declares it, if that is not the cluster."""

    @classmethod
    def of_node_pool(cls, name: str, spec: Mapping[str, Any], addon: str) -> "NodeSource":
        """For the `spec` of a karpenter.sh NodePool."""
        taints = dig(spec, "template.spec.taints")
        return cls(f"{addon}/{name}", taints if isinstance(taints, list) else (), None, is_on_demand=True, addon=addon)
