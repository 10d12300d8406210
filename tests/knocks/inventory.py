"""What an EKS stack has in the sandbox's AWS, read from the cloud and not from the state, and how to delete each."""

from functools import partial

import boto3

from tests.support.processes import eventually

PASSING = ("CREATING", "UPDATING", "DELETING", "pending", "deleting")


def identity(resource):
    """A resource of the state, as `Cloud.resources` names it."""
    kind, outputs = resource["type"].rpartition(":")[2], resource.get("outputs", {})
    keys = {"Route": "routeTableId", "RolePolicyAttachment": "role policyArn"}.get(kind, "").split()
    return kind, " ".join(outputs[key] for key in keys) or resource["id"]


class Cloud:
    def __init__(self):
        self.ec2, self.eks, self.iam = map(boto3.client, ("ec2", "eks", "iam"))

    def resources(self):
        """By kind and ID, the call that deletes it. Waits until nothing is on its way in or out."""
        return eventually(self._settled, "the cloud coming to rest")[0]

    def _settled(self):
        try:
            found = [*self._network(), *self._roles(), *self._clusters()]
        except self.eks.exceptions.ResourceNotFoundException:
            return None
        if any(status in PASSING for _, _, status, _ in found):
            return None
        return [{(kind, name): delete for kind, name, _, delete in found}]

    def _network(self):
        ec2, named = self.ec2, {"Filters": [{"Name": "tag-key", "Values": ["Name"]}]}
        for kind, key in {"Vpc": "VpcId", "Subnet": "SubnetId"}.items():
            for one in getattr(ec2, f"describe_{kind.lower()}s")(**named)[f"{kind}s"]:
                yield kind, one[key], None, partial(getattr(ec2, f"delete_{kind.lower()}"), **{key: one[key]})
        for one in ec2.describe_internet_gateways(**named)["InternetGateways"]:
            yield "InternetGateway", one["InternetGatewayId"], None, partial(self._delete_gateway, one)
        for one in ec2.describe_addresses()["Addresses"]:
            yield "Eip", one["AllocationId"], None, partial(ec2.release_address, AllocationId=one["AllocationId"])
        for one in ec2.describe_nat_gateways()["NatGateways"]:
            if one["State"] != "deleted":
                name = one["NatGatewayId"]
                yield "NatGateway", name, one["State"], partial(ec2.delete_nat_gateway, NatGatewayId=name)
        for one in ec2.describe_launch_templates()["LaunchTemplates"]:
            name = one["LaunchTemplateId"]
            yield "LaunchTemplate", name, None, partial(ec2.delete_launch_template, LaunchTemplateId=name)
        for table in ec2.describe_route_tables(**named)["RouteTables"]:
            which, anywhere = {"RouteTableId": table["RouteTableId"]}, {"DestinationCidrBlock": "0.0.0.0/0"}
            yield "RouteTable", table["RouteTableId"], None, partial(ec2.delete_route_table, **which)
            if any(anywhere.items() <= route.items() for route in table["Routes"]):
                yield "Route", table["RouteTableId"], None, partial(ec2.delete_route, **which, **anywhere)
            for name in (link["RouteTableAssociationId"] for link in table["Associations"]):
                yield "RouteTableAssociation", name, None, partial(ec2.disassociate_route_table, AssociationId=name)

    def _delete_gateway(self, gateway):
        for link in gateway["Attachments"]:
            self.ec2.detach_internet_gateway(InternetGatewayId=gateway["InternetGatewayId"], VpcId=link["VpcId"])
        self.ec2.delete_internet_gateway(InternetGatewayId=gateway["InternetGatewayId"])

    def _roles(self):
        for role in (one["RoleName"] for one in self.iam.list_roles()["Roles"]):
            yield "Role", role, None, partial(self.iam.delete_role, RoleName=role)
            for policy in self.iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]:
                detach = partial(self.iam.detach_role_policy, RoleName=role, PolicyArn=policy["PolicyArn"])
                yield "RolePolicyAttachment", f"{role} {policy['PolicyArn']}", None, detach

    def _clusters(self):
        eks = self.eks
        for name in eks.list_clusters()["clusters"]:
            yield (
                "Cluster",
                name,
                eks.describe_cluster(name=name)["cluster"]["status"],
                partial(eks.delete_cluster, name=name),
            )
            for kind, word in {"NodeGroup": "nodegroup", "Addon": "addon"}.items():
                for child in getattr(eks, f"list_{word}s")(clusterName=name)[f"{word}s"]:
                    which = {"clusterName": name, f"{word}Name": child}
                    status = getattr(eks, f"describe_{word}")(**which)[word]["status"]
                    yield kind, f"{name}:{child}", status, partial(getattr(eks, f"delete_{word}"), **which)
