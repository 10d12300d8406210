"""VPC endpoints, the way out for IPv6, single security group rules, and tags on what another resource made."""

from firstup_sandbox.plugins.aws.ec2 import Ec2Resource
from firstup_sandbox.plugins.aws.resource import capitalise, uncapitalise
from firstup_sandbox.plugins.values import Properties, pick

_ATTACHED = {"subnetIds": "SubnetIds", "routeTableIds": "RouteTableIds", "securityGroupIds": "SecurityGroupIds"}
_SOURCES = {
    "cidrIpv4": ("IpRanges", "CidrIp"),
    "cidrIpv6": ("Ipv6Ranges", "CidrIpv6"),
    "prefixListId": ("PrefixListIds", "PrefixListId"),
    "referencedSecurityGroupId": ("UserIdGroupPairs", "GroupId"),
}


class VpcEndpoint(Ec2Resource):
    type, noun = "aws:ec2/vpcEndpoint:VpcEndpoint", "vpc-endpoint"
    replaced_on = ("vpcId", "serviceName", "vpcEndpointType")
    computed = ("arn", "ownerId", "state")
    defaults = {"vpcEndpointType": "Gateway"}

    def create(self) -> str:
        given = capitalise(pick(self.inputs, *self.replaced_on, *_ATTACHED))
        is_private = self.inputs.get("privateDnsEnabled", False)
        made = self.api.create_vpc_endpoint(**given, PrivateDnsEnabled=is_private, **self.tagging)
        return str(made["VpcEndpoint"]["VpcEndpointId"])

    def update(self) -> None:
        changes: dict[str, list[str]] = {}
        for key, name in _ATTACHED.items():
            old, new = set(self.old.get(key, [])), set(self.inputs.get(key, []))
            changes |= {f"Add{name}": sorted(new - old), f"Remove{name}": sorted(old - new)}
        self.api.modify_vpc_endpoint(VpcEndpointId=self.id, **{key: ids for key, ids in changes.items() if ids})

    def observe(self) -> Properties | None:
        (endpoint,) = self.api.describe_vpc_endpoints(VpcEndpointIds=[self.id])["VpcEndpoints"]
        return None if endpoint["State"] == "deleted" else self.identity | uncapitalise(endpoint, "state")

    def delete(self) -> None:
        self.api.delete_vpc_endpoints(VpcEndpointIds=[self.id])


class EgressOnlyInternetGateway(Ec2Resource):
    type, noun = "aws:ec2/egressOnlyInternetGateway:EgressOnlyInternetGateway", "egress-only-internet-gateway"
    replaced_on = ("vpcId",)

    def create(self) -> str:
        made = self.api.create_egress_only_internet_gateway(VpcId=self.inputs["vpcId"], **self.tagging)
        return str(made["EgressOnlyInternetGateway"]["EgressOnlyInternetGatewayId"])

    def observe(self) -> Properties | None:
        gateways = self.api.describe_egress_only_internet_gateways()["EgressOnlyInternetGateways"]
        own = (one for one in gateways if one["EgressOnlyInternetGatewayId"] == self.id)
        return next((uncapitalise(one["Attachments"][0], "vpcId") for one in own), None)

    def delete(self) -> None:
        self.api.delete_egress_only_internet_gateway(EgressOnlyInternetGatewayId=self.id)


class SecurityGroupIngressRule(Ec2Resource):
    type, noun = "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule", "security-group-rule"
    replaced_on = ("securityGroupId",)
    computed = ("arn", "securityGroupRuleId")
    merges_tags_in_check = False

    def create(self) -> str:
        permission = capitalise(pick(self.inputs, "ipProtocol", "fromPort", "toPort"))
        for key, value in pick(self.inputs, *_SOURCES).items():
            kind, field = _SOURCES[key]
            permission[kind] = [{field: value, **capitalise(pick(self.inputs, "description"))}]
        made = self.api.authorize_security_group_ingress(
            GroupId=self.inputs["securityGroupId"], IpPermissions=[permission], **self.tagging
        )
        return str(made["SecurityGroupRules"][0]["SecurityGroupRuleId"])

    def update(self) -> None:
        rule = capitalise(pick(self.inputs, "ipProtocol", "fromPort", "toPort", "description", *_SOURCES))
        if group := rule.pop("ReferencedSecurityGroupId", None):
            rule["ReferencedGroupId"] = group
        changes = [{"SecurityGroupRuleId": self.id, "SecurityGroupRule": rule}]
        self.api.modify_security_group_rules(GroupId=self.inputs["securityGroupId"], SecurityGroupRules=changes)

    def irreversible(self) -> list[str]:
        return [key for key in _SOURCES if (key in self.old) != (key in self.inputs)]

    def observe(self) -> Properties | None:
        rules = self.api.describe_security_group_rules(SecurityGroupRuleIds=[self.id])["SecurityGroupRules"]
        return {"arn": self.identity["arn"], "securityGroupRuleId": self.id} if rules else None

    def delete(self) -> None:
        self.api.revoke_security_group_ingress(GroupId=self.inputs["securityGroupId"], SecurityGroupRuleIds=[self.id])


class Tag(Ec2Resource):
    type = "aws:ec2/tag:Tag"
    replaced_on = ("resourceId", "key")
    has_tags = False

    def create(self) -> str:
        self.update()
        return f"{self.inputs['resourceId']},{self.inputs['key']}"

    def update(self) -> None:
        self.api.create_tags(
            Resources=[self.inputs["resourceId"]], Tags=[capitalise(pick(self.inputs, "key", "value"))]
        )

    def observe(self) -> Properties | None:
        resource, _, key = self.id.partition(",")
        tags = self.api.describe_tags(Filters=[{"Name": "resource-id", "Values": [resource]}])["Tags"]
        return next((uncapitalise(one, "key", "value") for one in tags if one["Key"] == key), None)

    def delete(self) -> None:
        self.api.delete_tags(Resources=[self.inputs["resourceId"]], Tags=[{"Key": self.inputs["key"]}])
