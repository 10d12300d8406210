"""The cloud controller: a load balancer for each Service of that type, which a finalizer holds until it is gone."""

import itertools
from collections.abc import Iterator
from functools import partial

from firstup_sandbox.core import delays
from firstup_sandbox.kube.client import Object
from firstup_sandbox.kube.kubelets import Action
from firstup_sandbox.kube.status import is_terminating
from firstup_sandbox.scaleway.kapsule.model import Cluster
from firstup_sandbox.scaleway.model import ApiObject, Call, Routes

_FINALIZER = "service.kubernetes.io/load-balancer-cleanup"
_numbers = itertools.count(1)


def start_controller(call: Call, cluster: Cluster) -> None:
    cluster.kubelets.mirror.follow("Service", "/api/v1/services")
    cluster.kubelets.controllers.append(_Controller(call, cluster).reconcile)


def abandon(call: Call, cluster: Cluster, *, are_deleted: bool) -> None:
    """The cluster is gone, and so is its controller."""
    for balancer in call.all("lb", cluster_id=cluster.id):
        if are_deleted:
            del call.api_objects[balancer.id]
        else:
            reason = "its cluster was deleted before its Service, so it stays and is billed"
            call.world.journal.record(balancer.subject, "orphaned", hazard="balancer-left-behind", reason=reason)


class _Controller:
    def __init__(self, call: Call, cluster: Cluster) -> None:
        self._call, self._cluster = call, cluster
        self._due: dict[tuple[str, bool], float] = {}

    def reconcile(self) -> Iterator[Action]:
        world = self._call.world
        for service in self._cluster.kubelets.mirror.all("Service"):
            metadata = service["metadata"]
            is_wanted = service["spec"].get("type") == "LoadBalancer" and not is_terminating(service)
            has_address = bool(service.get("status", {}).get("loadBalancer", {}).get("ingress"))
            if has_address if is_wanted else _FINALIZER not in metadata.get("finalizers", []):
                continue
            if (step := (metadata["uid"], is_wanted)) not in self._due:
                self._due[step] = world.clock.now() + world.draw(delays.BALANCER_STEP, self._subject(service))
            if world.clock.now() >= self._due[step]:
                yield partial(self._create if is_wanted else self._release, service)

    def _create(self, service: Object) -> None:
        call, cluster, metadata = self._call, self._cluster, service["metadata"]
        self._patch(service, "", {"metadata": {"finalizers": list({*metadata.get("finalizers", []), _FINALIZER})}})
        if not (made := call.all("lb", name=self._name(service))):
            data = {
                **{key: cluster.data[key] for key in ("project_id", "region")},
                "name": self._name(service),
                "zone": f"{cluster.data['region']}-1",
                "cluster_id": cluster.id,
                "tags": ["kapsule", f"cluster={cluster.id}"],
                "ip": [{"ip_address": f"192.0.2.{next(_numbers) % 256}"}],
            }
            made = [call.store(call.make(ApiObject, "lb", self._subject(service), data))]
            made[0].become("ready")
        ingress = [{"ip": made[0].data["ip"][0]["ip_address"]}]
        self._patch(service, "/status", {"status": {"loadBalancer": {"ingress": ingress}}})

    def _release(self, service: Object) -> None:
        for balancer in self._call.all("lb", name=self._name(service)):
            balancer.become("deleted")
            del self._call.api_objects[balancer.id]
        self._patch(service, "/status", {"status": {"loadBalancer": {"ingress": None}}})
        kept = [name for name in service["metadata"]["finalizers"] if name != _FINALIZER]
        self._patch(service, "", {"metadata": {"finalizers": kept}})

    def _patch(self, service: Object, part: str, patch: Object) -> None:
        path = "/api/v1/namespaces/{namespace}/services/{name}".format(**service["metadata"])
        self._cluster.control_plane.admin.patch(path + part, patch)

    def _name(self, service: Object) -> str:
        return f"{self._cluster.id}_{service['metadata']['uid']}"

    def _subject(self, service: Object) -> str:
        return "kapsule/balancer/{}/{namespace}/{name}".format(self._cluster.name, **service["metadata"])


ROUTES: Routes = {"GET /lb/v1/zones/{zone}/lbs": lambda call: call.listing("lb", "lbs", "project_id")}
