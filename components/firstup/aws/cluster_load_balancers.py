"""Lists the load balancers that a cluster's controllers made."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from firstup._support.status import Status, Waiting
from firstup.aws.session import Aws, calling, error_code
from firstup.clusters.teardown.status import balancers_status
from firstup.gates.loop import Poll

_TAGS_PER_CALL = 20


class _Api(NamedTuple):
    """How one of the two generations of the API spells the same things."""

    service: str
    listing: str
    vpc: str
    key: str


_APIS = (
    _Api("elbv2", "LoadBalancers[]", "VpcId", "Arn"),
    _Api("elb", "LoadBalancerDescriptions[]", "VPCId", "Name"),
)


def check_gone(eks: Mapping[str, Any]) -> Poll:
    aws = Aws(eks["owner"])
    is_ours: dict[str, bool] = {}
    left: dict[_Api, list[str]] = {}

    def scan(api: _Api) -> list[str]:
        client = aws.client(api.service)
        listed = client.get_paginator("describe_load_balancers").paginate().search(api.listing)
        names = {
            one[f"LoadBalancer{api.key}"]: one["LoadBalancerName"] for one in listed if one.get(api.vpc) == eks["vpc"]
        }
        for batch in _batches([key for key in names if key not in is_ours]):
            is_ours.update((key, _is_made_by(eks["cluster"], tags)) for key, tags in _tags(client, api, batch))
        return [name for key, name in names.items() if is_ours.get(key)]

    def observe() -> Status:
        # While one API still has a balancer, a look costs one call.
        busy = next((api for api, names in left.items() if names), None)
        try:
            if busy:
                left[busy] = scan(busy)
            if not (busy and left[busy]):
                left.update({api: scan(api) for api in _APIS if api != busy})
        except Exception as error:
            if error_code(error) != "LoadBalancerNotFound":
                raise
            return Waiting("a load balancer is being deleted")
        return balancers_status([name for names in left.values() for name in names])

    return calling(aws, observe)


def _is_made_by(cluster: str, tags: Mapping[str, str]) -> bool:
    by_cloud_controller = f"kubernetes.io/cluster/{cluster}" in tags and "kubernetes.io/service-name" in tags
    return by_cloud_controller or cluster in (tags.get("elbv2.k8s.aws/cluster"), tags.get("eks:eks-cluster-name"))


def _batches(items: Sequence[str]) -> list[Sequence[str]]:
    return [items[start : start + _TAGS_PER_CALL] for start in range(0, len(items), _TAGS_PER_CALL)]


def _tags(client: Any, api: _Api, keys: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    argument, field = ("ResourceArns", "ResourceArn") if api.key == "Arn" else ("LoadBalancerNames", "LoadBalancerName")
    for described in client.describe_tags(**{argument: keys})["TagDescriptions"]:
        yield described[field], {tag["Key"]: tag.get("Value", "") for tag in described.get("Tags", [])}
