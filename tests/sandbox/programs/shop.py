"""A correctly ordered cluster of plain resources that uses every modelled type. `day: 2` changes much of it."""

import json

import pulumi
import pulumi_aws as aws
import pulumi_kubernetes as k8s

second_day = pulumi.Config().get_int("day") == 2
version = "1.34" if second_day else "1.33"
tags = {"day": "two"} if second_day else {"day": "one", "passing": "yes"}


def after(*resources, **options):
    return pulumi.ResourceOptions(depends_on=list(resources), **options)


def role(name, service, *policies):
    principals = [{"type": "Service", "identifiers": [service]}]
    trust = aws.iam.get_policy_document(statements=[{"actions": ["sts:AssumeRole"], "principals": principals}])
    made = aws.iam.Role(name, assume_role_policy=trust.json, tags=tags)
    arns = {policy: f"arn:{aws.get_partition().partition}:iam::aws:policy/{policy}" for policy in policies}
    return made, [aws.iam.RolePolicyAttachment(key, role=made.name, policy_arn=arn) for key, arn in arns.items()]


zones = aws.get_availability_zones().names
vpc = aws.ec2.Vpc("vpc", cidr_block="10.8.0.0/16", tags=tags)
gateway = aws.ec2.InternetGateway("gateway", vpc_id=vpc.id, tags=tags)
public = aws.ec2.Subnet("public", vpc_id=vpc.id, cidr_block="10.8.0.0/24", availability_zone=zones[0])
private = aws.ec2.Subnet("private", vpc_id=vpc.id, cidr_block="10.8.1.0/24", availability_zone=zones[1])
outside = aws.ec2.RouteTable("outside", vpc_id=vpc.id, routes=[{"cidr_block": "0.0.0.0/0", "gateway_id": gateway.id}])
inside = aws.ec2.RouteTable("inside", vpc_id=vpc.id)
public_link = aws.ec2.RouteTableAssociation("public", subnet_id=public.id, route_table_id=outside.id)
address = aws.ec2.Eip("nat", domain="vpc", tags=tags)
nat = aws.ec2.NatGateway("nat", subnet_id=public.id, allocation_id=address.id, tags=tags, opts=after(public_link))
way_out = [
    aws.ec2.Route("out", route_table_id=inside.id, destination_cidr_block="0.0.0.0/0", nat_gateway_id=nat.id),
    aws.ec2.RouteTableAssociation("private", subnet_id=private.id, route_table_id=inside.id),
]
rule = {"protocol": "tcp", "from_port": 443, "to_port": 444 if second_day else 443, "cidr_blocks": ["10.8.0.0/16"]}
firewall = aws.ec2.SecurityGroup("api", vpc_id=vpc.id, ingress=[rule], tags=tags)

cluster_role, cluster_policies = role("cluster", "eks.amazonaws.com", "AmazonEKSClusterPolicy")
node_policy_names = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly")
node_role, node_policies = role("node", "ec2.amazonaws.com", *node_policy_names)
pod_role, _ = role("pod", "pods.eks.amazonaws.com")
action = "s3:PutObject" if second_day else "s3:GetObject"
allow = json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, "Resource": "*"}]})
aws.iam.RolePolicy("inline", role=pod_role.name, policy=allow)
aws.iam.Policy("managed", policy=allow, tags=tags)
logs = aws.cloudwatch.LogGroup("logs", name="/aws/eks/shop/cluster", retention_in_days=7, tags=tags)

