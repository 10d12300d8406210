"""Public gateways, their addresses, and their attachments to private networks."""

import itertools

from firstup_sandbox.core import delays
from firstup_sandbox.scaleway.model import ApiObject, Call, Json, ScalewayError, invalid, plain_routes, under

_TYPES = ("VPC-GW-S", "VPC-GW-M", "VPC-GW-L", "VPC-GW-XL")
_numbers = itertools.count(1)


def create_address(call: Call) -> Json:
    address = f"198.51.100.{next(_numbers) % 256}"
    return call.store(call.make(ApiObject, "ip", f"scaleway/ip/{address}", {"address": address})).data


def delete_address(call: Call) -> None:
    address = call.find("ip")
    if address.data.get("gateway_id") in call.api_objects:
        raise address.refuse("delete-refused", "a gateway still uses it")
    del call.api_objects[address.id]


def create_gateway(call: Call) -> Json:
    if call.path["zone"] == "fr-par-3" or call["type"].upper() not in _TYPES:
        raise invalid(f"{call.path['zone']} has no gateway of the type {call['type']}")
    name = call.given.get("name") or "gateway"
    address = call.find("ip", call["ip_id"]).data if call.given.get("ip_id") else create_address(call)
    data = {"name": name, "type": call["type"], "ipv4": address, "bandwidth": 100, "gateway_networks": []}
    gateway = call.store(call.make(ApiObject, "gateway", f"scaleway/gateway/{name}", data))
    address["gateway_id"] = gateway.id
    gateway.begin("allocating", delays.GATEWAY_STEP, lambda: gateway.become("running"))
    return gateway.data


def upgrade_gateway(call: Call) -> Json:
    gateway: ApiObject = call.find("gateway")
    gateway.data |= call.pick("type")
    gateway.begin("configuring", delays.GATEWAY_STEP, lambda: gateway.become("running"))
    return gateway.data


def delete_gateway(call: Call) -> Json:
    gateway: ApiObject = call.find("gateway")
    if call.all("gateway_network", gateway_id=gateway.id):
        raise gateway.refuse("delete-refused", "it is still attached to a private network")
    gateway.begin("deleting", delays.GATEWAY_STEP, lambda: call.api_objects.pop(gateway.id))
    return gateway.data


def attach(call: Call) -> Json:
    gateway, network = (
        call.find("gateway", call["gateway_id"]),
        call.find("private_network", call["private_network_id"]),
    )
    if gateway.status != "running":
        raise ScalewayError(409, "transient_state", f"the gateway is {gateway.status}")
    data = {
        **call.pick("gateway_id", "private_network_id"),
        "masquerade_enabled": bool(call.given.get("enable_masquerade")),
        "push_default_route": bool(call.given.get("push_default_route")),
    }
    subject = f"scaleway/attachment/{network.data['name']}"
    attachment = call.store(call.make(ApiObject, "gateway_network", subject, data))
    attachment.begin("attaching", delays.GATEWAY_ATTACH, lambda: attachment.become("ready"))
    return attachment.data


def detach(call: Call) -> Json:
    attachment: ApiObject = call.find("gateway_network")
    network_id = attachment.data["private_network_id"]
    attachment.begin("detaching", delays.GATEWAY_STEP, lambda: call.api_objects.pop(attachment.id))
    for cluster in [] if has_egress(call, network_id) else call.all("cluster", private_network_id=network_id):
        for pool in call.all("pool", cluster_id=cluster.id, public_ip_disabled=True):
            reason = "its gateway was detached while its nodes ran"
            call.world.journal.record(pool.subject, "stalled", hazard="nodes-without-egress", reason=reason)
    return attachment.data


def has_egress(call: Call, network_id: str) -> bool:
    working = {"status": "ready", "masquerade_enabled": True, "push_default_route": True}
    return bool(call.all("gateway_network", private_network_id=network_id, **working))


ROUTES = under(
    "/vpc-gw/v2/zones/{zone}",
    {
        **plain_routes("/ips", "ip", "reverse"),
        "POST /ips": create_address,
        "DELETE /ips/{id}": delete_address,
        **plain_routes("/gateways", "gateway", "name"),
        "POST /gateways": create_gateway,
        "POST /gateways/{id}/upgrade": upgrade_gateway,
        "DELETE /gateways/{id}": delete_gateway,
        **plain_routes("/gateway-networks", "gateway_network", "push_default_route"),
        "POST /gateway-networks": attach,
        "DELETE /gateway-networks/{id}": detach,
    },
)
