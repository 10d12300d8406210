"""VPCs, private networks and the addresses in them."""

import ipaddress
import itertools
import uuid

from firstup_sandbox.core.delays import Delay
from firstup_sandbox.scaleway.model import ApiObject, Call, Json, invalid, plain_routes, under

_RESERVED = ("0.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4", "255.255.255.255/32")
_BALANCER_DETACH = Delay(40, 60, 120)  # Not measured: only known to outlast the provider's retries at times.
_numbers = itertools.count()


def create_vpc(call: Call) -> Json:
    data = {"name": "vpc", **call.pick("name"), "is_default": False, "routing_enabled": True}
    data |= {"private_network_count": 0, "custom_routes_propagation_enabled": True}
    data |= {"transitivity_enabled": False, "s3_integration_enabled": False}
    return call.store(call.make(ApiObject, "vpc", f"scaleway/vpc/{data['name']}", data)).data


def delete_vpc(call: Call) -> None:
    _delete_unless_used(call, vpc := call.find("vpc"), call.all("private_network", vpc_id=vpc.id))


def create_network(call: Call) -> Json:
    name = call.given.get("name") or "network"
    vpc_id = call.find("vpc", call["vpc_id"]).id if call.given.get("vpc_id") else str(uuid.UUID(int=0))
    try:
        ranges = [_allowed(cidr) for cidr in call.given.get("subnets") or []]
    except ValueError as error:
        raise invalid(str(error)) from None
    ranges = ranges or [f"172.18.{next(_numbers) * 4 % 256}.0/22"]
    subnets = [{"id": str(uuid.uuid4()), "subnet": cidr, "vpc_id": vpc_id} for cidr in ranges]
    data = {"name": name, "vpc_id": vpc_id, "subnets": subnets, "dhcp_enabled": True}
    data |= {"default_route_propagation_enabled": False, "has_s3_integration": False}
    network = call.store(call.make(ApiObject, "private_network", f"scaleway/network/{name}", data))
    call.world.journal.record(network.subject, "created")
    return network.data


def _allowed(cidr: str) -> str:
    block = ipaddress.ip_network(cidr)
    if isinstance(block, ipaddress.IPv4Network):
        if not 20 <= block.prefixlen <= 29:
            raise ValueError('subnets is invalid, prefix: {"max": 20, "min": 29}')
        if any(block.overlaps(ipaddress.IPv4Network(reserved)) for reserved in _RESERVED):
            raise ValueError(f"subnets is invalid, {block} is reserved")
    return str(block)


def collect(call: Call, network_id: str, balancers: list[str]) -> None:
    """Kapsule deletes a deleted cluster's network if it is empty, which it is only once the balancers have left."""
    network: ApiObject = call.api_objects[network_id]
    held = [call.store(reserve_address(call, network, name, "lb_server")) for name in balancers]

    def finish() -> None:
        for address in held:
            del call.api_objects[address.id]
        if not users_of(call, network_id):
            call.api_objects.pop(network_id, None)

    if held:
        call.world.later(call.world.draw(_BALANCER_DETACH, network.subject), finish)
    else:
        finish()


def delete_network(call: Call) -> None:
    network = call.find("private_network")
    _delete_unless_used(call, network, users_of(call, network.id))


def users_of(call: Call, network_id: str) -> list[ApiObject]:
    kinds = ("cluster", "gateway_network", "ipam_ip")
    return [user for kind in kinds for user in call.all(kind, private_network_id=network_id)]


def reserve_address(call: Call, network: ApiObject, holder: str, kind: str = "instance_private_nic") -> ApiObject:
    """The first free one. IPAM does not list it until it is kept."""
    block = ipaddress.ip_network(network.data["subnets"][0]["subnet"])
    network.data["addresses_used"] = used = network.data.get("addresses_used", 1) + 1
    data = {
        "address": f"{block.network_address + used}/{block.prefixlen}",
        "is_ipv6": False,
        "source": {"subnet_id": network.data["subnets"][0]["id"]},
        "resource": {"type": kind, "id": str(uuid.uuid4()), "name": holder},
        "project_id": network.data["project_id"],
        "private_network_id": network.id,
    }
    return call.make(ApiObject, "ipam_ip", f"scaleway/address/{holder}", data)


def list_addresses(call: Call) -> Json:
    booked = [each.data for each in call.all("ipam_ip", **call.place, **call.pick("project_id", "private_network_id"))]
    return call.page("ips", [ip for ip in booked if call.given.get("resource_name") in (None, ip["resource"]["name"])])


def _delete_unless_used(call: Call, api_object: ApiObject, users: list[ApiObject]) -> None:
    if users:
        raise api_object.refuse("delete-refused", f"{users[0].subject} still uses it")
    del call.api_objects[api_object.id]
    call.world.journal.record(api_object.subject, "deleted")


ROUTES = {
    "GET /ipam/v1/regions/{region}/ips": list_addresses,
    **under(
        "/vpc/v2/regions/{region}",
        {
            **plain_routes("/vpcs", "vpc", "name"),
            "POST /vpcs": create_vpc,
            "DELETE /vpcs/{id}": delete_vpc,
            **plain_routes("/private-networks", "private_network", "name"),
            "POST /private-networks": create_network,
            "DELETE /private-networks/{id}": delete_network,
        },
    ),
}
