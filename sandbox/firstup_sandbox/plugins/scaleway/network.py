"""VPCs, private networks and public gateways."""

from firstup_sandbox.plugins.provider import Call
from firstup_sandbox.plugins.scaleway.resource import Resource
from firstup_sandbox.plugins.scaleway.session import bare
from firstup_sandbox.plugins.values import Properties, dig


class Vpc(Resource):
    types = ("scaleway:network/vpc:Vpc", "scaleway:index/vpc:Vpc")
    collection = "/vpc/v2/regions/{}/vpcs"


class PrivateNetwork(Resource):
    types = ("scaleway:network/privateNetwork:PrivateNetwork", "scaleway:index/vpcPrivateNetwork:VpcPrivateNetwork")
    collection = "/vpc/v2/regions/{}/private-networks"
    replaced_on = ("ipv4Subnet", "vpcId")
    computed = ("ipv4Subnet", "vpcId")

    def body(self, inputs: Properties) -> Properties:
        subnets = list(filter(None, [dig(inputs, "ipv4Subnet.subnet")]))
        return super().body(inputs) | {"subnets": subnets, "vpc_id": bare(inputs.get("vpcId"))}

    def describe(self, live: Properties, call: Call) -> Properties:
        vpc = call.inputs.get("vpcId") or f"{live['region']}/{live['vpc_id']}"
        return super().describe(live, call) | {"ipv4Subnet": {"subnet": live["subnets"][0]["subnet"]}, "vpcId": vpc}


class PublicGatewayIp(Resource):
    types = ("scaleway:network/publicGatewayIp:PublicGatewayIp", "scaleway:index/vpcPublicGatewayIp:VpcPublicGatewayIp")
    collection, place = "/vpc-gw/v2/zones/{}/ips", "zone"
    computed = ("address",)
    is_named = False


class PublicGateway(Resource):
    types = ("scaleway:network/publicGateway:PublicGateway", "scaleway:index/vpcPublicGateway:VpcPublicGateway")
    collection, place = "/vpc-gw/v2/zones/{}/gateways", "zone"
    plain = ("name", "tags", "type")
    replaced_on = ("ipId",)
    computed = ("status",)

    def body(self, inputs: Properties) -> Properties:
        return super().body(inputs) | {"ip_id": bare(inputs.get("ipId"))}

    def change(self, call: Call) -> None:
        super().change(call)
        if call.inputs["type"] != call.old_inputs["type"]:
            self.session.request("POST", f"{self.path(call.id)}/upgrade", {"type": call.inputs["type"]})


class GatewayNetwork(Resource):
    types = ("scaleway:network/gatewayNetwork:GatewayNetwork", "scaleway:index/vpcGatewayNetwork:VpcGatewayNetwork")
    collection, place = "/vpc-gw/v2/zones/{}/gateway-networks", "zone"
    plain = ("enableMasquerade",)
    replaced_on = ("gatewayId", "privateNetworkId")
    computed = ("status",)
    defaults = {"enableMasquerade": True}
    is_named = False

    def body(self, inputs: Properties) -> Properties:
        return super().body(inputs) | {
            "gateway_id": bare(inputs["gatewayId"]),
            "private_network_id": bare(inputs["privateNetworkId"]),
            "push_default_route": any(each.get("pushDefaultRoute") for each in inputs.get("ipamConfigs", [])),
        }
