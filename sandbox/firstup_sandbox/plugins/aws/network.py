"""VPCs, subnets and their gateways."""

from firstup_sandbox.plugins import polling
from firstup_sandbox.plugins.aws.ec2 import Ec2Resource
from firstup_sandbox.plugins.aws.resource import capitalise, uncapitalise
from firstup_sandbox.plugins.values import Properties, pick


class Vpc(Ec2Resource):
    type, noun = "aws:ec2/vpc:Vpc", "vpc"
    replaced_on = ("cidrBlock",)
    computed = ("arn", "ownerId", "defaultSecurityGroupId", "mainRouteTableId", "defaultRouteTableId", "ipv6CidrBlock")
    defaults = {"enableDnsSupport": True, "enableDnsHostnames": False}

    def create(self) -> str:
        given = capitalise(pick(self.inputs, "cidrBlock"))
        given["AmazonProvidedIpv6CidrBlock"] = self.inputs.get("assignGeneratedIpv6CidrBlock", False)
        return str(self.api.create_vpc(**given, **self.tagging)["Vpc"]["VpcId"])

    def finish_create(self) -> None:
        self.update()

    def update(self) -> None:
        for key in self.defaults:
            self.api.modify_vpc_attribute(VpcId=self.id, **capitalise({key: {"value": self.inputs[key]}}))

    def observe(self) -> Properties:
        (vpc,) = self.api.describe_vpcs(VpcIds=[self.id])["Vpcs"]
        inside = {"Name": "vpc-id", "Values": [self.id]}
        groups = self.api.describe_security_groups(Filters=[inside, {"Name": "group-name", "Values": ["default"]}])
        tables = self.api.describe_route_tables(Filters=[inside, {"Name": "association.main", "Values": ["true"]}])
        return {
            **self.identity,
            **uncapitalise(vpc, "cidrBlock", "instanceTenancy"),
            **uncapitalise(next(iter(vpc.get("Ipv6CidrBlockAssociationSet", [])), {}), "ipv6CidrBlock"),
            **dict.fromkeys(("mainRouteTableId", "defaultRouteTableId"), tables["RouteTables"][0]["RouteTableId"]),
            "defaultSecurityGroupId": groups["SecurityGroups"][0]["GroupId"],
        }

    def delete(self) -> None:
        self.api.delete_vpc(VpcId=self.id)


class Subnet(Ec2Resource):
    type, noun = "aws:ec2/subnet:Subnet", "subnet"
    replaced_on = ("vpcId", "cidrBlock", "availabilityZone", "availabilityZoneId")
    computed = ("arn", "ownerId", "availabilityZone", "availabilityZoneId")
    defaults = {"mapPublicIpOnLaunch": False}

    def create(self) -> str:
        given = capitalise(pick(self.inputs, *self.replaced_on, "ipv6CidrBlock"))
        return str(self.api.create_subnet(**given, **self.tagging)["Subnet"]["SubnetId"])

    def finish_create(self) -> None:
        self.update()

    def update(self) -> None:
        public = {"Value": self.inputs["mapPublicIpOnLaunch"]}
        self.api.modify_subnet_attribute(SubnetId=self.id, MapPublicIpOnLaunch=public)
        if (assigns := self.inputs.get("assignIpv6AddressOnCreation")) is not None:
            self.api.modify_subnet_attribute(SubnetId=self.id, AssignIpv6AddressOnCreation={"Value": assigns})

    def irreversible(self) -> list[str]:
        """A range that addresses are assigned from cannot be taken away."""
        return (
            ["ipv6CidrBlock"] if self.old.get("assignIpv6AddressOnCreation") and self.changed("ipv6CidrBlock") else []
        )

    def observe(self) -> Properties:
        (subnet,) = self.api.describe_subnets(SubnetIds=[self.id])["Subnets"]
        return self.identity | uncapitalise(subnet, *self.replaced_on, "mapPublicIpOnLaunch")

    def delete(self) -> None:
        self.api.delete_subnet(SubnetId=self.id)


class InternetGateway(Ec2Resource):
    type, noun = "aws:ec2/internetGateway:InternetGateway", "internet-gateway"
    computed = ("arn", "ownerId")

    def create(self) -> str:
        return str(self.api.create_internet_gateway(**self.tagging)["InternetGateway"]["InternetGatewayId"])

    def finish_create(self) -> None:
        if "vpcId" in self.inputs:
            self.api.attach_internet_gateway(InternetGatewayId=self.id, VpcId=self.inputs["vpcId"])

    def update(self) -> None:
        if self.changed("vpcId"):
            self._detach()
            self.finish_create()

    def observe(self) -> Properties:
        (gateway,) = self.api.describe_internet_gateways(InternetGatewayIds=[self.id])["InternetGateways"]
        return self.identity | uncapitalise(next(iter(gateway["Attachments"]), {}), "vpcId")

    def delete(self) -> None:
        self._detach()
        self.api.delete_internet_gateway(InternetGatewayId=self.id)

    def _detach(self) -> None:
        if vpc := self.observe().get("vpcId"):
            self.api.detach_internet_gateway(InternetGatewayId=self.id, VpcId=vpc)


class Eip(Ec2Resource):
    type, noun = "aws:ec2/eip:Eip", "elastic-ip"
    replaced_on = ("domain", "address", "publicIpv4Pool")
    computed = ("arn", "allocationId", "publicIp", "domain")

    def create(self) -> str:
        return str(self.api.allocate_address(Domain="vpc", **self.tagging)["AllocationId"])

    def observe(self) -> Properties:
        (address,) = self.api.describe_addresses(AllocationIds=[self.id])["Addresses"]
        return pick(self.identity, "arn") | uncapitalise(address, "allocationId", "publicIp", "domain")

    def delete(self) -> None:
        self.api.release_address(AllocationId=self.id)


class NatGateway(Ec2Resource):
    type, noun = "aws:ec2/natGateway:NatGateway", "natgateway"
    replaced_on = ("subnetId", "allocationId", "connectivityType", "privateIp")
    computed = ("publicIp", "privateIp", "networkInterfaceId")
    defaults = {"connectivityType": "public"}
    minutes = (10, 10, 30)

    def create(self) -> str:
        given = capitalise(pick(self.inputs, "subnetId", "allocationId", "connectivityType"))
        return str(self.api.create_nat_gateway(**given, **self.tagging)["NatGateway"]["NatGatewayId"])

    def finish_create(self) -> None:
        self.wait("available", lambda: None if (state := self._describe().get("State")) == "available" else str(state))

    def observe(self) -> Properties | None:
        nat = self._describe()
        if nat.get("State", "deleted") == "deleted":
            return None
        address: Properties = next(iter(nat["NatGatewayAddresses"]), {})
        return uncapitalise(nat, "subnetId") | uncapitalise(address, *self.computed)

    def delete(self) -> None:
        if self.observe():
            self.api.delete_nat_gateway(NatGatewayId=self.id)
            self.wait_until_gone(polling.NAT_DELETE)

    def _describe(self) -> Properties:
        return next(iter(self.api.describe_nat_gateways(NatGatewayIds=[self.id])["NatGateways"]), {})
