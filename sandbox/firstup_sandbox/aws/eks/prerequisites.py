"""What EKS needs of IAM and EC2, asked through their APIs."""

import contextlib
import json
from collections.abc import Sequence
from typing import Any

from botocore.exceptions import ClientError

from firstup_sandbox.aws.calls import Json
from firstup_sandbox.aws.eks.model import Cluster, invalid

_CNI_POLICY = "AmazonEKS_CNI_Policy"
_FOR_NODES = ("ec2", "ecr.api", "ecr.dkr", "s3")
# Any one of each row will do.
_NODE_POLICIES = (
    ("AmazonEKSWorkerNodePolicy", "AmazonEKSWorkerNodeMinimalPolicy"),
    tuple(f"AmazonEC2ContainerRegistry{level}" for level in ("PullOnly", "ReadOnly", "PowerUser", "FullAccess")),
)


def require_role(iam: Any, arn: str, service: str) -> None:
    try:
        role = iam.get_role(RoleName=arn.rpartition("/")[2])["Role"]
    except ClientError:
        raise invalid(f"Role with arn: {arn}, could not be assumed because it does not exist.") from None
    if f'"{service}' not in json.dumps(role["AssumeRolePolicyDocument"]):
        raise invalid(f"Role with arn: {arn}, could not be assumed: its trust policy does not name {service}.")


def require_subnets(ec2: Any, ids: list[str]) -> list[Json]:
    try:
        subnets: list[Json] = ec2.describe_subnets(SubnetIds=ids)["Subnets"] if ids else []
    except ClientError as error:
        raise invalid(error.response["Error"]["Message"]) from None
    if len({subnet["VpcId"] for subnet in subnets}) != 1:
        raise invalid("Subnets are required, and must all belong to the same VPC.")
    return subnets


def require_keys(kms: Any, encryption: list[Json]) -> None:
    """A key that this run did not make is taken to be in the user's account already."""
    for arn in (each["provider"]["keyArn"] for each in encryption):
        with contextlib.suppress(ClientError):
            if (state := kms.describe_key(KeyId=arn)["KeyMetadata"]["KeyState"]) != "Enabled":
                raise invalid(f"The KMS key {arn} cannot be used: it is {state}.")


def attached_policies(cluster: Cluster, role_arn: str) -> set[str]:
    try:
        reply = cluster.client("iam").list_attached_role_policies(RoleName=role_arn.rpartition("/")[2])
    except ClientError:
        return set()
    return {policy["PolicyName"] for policy in reply["AttachedPolicies"]}


def lacks_policies(cluster: Cluster, role_arn: str) -> bool:
    """A role that this run did not make is taken to be in the user's account already, and in order."""
    try:
        cluster.client("iam").get_role(RoleName=role_arn.rpartition("/")[2] or "-")
    except ClientError:
        return False
    return not attached_policies(cluster, role_arn)


def missing_node_policies(cluster: Cluster, role_arn: str) -> list[str]:
    attached = attached_policies(cluster, role_arn)
    needed = [*_NODE_POLICIES, *([(_CNI_POLICY,)] if _cni_uses_node_role(cluster) else [])]
    return [choices[0] for choices in needed if not attached & {*choices, "AdministratorAccess"}]


def _cni_uses_node_role(cluster: Cluster) -> bool:
    addon = cluster.addons.get("vpc-cni")
    has_own_role = (addon and addon.description.get("serviceAccountRoleArn")) or any(
        identity["serviceAccount"] == "aws-node" for identity in list(cluster.pod_identities.values())
    )
    return not has_own_role and cluster.kubelets.mirror.get("DaemonSet", "aws-node", "kube-system") is not None


def egress_problem(cluster: Cluster, subnet: Json, services: Sequence[str] = _FOR_NODES) -> str | None:
    """Why an instance in the subnet cannot reach those services of AWS, if it cannot."""
    ec2, name = cluster.client("ec2"), subnet["SubnetId"]
    route = _default_route(ec2, name, subnet["VpcId"])
    if not route:
        return _endpoints_problem(cluster, subnet, services)
    if nat_id := route.get("NatGatewayId"):
        nat = ec2.describe_nat_gateways(NatGatewayIds=[nat_id])["NatGateways"][0]
        if nat["State"] != "available":
            return f"the NAT gateway of {name} is {nat['State']}"
        if not _default_route(ec2, nat["SubnetId"], nat["VpcId"]).get("GatewayId"):
            return f"the NAT gateway of {name} is in a subnet with no route to an internet gateway"
    elif route.get("GatewayId", "").startswith("igw-") and not subnet["MapPublicIpOnLaunch"]:
        return f"{name} routes to an internet gateway, but gives instances no public address"
    return None


def _endpoints_problem(cluster: Cluster, subnet: Json, services: Sequence[str]) -> str | None:
    endpoints = cluster.client("ec2").describe_vpc_endpoints()["VpcEndpoints"]
    served = {
        one["ServiceName"].partition(f".{cluster.scope.region}.")[2]
        for one in endpoints
        if (one["VpcId"], one["State"].lower()) == (subnet["VpcId"], "available")
        and (one["RouteTableIds"] if one["VpcEndpointType"] == "Gateway" else one["PrivateDnsEnabled"])
    }
    no_route = f"{subnet['SubnetId']} has no route to 0.0.0.0/0"
    if missing := [service for service in services if service not in served]:
        return f"{no_route}, and no VPC endpoint for {', '.join(missing)}" if served else no_route
    is_private = cluster.description["resourcesVpcConfig"]["endpointPrivateAccess"]
    return None if is_private else f"{no_route}, and the cluster has no private endpoint"


def is_public(cluster: Cluster, subnet: Json) -> bool:
    route = _default_route(cluster.client("ec2"), subnet["SubnetId"], subnet["VpcId"])
    return str(route.get("GatewayId")).startswith("igw-")


def _default_route(ec2: Any, subnet_id: str, vpc_id: str) -> Json:
    tables = ec2.describe_route_tables(Filters=[{"Name": "vpc-id", "Values": [vpc_id]}])["RouteTables"]
    own = [table for table in tables if any(link.get("SubnetId") == subnet_id for link in table["Associations"])]
    main = [table for table in tables if any(link.get("Main") for link in table["Associations"])]
    if not own and ec2.describe_vpcs(VpcIds=[vpc_id])["Vpcs"][0]["IsDefault"]:
        return {"GatewayId": "igw-default"}  # AWS gives a default VPC this route. moto leaves it out.
    routes = [route for table in own or main for route in table["Routes"]]
    return next((route for route in routes if route.get("DestinationCidrBlock") == "0.0.0.0/0"), {})
