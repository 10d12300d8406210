"""An EKS cluster as people write it without firstup, in the order and with the defaults of a peer.

terraform-aws-eks: the add-ons that nodes need start with the control plane done, and the pools after a pause of 30 s.
All other add-ons follow all pools, and keep their pods when they are deleted. A third of a pool is rolled at once.
pulumi-eks: the add-ons and the pools all start with the control plane done.
"""

import asyncio
import json
from typing import Any

import pulumi
import pulumi_aws as aws

config, cluster_name = pulumi.Config(), f"shop-{pulumi.get_project()}"
version, is_module = config.get("version") or "1.36", config.get("order") != "pulumi-eks"


def after(*resources: pulumi.Resource) -> pulumi.ResourceOptions:
    return pulumi.ResourceOptions(depends_on=list(resources))


def role(name: str, service: str, *policies: str) -> tuple[aws.iam.Role, list[aws.iam.RolePolicyAttachment]]:
    trust = {"Effect": "Allow", "Action": ["sts:AssumeRole", "sts:TagSession"], "Principal": {"Service": service}}
    made = aws.iam.Role(name, assume_role_policy=json.dumps({"Version": "2012-10-17", "Statement": [trust]}))
    arns = [f"arn:aws:iam::aws:policy/{policy}" for policy in policies]
    return made, [
        aws.iam.RolePolicyAttachment(f"{name}-{i}", role=made.name, policy_arn=arn) for i, arn in enumerate(arns)
    ]


def routed(name: str, subnets: list[aws.ec2.Subnet], *, is_public: bool) -> list[pulumi.Resource]:
    table = aws.ec2.RouteTable(name, vpc_id=vpc.id)
    route = aws.ec2.Route(
        name,
        route_table_id=table.id,
        destination_cidr_block="0.0.0.0/0",
        gateway_id=gateway.id if is_public else None,
        nat_gateway_id=None if is_public else nat.id,
    )
    links = [
        aws.ec2.RouteTableAssociation(f"{name}-{i}", subnet_id=subnet.id, route_table_id=table.id)
        for i, subnet in enumerate(subnets)
    ]
    return [route, *links]


def subnets(tier: str, first: int) -> list[aws.ec2.Subnet]:
    return [
        aws.ec2.Subnet(f"{tier}-{i}", vpc_id=vpc.id, cidr_block=f"10.0.{first + i}.0/24", availability_zone=zones[i])
        for i in range(3)
    ]


async def paused(name: str) -> str:
    await asyncio.sleep(0 if pulumi.runtime.is_dry_run() else config.get_float("pause") or 0)
    return name


def pool(name: str, size: int, taints: list[aws.eks.NodeGroupTaintArgs]) -> aws.eks.NodeGroup:
    policies = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly")
    node_role, grants = role(name, "ec2.amazonaws.com", *policies)
    template = aws.ec2.LaunchTemplate(name, metadata_options={"http_tokens": "required"})
    return aws.eks.NodeGroup(
        name,
        cluster_name=name_after_pause,
        node_role_arn=node_role.arn,
        subnet_ids=[subnet.id for subnet in private],
        launch_template={"id": template.id, "version": template.latest_version.apply(lambda number: f"{number:.0f}")},
        scaling_config={"min_size": size, "desired_size": size, "max_size": size},
        taints=taints,
        version=cluster.version,
        update_config={"max_unavailable_percentage": 33} if is_module else None,
        opts=after(*grants, *egress),
    )


def least_that_firstup_adds() -> list[pulumi.Resource]:
    """Pulumi's own processes for gates and for Kubernetes, with nothing to do."""
    import pulumi_kubernetes as k8s
    from pulumi import dynamic

    class Idle(dynamic.ResourceProvider):
        def create(self, props: dict[str, Any]) -> dynamic.CreateResult:
            return dynamic.CreateResult("idle", props)

    class Gate(dynamic.Resource):
        pass

    k8s.Provider("idle", render_yaml_to_directory="rendered")
    return [Gate(Idle(), "idle", {})]


zones = aws.get_availability_zones_output().names
guards = least_that_firstup_adds() if config.get_bool("floor") else []
vpc = aws.ec2.Vpc("shop", cidr_block="10.0.0.0/16", enable_dns_hostnames=True, opts=after(*guards))
gateway = aws.ec2.InternetGateway("shop", vpc_id=vpc.id)
public, private = subnets("public", 0), subnets("private", 10)
address = aws.ec2.Eip("nat", domain="vpc", opts=after(gateway))
nat = aws.ec2.NatGateway("nat", subnet_id=public[0].id, allocation_id=address.id)
egress = routed("public", public, is_public=True)
for index, subnet in enumerate(private):
    egress += routed(f"private-{index}", [subnet], is_public=False)

cluster_role, cluster_grants = role("cluster", "eks.amazonaws.com", "AmazonEKSClusterPolicy")
logs = aws.cloudwatch.LogGroup("shop", name=f"/aws/eks/{cluster_name}/cluster", retention_in_days=90)
cluster = aws.eks.Cluster(
    "shop",
    name=cluster_name,
    version=version,
    role_arn=cluster_role.arn,
    vpc_config={"subnet_ids": [subnet.id for subnet in private]},
    bootstrap_self_managed_addons=False,
    access_config={"authentication_mode": "API", "bootstrap_cluster_creator_admin_permissions": True},
    # Terraform has no waves of deletes, and the address spares this program the one that would be its own.
    opts=after(*cluster_grants, logs, address),
)
name_after_pause: pulumi.Output[str] = cluster.name.apply(lambda name: pulumi.Output.from_input(paused(name)))
before_compute, others = ["vpc-cni", "kube-proxy", "eks-pod-identity-agent"], ["coredns"]
first: list[pulumi.Resource] = [pool("system", config.get_int("size") or 2, [])]
if config.get_bool("shipped"):  # The rest of Pulumi.eks.yaml.
    first.append(pool("batch", 1, [aws.eks.NodeGroupTaintArgs(key="workload", value="batch", effect="NO_SCHEDULE")]))
    driver_role, driver_grants = role("ebs", "pods.eks.amazonaws.com", "service-role/AmazonEBSCSIDriverPolicy")
    identity = aws.eks.PodIdentityAssociation(
        "ebs",
        cluster_name=cluster.name,
        namespace="kube-system",
        service_account="ebs-csi-controller-sa",
        role_arn=driver_role.arn,
        opts=after(*driver_grants),
    )
    first.append(identity)
    others += ["aws-ebs-csi-driver", "metrics-server"]
for addon in (*before_compute, *others):
    aws.eks.Addon(
        addon,
        cluster_name=cluster.name,
        addon_name=addon,
        addon_version=aws.eks.get_addon_version_output(addon_name=addon, kubernetes_version=version).version,
        resolve_conflicts_on_create="OVERWRITE",
        resolve_conflicts_on_update="OVERWRITE",
        preserve=True,
        opts=after(*first) if is_module and addon in others else None,
    )
