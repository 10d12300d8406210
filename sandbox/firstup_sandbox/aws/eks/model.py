"""What EKS knows. Each record keeps its description in the API's own shape."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from firstup_sandbox.aws.calls import AwsError, Json, Scope
from firstup_sandbox.aws.clients import client
from firstup_sandbox.core.delays import Delay
from firstup_sandbox.core.world import World
from firstup_sandbox.kube.control_plane import ControlPlane
from firstup_sandbox.kube.kubelets import Kubelets

REVIEW_PATH = "/_sandbox/eks/reviews/"
MINORS = range(28, 37)
T = TypeVar("T")


@dataclass(kw_only=True)
class Record:
    world: World
    subject: str
    description: Json

    @property
    def status(self) -> str:
        return str(self.description["status"])

    @property
    def is_going(self) -> bool:
        return self.status in ("DELETING", "DELETED")

    def become(self, status: str, **details: Any) -> None:
        if self.is_going and status != "DELETED":
            return  # A delete overtakes whatever was under way.
        self.world.journal.record(self.subject, status, **details)
        self.description["status"] = status

    def begin(self, status: str, delay: Delay, then: Callable[[], object]) -> None:
        """Enter a passing status, and go on after one of the cloud's delays."""
        seconds = self.world.draw(delay, self.subject)
        self.become(status, delay=seconds)
        self.world.later(seconds, lambda: None if self.is_going and status != "DELETING" else then())

    def report(self, code: str | None = None, message: str = "") -> None:
        self.description["health"] = {"issues": [{"code": code, "message": message, "resourceIds": []}] if code else []}

    def require_idle(self) -> None:
        if self.status in ("CREATING", "UPDATING", "DELETING"):
            message = f"{self.subject} is {self.status}, and cannot take this request now."
            raise AwsError(409, "ResourceInUseException", message)


@dataclass(kw_only=True)
class NodeGroup(Record):
    nodes: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class Addon(Record):
    manifests: list[Json] = field(default_factory=list)
    revision: int = 0


@dataclass
class Grant:
    """An access entry or a policy association. The API shows it at once; the cluster honours it later."""

    description: Json
    effective_at: float
    policies: dict[str, "Grant"] = field(default_factory=dict)


@dataclass(frozen=True)
class Host:
    """The instance behind a node. Its role is what a pod with no identity of its own falls back on."""

    subnet: Json
    role: str | None
    provider_id: str


@dataclass(kw_only=True)
class Cluster(Record):
    scope: Scope
    control_plane: ControlPlane
    kubelets: Kubelets = field(init=False)
    node_groups: dict[str, NodeGroup] = field(default_factory=dict)
    addons: dict[str, Addon] = field(default_factory=dict)
    fargate_profiles: dict[str, Record] = field(default_factory=dict)
    hosts: dict[str, Host] = field(default_factory=dict)
    auto_nodes: dict[str, str] = field(default_factory=dict)
    """The node of each Auto Mode pool."""
    karpenter_instances: dict[str, str] = field(default_factory=dict)
    """The network interface of each instance that only Karpenter would end, by the name of its NodeClaim."""
    entries: dict[str, Grant] = field(default_factory=dict)
    pod_identities: dict[str, Json] = field(default_factory=dict)
    identities_effective_at: dict[str, float] = field(default_factory=dict)
    updates: dict[str, Json] = field(default_factory=dict)
    addresses_used: int = 0

    @property
    def name(self) -> str:
        return str(self.description["name"])

    @property
    def is_auto(self) -> bool:
        return bool(self.description.get("computeConfig", {}).get("enabled"))

    def client(self, service: str) -> Any:
        return client(service, self.scope.region, self.scope.caller)

    def describe_child(self, arn_key: str, kind: str, name: str, parameters: Json) -> Json:
        """The fields that every child of a cluster has."""
        now = time.time()
        return {
            "clusterName": self.name,
            arn_key: self.scope.arn("eks", f"{kind}/{self.name}/{name}/{uuid.uuid4()}"),
            "createdAt": now,
            "modifiedAt": now,
            "tags": parameters.get("tags", {}),
        }

    def open_update(self, kind: str) -> Json:
        update = {"id": str(uuid.uuid4()), "status": "InProgress", "type": kind, "createdAt": time.time(), "errors": []}
        self.updates[str(update["id"])] = update
        return update


@dataclass(frozen=True)
class Call:
    world: World
    scope: Scope
    parameters: Json
    clusters: dict[str, Cluster]
    """Those of the caller's account and region."""

    def __getitem__(self, name: str) -> Any:
        return self.parameters[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self.parameters.get(name, default)

    def given(self, *names: str) -> Json:
        return {name: self.parameters[name] for name in names if name in self.parameters}

    @property
    def cluster(self) -> Cluster:
        return find(self.clusters, "cluster", self.get("clusterName") or self["name"])

    @property
    def running_cluster(self) -> Cluster:
        """The cluster, for a call that makes something in it."""
        name = self["clusterName"]
        subject, hazard = f"eks/cluster/{name}", "cluster-not-active"
        if name not in self.clusters:
            message = f"No cluster found for name: {name}."
            raise AwsError(404, "ResourceNotFoundException", message, hazard=hazard, subject=subject)
        if (status := self.cluster.status) not in ("ACTIVE", "UPDATING"):
            message = f"Cluster '{name}' is not in ACTIVE status: it is {status}."
            raise AwsError(400, "InvalidRequestException", message, hazard=hazard, subject=subject)
        return self.cluster


def find(records: dict[str, T], kind: str, name: str) -> T:
    if (record := records.get(name)) is None:
        raise AwsError(404, "ResourceNotFoundException", f"No {kind} found for name: {name}.")
    return record


def require_new(records: dict[str, Any], kind: str, name: str) -> None:
    if name in records:
        raise AwsError(409, "ResourceInUseException", f"The {kind} {name} already exists.")


def invalid(message: str) -> AwsError:
    return AwsError(400, "InvalidParameterException", message)


def minor(version: str) -> int:
    major, _, rest = version.partition(".")
    if major != "1" or not rest.isdigit() or int(rest) not in MINORS:
        raise invalid(f"unsupported Kubernetes version {version}")
    return int(rest)
