"""A cluster of plain resources, as a team would have written it before firstup."""

import json

import pulumi
import pulumi_aws as aws


def role(name, service, *policies):
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": service}}
    made = aws.iam.Role(name, assume_role_policy=json.dumps({"Version": "2012-10-17", "Statement": [trust]}))
    arns = {policy: f"arn:aws:iam::aws:policy/{policy}" for policy in policies}
    return made.arn, [aws.iam.RolePolicyAttachment(key, role=made.name, policy_arn=arn) for key, arn in arns.items()]


def after(*resources):
    return pulumi.ResourceOptions(depends_on=list(resources))


vpc = aws.ec2.Vpc("vpc", cidr_block="10.8.0.0/16")
gateway = aws.ec2.InternetGateway("gateway", vpc_id=vpc.id)
table = aws.ec2.RouteTable("out", vpc_id=vpc.id, routes=[{"cidr_block": "0.0.0.0/0", "gateway_id": gateway.id}])
subnets, links = [], []
for index, zone in enumerate("ab"):
    place = {"cidr_block": f"10.8.{index}.0/24", "availability_zone": f"eu-west-1{zone}"}
    subnets.append(aws.ec2.Subnet(zone, vpc_id=vpc.id, **place, map_public_ip_on_launch=True).id)
    links.append(aws.ec2.RouteTableAssociation(zone, subnet_id=subnets[-1], route_table_id=table.id))

cluster_role, cluster_policies = role("cluster", "eks.amazonaws.com", "AmazonEKSClusterPolicy")
for_nodes = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly")
node_role, node_policies = role("node", "ec2.amazonaws.com", *for_nodes)

cluster = aws.eks.Cluster(
    "legacy",
    name="legacy",
    version="1.34",
    role_arn=cluster_role,
    vpc_config={"subnet_ids": subnets},
    access_config={"authentication_mode": "API_AND_CONFIG_MAP", "bootstrap_cluster_creator_admin_permissions": True},
    enabled_cluster_log_types=["audit", "controllerManager"],
    tags={"team": "shop", "code": "1e3"},
    opts=after(*cluster_policies),
)
aws.eks.AccessEntry("developers", cluster_name=cluster.name, principal_arn="arn:aws:iam::123456789012:role/developer")
common = {"cluster_name": cluster.name, "node_role_arn": node_role, "subnet_ids": subnets}
web = aws.eks.NodeGroup(
    "web",
    node_group_name="web",
    **common,
    scaling_config={"min_size": 1, "desired_size": 1, "max_size": 3},
    labels={"tier": "web"},
    opts=after(*node_policies, *links),
)
template = aws.ec2.LaunchTemplate("batch", metadata_options={"http_tokens": "required"})
aws.eks.NodeGroup(
    "batch",
    **common,
    instance_types=["c6i.large"],
    capacity_type="SPOT",
    launch_template={"id": template.id, "version": "1"},
    scaling_config={"min_size": 1, "desired_size": 1, "max_size": 1},
    taints=[{"key": "batch", "effect": "NO_SCHEDULE"}],
    tags={"pool": "batch"},
    opts=after(*node_policies, *links),
)
aws.eks.Addon(
    "coredns",
    cluster_name=cluster.name,
    addon_name="coredns",
    configuration_values='{"replicaCount":1}',
    resolve_conflicts_on_create="OVERWRITE",
    opts=after(web),
)
