"""The gate on an API server: it is ready, and lets us do what comes next."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import pulumi
from pydantic import Field

from firstup._support.status import Ready, Status, Waiting
from firstup._support.text import some
from firstup.gates.access import Reachable, access_of
from firstup.gates.base import Condition
from firstup.gates.connection import KubernetesCheck
from firstup.gates.resource import Gate, GateArgs, Timeout
from firstup.kube.client import Json, KubeClient
from firstup.kube.faults import GRANT_ADVICE
from firstup.spec import Args, Input, parse
from firstup.spec.values import ObjectName, Word

if TYPE_CHECKING:
    from firstup.gates.dicts import PermissionArgsDict

DEPLOYER_PERMISSIONS = ("list nodes", "create namespaces", "create deployments.apps")


class PermissionArgs(Args):
    """Something that the caller must be allowed to do in Kubernetes.

    The short form is that of `kubectl auth can-i`: `get jobs.batch`.

    Example:
        ```python
        firstup.PermissionArgs(verb="create", resource="jobs", group="batch", namespace="shop")
        ```
    """

    verb: Word
    """The API verb, like `get` or `create`."""
    resource: Word
    """The resource's plural name, like `deployments`."""
    group: str = ""
    """The resource's API group, like `apps`. The default is the core group."""
    namespace: Input[ObjectName] | None = None
    """The namespace in which the permission is needed. By default it is needed in the whole cluster."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[PermissionArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        if not isinstance(shorthand, str):
            return shorthand
        verb, _, target = shorthand.partition(" ")
        resource, _, group = target.partition(".")
        return {"verb": verb, "resource": resource or None, "group": "*" if target == "*" else group}


class ApiGateArgs(GateArgs):
    permissions: list[PermissionArgs] = Field(default_factory=lambda: list(DEPLOYER_PERMISSIONS), validate_default=True)

    def as_condition(self) -> Condition:
        return {"permissions": [dict(permission) for permission in self.permissions]}


class ApiGate(Gate):
    """Waits until the API server is ready over verified TLS, accepts the credentials and grants `permissions`.

    Args:
        name: The resource's name.
        permissions: What the credentials must be allowed to do. The default is `list nodes`, `create namespaces` and
            `create deployments.apps`.
        cluster: A firstup cluster or control plane, or a `ClusterAccess`.
        kubeconfig: A kubeconfig or its path, in place of `cluster`.
        timeout: How long to wait, like `5m`. The default is 10 minutes.
        triggers: Values whose change makes the gate run again.
        opts: Pulumi's resource options. Put what grants the access in `depends_on`.

    Example:
        ```python
        firstup.ApiGate("api", cluster=cluster, permissions=["create jobs.batch"])
        ```
    """

    def __init__(
        self,
        name: str,
        *,
        cluster: Reachable | None = None,
        kubeconfig: pulumi.Input[str] | None = None,
        permissions: "Sequence[str | PermissionArgs | PermissionArgsDict]" = DEPLOYER_PERMISSIONS,
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        args = parse(ApiGateArgs, {"permissions": permissions}, where=name)
        super().__init__(
            name,
            kind=ApiCheck,
            condition=args.as_condition(),
            access=access_of(cluster, kubeconfig, name).data,
            timeout=timeout,
            triggers=triggers,
            opts=opts,
        )


class ApiCheck(KubernetesCheck):
    permissions: list[Json]

    def observe(self, client: KubeClient) -> Status:
        client.get("/readyz")
        client.get("/apis")  # unlike /readyz, closed to anonymous callers
        return api_status([wanted for wanted in self.permissions if not _is_allowed(client, wanted)])


def _is_allowed(client: KubeClient, permission: Json) -> bool:
    group = "authorization.k8s.io/v1"
    review = {"apiVersion": group, "kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": permission}}
    answer = client.send("POST", f"/apis/{group}/selfsubjectaccessreviews", review)
    return bool(answer.get("status", {}).get("allowed"))


def api_status(denied: Sequence[Mapping[str, str]]) -> Status:
    if not denied:
        return Ready("the API answers and access is granted")
    return Waiting(
        f"signed in, but not allowed to {some([_describe(permission) for permission in denied])}",
        "A new grant takes some seconds to work; one that still does not is missing or too narrow.",
        f"{GRANT_ADVICE} If it needs less, pass the gate other `permissions`.",
    )


def _describe(permission: Mapping[str, str]) -> str:
    group = f".{permission['group']}" if permission.get("group") else ""
    place = f" in {permission['namespace']}" if permission.get("namespace") else ""
    return f"{permission['verb']} {permission['resource']}{group}{place}"
