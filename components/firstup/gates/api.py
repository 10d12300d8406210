"""The gate on an API server: it is ready, and lets us do what comes next."""

from collections.abc import Mapping, Sequence
from typing import Any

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

DEPLOYER_PERMISSIONS = ("list nodes", "create namespaces", "create deployments.apps")


class PermissionArgs(Args):
    """Something that the caller must be allowed to do. Short form, as for `kubectl auth can-i`: `get jobs.batch`."""

    verb: Word
    resource: Word
    group: str = ""
    namespace: Input[ObjectName] | None = None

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
    """Waits until the API server is ready over verified TLS, accepts our credentials and grants `permissions`."""

    def __init__(
        self,
        name: str,
        *,
        cluster: Reachable | None = None,
        kubeconfig: pulumi.Input[str] | None = None,
        permissions: Sequence[str | PermissionArgs | Mapping[str, Any]] = DEPLOYER_PERMISSIONS,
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
