"""How gates reach a cluster."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import pulumi

from firstup._pulumi.edges import after
from firstup.errors import ConfigError


@dataclass(frozen=True)
class ClusterAccess:
    """An API server's address and the credentials for it, which a gate takes as `cluster=`.

    Every firstup cluster has one as `access`. For any other cluster, use `from_kubeconfig` or `eks_access`.

    Args:
        data: The address and the credentials, as secret plain data that carries the cluster's dependencies.

    Example:
        ```python
        access = firstup.ClusterAccess.from_kubeconfig(pulumi.Config().require_secret("kubeconfig"), context="prod")
        firstup.NodesGate("nodes", cluster=access, count=3)
        ```
    """

    data: pulumi.Output[dict[str, Any]]

    @classmethod
    def from_kubeconfig(
        cls, kubeconfig: pulumi.Input[str], context: pulumi.Input[str] | None = None
    ) -> "ClusterAccess":
        """Read a kubeconfig, given as its contents or its path. The default context is its current one."""
        fields = {"kubeconfig": kubeconfig} | ({} if context is None else {"context": context})
        return cls(pulumi.Output.secret(fields))

    @property
    def access(self) -> "ClusterAccess":
        return self

    def after(self, resources: Iterable[pulumi.Resource]) -> "ClusterAccess":
        """Return a copy that makes a gate wait for `resources` too."""
        return ClusterAccess(after(self.data, resources))

    def carrying(self, **secrets: Any) -> pulumi.Output[dict[str, Any]]:
        """Internal: the data with more keys beside it, for a gate that has further secrets to store."""
        return pulumi.Output.all(self.data, secrets).apply(lambda parts: {**parts[0], **parts[1]})


class Reachable(Protocol):
    """A firstup cluster or control plane, or a `ClusterAccess`."""

    @property
    def access(self) -> ClusterAccess: ...


def access_of(cluster: Reachable | None, kubeconfig: pulumi.Input[str] | None, where: str) -> ClusterAccess:
    if kubeconfig is not None and cluster is None:
        return ClusterAccess.from_kubeconfig(kubeconfig)
    if kubeconfig is None and isinstance(access := getattr(cluster, "access", None), ClusterAccess):
        return access
    raise ConfigError.at(
        where,
        "needs one of `kubeconfig=` and `cluster=`. The latter takes a firstup cluster or control plane; "
        "wrap your own aws.eks.Cluster in `firstup.eks_access(...)`.",
    )