cluster = aws.eks.Cluster(
    "shop",
    name="shop",
    version=version,
    role_arn=cluster_role.arn,
    vpc_config={"subnet_ids": [public.id, private.id], "security_group_ids": [firewall.id]},
    access_config={"authentication_mode": "API"},
    bootstrap_self_managed_addons=False,
    enabled_cluster_log_types=["api"],
    tags=tags,
    opts=after(*cluster_policies, logs),
)
issuer = cluster.identities[0].oidcs[0].issuer
aws.iam.OpenIdConnectProvider("oidc", url=issuer, client_id_lists=["sts.amazonaws.com"], tags=tags)
me = aws.iam.get_session_context(arn=aws.get_caller_identity().arn).issuer_arn
entry = aws.eks.AccessEntry("me", cluster_name=cluster.name, principal_arn=me, tags=tags)
grant = aws.eks.AccessPolicyAssociation(
    "me",
    cluster_name=cluster.name,
    principal_arn=entry.principal_arn,
    policy_arn="arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy",
    access_scope={"type": "cluster"},
)
aws.eks.PodIdentityAssociation(
    "web", cluster_name=cluster.name, namespace="web", service_account="web", role_arn=pod_role.arn, tags=tags
)
early = [aws.eks.Addon(name, cluster_name=cluster.name, addon_name=name) for name in ("vpc-cni", "kube-proxy")]
disk = {"volume_size": 50 if second_day else 40, "encrypted": "true"}
template = aws.ec2.LaunchTemplate(
    "nodes",
    metadata_options={"http_tokens": "required", "http_put_response_hop_limit": 1},
    block_device_mappings=[{"device_name": "/dev/xvda", "ebs": disk}],
    tag_specifications=[{"resource_type": "instance", "tags": tags}],
    vpc_security_group_ids=[cluster.vpc_config.cluster_security_group_id],
)
nodes = aws.eks.NodeGroup(
    "nodes",
    node_group_name_prefix="nodes-",
    cluster_name=cluster.name,
    version=cluster.version,
    node_role_arn=node_role.arn,
    subnet_ids=[private.id],
    scaling_config={"min_size": 1, "desired_size": 2 if second_day else 1, "max_size": 2},
    labels=tags,
    launch_template={"id": template.id, "version": template.latest_version.apply(str)},
    opts=after(*node_policies, *way_out, *early),
)
aws.eks.Addon(
    "coredns",
    cluster_name=cluster.name,
    addon_name="coredns",
    addon_version=aws.eks.get_addon_version("coredns", version, most_recent=second_day).version,
    configuration_values=json.dumps({"replicaCount": 3 if second_day else 1}),
    preserve=True,
    opts=after(nodes),
)
aws.eks.Addon(
    "ebs",
    cluster_name=cluster.name,
    addon_name="aws-ebs-csi-driver",
    pod_identity_associations=[{"service_account": "ebs-csi-controller-sa", "role_arn": pod_role.arn}],
    opts=after(nodes),
)

login = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "aws"}
login["args"] = ["eks", "get-token", "--cluster-name", "shop"]
server = {"server": cluster.endpoint, "certificate-authority-data": cluster.certificate_authority.data}
kubeconfig = pulumi.Output.json_dumps(
    {
        "current-context": "shop",
        "contexts": [{"name": "shop", "context": {"cluster": "shop", "user": "me"}}],
        "clusters": [{"name": "shop", "cluster": server}],
        "users": [{"name": "me", "user": {"exec": login}}],
    }
)
provider = k8s.Provider("shop", kubeconfig=kubeconfig, cluster_identifier="shop", opts=after(grant, nodes))
on_cluster = after(provider=provider)
place = {"namespace": k8s.core.v1.Namespace("web", metadata={"name": "web"}, opts=on_cluster).metadata.name}
password = pulumi.Output.secret("correct-horse")
k8s.core.v1.Secret("password", metadata=place, string_data={"password": password}, opts=on_cluster)
k8s.core.v1.ConfigMap("settings", metadata=place, data=tags, opts=on_cluster)
container = {
    "name": "web",
    "image": "web:2" if second_day else "web:1",
    "env": [{"name": "PASSWORD", "value": password}],
    "resources": {"requests": {"cpu": "0.1"}},
}
pods = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container]}}
spec = {"selector": {"match_labels": {"app": "web"}}, "template": pods}
k8s.apps.v1.Deployment("web", metadata=place, spec=spec, opts=on_cluster)
k8s.core.v1.Service("web", metadata=place, spec={"selector": {"app": "web"}, "ports": [{"port": 80}]}, opts=on_cluster)
k8s.core.v1.NamespacePatch("default", metadata={"name": "default", "labels": {"patched": "yes"}}, opts=on_cluster)
aws.sns.Topic("unmodelled")
pulumi.export("kubeconfig", kubeconfig)
