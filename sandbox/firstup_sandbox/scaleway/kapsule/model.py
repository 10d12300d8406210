"""A Kapsule cluster and its pools, as the simulation holds them."""

import secrets
import threading
from dataclasses import dataclass, field

from firstup_sandbox.kube.control_plane import ControlPlane
from firstup_sandbox.kube.kubelets import Kubelets
from firstup_sandbox.scaleway.model import ApiObject, Json

BASE = "/k8s/v1/regions/{region}"
REVIEW_PATH = "/_kapsule/reviews/"


@dataclass(kw_only=True, eq=False)
class Cluster(ApiObject):
    token: str = field(default_factory=lambda: secrets.token_urlsafe(42), repr=False)
    acl: list[Json] = field(default_factory=list)
    control_plane: ControlPlane = field(init=False)
    kubelets: Kubelets = field(init=False)
    booted: threading.Event = field(default_factory=threading.Event)
    """The real programs run, which has no part in the cloud's time."""
    awake: threading.Event | None = None
    """From the first pool's creation until the last one's deletion; set once nodes can boot."""
    named: threading.Event = field(default_factory=threading.Event)

    @property
    def name(self) -> str:
        return str(self.data["name"])

    def review(self, review: Json) -> Json:
        """Answer the API server's webhooks. The one user is the kubeconfig's, whom RBAC lets do anything."""
        status: Json = {"allowed": False}
        if review["kind"] == "TokenReview":
            is_admin = secrets.compare_digest(review["spec"].get("token", "").encode(), self.token.encode())
            user = {"username": "kubernetes-admin", "groups": ["system:masters"]}
            status = {"authenticated": True, "user": user} if is_admin else {"authenticated": False}
        return {"apiVersion": review["apiVersion"], "kind": review["kind"], "status": status}


@dataclass(kw_only=True, eq=False)
class Node(ApiObject):
    address: ApiObject


@dataclass(kw_only=True, eq=False)
class Pool(ApiObject):
    cluster: Cluster
    nodes: list[Node] = field(default_factory=list)
    """Those that have joined, whether or not the API lists them yet."""
    is_watched: bool = False
    """Someone has looked at it, or at its nodes, since it last turned ready."""
    changing: threading.Lock = field(default_factory=threading.Lock)
