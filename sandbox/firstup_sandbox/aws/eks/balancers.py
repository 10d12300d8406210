"""The controllers that give Services and Ingresses a load balancer, and hold them with a finalizer until it is gone."""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from botocore.exceptions import ClientError

from firstup_sandbox.aws.eks import balancer_claims as claims
from firstup_sandbox.aws.eks import pod_rights, prerequisites
from firstup_sandbox.aws.eks.balancer_claims import Claim, Controller
from firstup_sandbox.aws.eks.model import Cluster
from firstup_sandbox.core import delays
from firstup_sandbox.kube.client import Object
from firstup_sandbox.kube.kubelets import Action
from firstup_sandbox.kube.status import APP_LABEL, has_labels, is_terminating, running_pods

_API_VERSIONS = {"Service": "v1", "Ingress": "networking.k8s.io/v1"}
_APP = "aws-load-balancer-controller"
_RETRY_SECONDS = 30


@dataclass(frozen=True)
class _Balancer:
    name: str
    address: str
    delete: Callable[[], object]


class Balancers:
    """Takes one step at a time for each object, so a controller that stops leaves its work half done."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._world = cluster.world
        self._mirror = cluster.kubelets.mirror
        self._made: dict[str, _Balancer] = {}
        self._due: dict[str, float] = {}
        self._stalled: set[str] = set()
        self._mirror.follow("Service", "/api/v1/services")
        self._mirror.follow("Ingress", "/apis/networking.k8s.io/v1/ingresses")
        self._mirror.follow("IngressClass", "/apis/networking.k8s.io/v1/ingressclasses")

    def reconcile(self) -> Iterator[Action]:
        now = self._world.clock.now()
        for kind, version in _API_VERSIONS.items():
            for found in self._mirror.all(kind):
                item, uid = {**found, "apiVersion": version, "kind": kind}, found["metadata"]["uid"]
                if (step := self._next_step(item)) is None or self._cluster.is_going:
                    continue
                if uid not in self._due:
                    self._due[uid] = now + self._world.draw(delays.BALANCER_STEP, self._subject(item))
                if now >= self._due[uid]:
                    yield partial(self._take, item, *step)

    def _next_step(self, item: Object) -> tuple[Controller, Action] | None:
        holder, made = claims.holder(item["kind"], item), self._made.get(item["metadata"]["uid"])
        if item["kind"] == "Service":
            claim = claims.service_claim(item, is_auto=self._cluster.is_auto)
        else:
            claim = claims.ingress_claim(item, self._mirror.all("IngressClass"))
        if claim is None or is_terminating(item):
            return (holder, partial(self._release, item, holder)) if holder else None
        if holder is None:
            finalizers = [*item["metadata"].get("finalizers", []), claims.FINALIZERS[claim.controller, item["kind"]]]
            return claim.controller, partial(self._set_finalizers, item, finalizers)
        if made is None:
            return holder, partial(self._create, item, claim)
        if not item.get("status", {}).get("loadBalancer", {}).get("ingress"):
            return holder, partial(self._set_address, item, [{"hostname": made.address}])
        return None

    def _take(self, item: Object, controller: Controller, step: Action) -> None:
        uid = item["metadata"]["uid"]
        self._due[uid] = self._world.clock.now() + _RETRY_SECONDS
        try:
            if self._can_act(controller, item):
                step()
                del self._due[uid]
        except ClientError as error:
            self._stall(item, str(error))

    def _can_act(self, controller: Controller, item: Object) -> bool:
        if controller != "chart":
            return controller == "cloud" or self._cluster.is_auto
        # Its pods outlast their Deployment only for as long as this machine takes to collect them.
        deployments = [each for each in self._mirror.all("Deployment") if has_labels(each, {APP_LABEL: _APP})]
        if not any(each["spec"]["replicas"] and not is_terminating(each) for each in deployments):
            return False
        problem = None
        for pod in running_pods(self._mirror.all("Pod"), _APP):
            if (problem := pod_rights.problem(self._cluster, pod, "elasticloadbalancing")) is None:
                return True
        if problem:
            self._stall(item, problem)
        return False

    def _stall(self, item: Object, problem: str) -> None:
        if (subject := self._subject(item)) not in self._stalled:
            self._stalled.add(subject)
            reason = f"the load balancer controller cannot use AWS: {problem}"
            self._world.journal.record(subject, "stalled", hazard="controller-without-aws", reason=reason)

    def _create(self, item: Object, claim: Claim) -> None:
        cluster, metadata = self._cluster, item["metadata"]
        digits = metadata["uid"].replace("-", "")
        words = [re.sub(r"[^a-z0-9]", "", metadata[key])[:8] for key in ("namespace", "name")]
        name = f"a{digits[:31]}" if claim.controller == "cloud" else "-".join(["k8s", *words, digits[:10]])
        tags = claims.tags(claim, cluster.name, item["kind"], item)
        common = {
            "Subnets": self._subnets(claim),
            "Scheme": "internal" if claim.is_internal else "internet-facing",
            "SecurityGroups": [cluster.description["resourcesVpcConfig"]["clusterSecurityGroupId"]],
            "Tags": [{"Key": key, "Value": value} for key, value in tags.items()],
        }
        api = cluster.client("elb" if claim.type == "classic" else "elbv2")
        if claim.type == "classic":
            listeners = [
                {
                    "Protocol": "TCP",
                    "LoadBalancerPort": port["port"],
                    "InstancePort": port.get("nodePort", port["port"]),
                }
                for port in item["spec"]["ports"]
            ]
            made = api.create_load_balancer(LoadBalancerName=name, Listeners=listeners, **common)
            key = {"LoadBalancerName": name}
        else:
            (made,) = api.create_load_balancer(Name=name, Type=claim.type, **common)["LoadBalancers"]
            key = {"LoadBalancerArn": made["LoadBalancerArn"]}
        self._made[metadata["uid"]] = _Balancer(name, made["DNSName"], partial(api.delete_load_balancer, **key))
        self._world.journal.record(self._subject(item), "created", name=name, type=claim.type)

    def _subnets(self, claim: Claim) -> list[str]:
        """One in each zone: those tagged for the purpose, or else the cluster's own."""
        ec2, network = self._cluster.client("ec2"), self._cluster.description["resourcesVpcConfig"]
        tag = f"kubernetes.io/role/{'internal-elb' if claim.is_internal else 'elb'}"
        filters = [{"Name": "vpc-id", "Values": [network["vpcId"]]}, {"Name": "tag-key", "Values": [tag]}]
        subnets = ec2.describe_subnets(Filters=filters)["Subnets"]
        subnets = subnets or prerequisites.require_subnets(ec2, network["subnetIds"])
        return list({subnet["AvailabilityZone"]: subnet["SubnetId"] for subnet in subnets}.values())

    def _release(self, item: Object, holder: Controller) -> None:
        if made := self._made.pop(item["metadata"]["uid"], None):
            with contextlib.suppress(ClientError):  # Someone has deleted it by hand.
                made.delete()
            self._world.journal.record(self._subject(item), "deleted", name=made.name)
        own = claims.FINALIZERS[holder, item["kind"]]
        self._set_finalizers(item, [name for name in item["metadata"]["finalizers"] if name != own])
        if not is_terminating(item):
            self._set_address(item, None)

    def _set_finalizers(self, item: Object, finalizers: list[str]) -> None:
        self._patch(
            item, "", {"metadata": {"resourceVersion": item["metadata"]["resourceVersion"], "finalizers": finalizers}}
        )

    def _set_address(self, item: Object, ingress: list[Object] | None) -> None:
        self._patch(item, "/status", {"status": {"loadBalancer": {"ingress": ingress}}})

    def _patch(self, item: Object, part: str, patch: Object) -> None:
        admin = self._cluster.control_plane.admin
        admin.patch(admin.path_of(item) + part, patch)

    def _subject(self, item: Object) -> str:
        metadata = item["metadata"]
        return f"eks/balancer/{self._cluster.name}/{item['kind']}/{metadata['namespace']}/{metadata['name']}"
