"""What an EKS description turns into."""

import json

import pulumi
import pulumi_aws as aws
import pytest

import firstup
from tests.support.mocked import register

ROLE = "arn:aws:iam::111122223333:role/deploy"


def login(kubeconfig):
    return json.loads(kubeconfig)["users"][0]["user"]["exec"]


def test_bootstrap_addons_are_off_creator_admin_is_explicit_and_addons_go_with_their_pods(eks):
    graph = eks()
    cluster = graph["Cluster:shop"].inputs
    assert cluster["bootstrapSelfManagedAddons"] is False
    assert cluster["accessConfig"] == {"authenticationMode": "API", "bootstrapClusterCreatorAdminPermissions": True}
    addons = {one.inputs["addonName"]: one.inputs["preserve"] for one in graph.all("Addon") if one.request.custom}
    assert addons == dict.fromkeys(["vpc-cni", "kube-proxy", "eks-pod-identity-agent", "coredns"], False)


def test_outputs(eks):
    outputs = eks(security_group_ids=["sg-extra"]).result
    assert outputs["cluster_name"] == "shop-dev"
    assert outputs["security_group_ids"] == ["sg-own", "sg-extra"]
    assert outputs["oidc_issuer"] == "https://oidc.example.test/id/1"
    assert outputs["subnet_ids"] == [f"subnet-shopprivate{index}" for index in range(3)]
    assert outputs["node_role_arns"]["system"].endswith("role/shop-system-node")


def test_a_new_zone_moves_no_subnet(eks):
    two, three = (
        {one.name: (one.inputs["cidrBlock"], one.inputs["availabilityZone"]) for one in graph.all("Subnet")}
        for graph in (eks(network={"zone_count": 2}), eks())
    )
    assert two.items() < three.items()
    assert three["shop-private-1"] == ("10.0.32.0/19", "eu-west-1b")


def test_the_control_plane_can_have_subnets_of_its_own(eks):
    graph = eks(network={"control_plane_cidrs": ["10.0.192.0/28", "10.0.192.16/28"]})
    assert graph.waits("Cluster:shop", "shop-control-plane-1")
    assert not graph.waits("Cluster:shop", "Subnet:shop-private-0")
    assert graph["NodeGroup:shop-system"].inputs["subnetIds"] == ["subnet-shopprivate0", "subnet-shopprivate1"]


def test_deletion_protection_is_also_pulumis(eks):
    cluster = eks(deletion_protection=True)["Cluster:shop"]
    assert (cluster.inputs["deletionProtection"], cluster.request.protect) == (True, True)


def test_an_existing_network_and_roles_are_used_and_not_touched(eks):
    network = {"subnet_ids": ["subnet-a"], "control_plane_subnet_ids": ["subnet-x", "subnet-y"]}
    graph = eks(network=network, role_arn=ROLE, node_pools={"system": {"role_arn": ROLE}})
    assert not graph.all("Vpc") + graph.all("Role") + graph.all("RolePolicyAttachment")
    assert graph["Cluster:shop"].inputs["vpcConfig"]["subnetIds"] == ["subnet-x", "subnet-y"]
    assert graph["NodeGroup:shop-system"].inputs["subnetIds"] == ["subnet-a"]


def test_a_pools_settings_reach_its_group_and_template(eks):
    settings = {
        "instance_types": ["c7gn.large"],
        "os": "bottlerocket",
        "spot": True,
        "disk": 200,
        "autoscaled": True,
        "min_size": 1,
        "size": 3,
        "max_size": 9,
        "max_unavailable_percent": 25,
        "taints": ["a:PreferNoSchedule"],
        "security_group_ids": ["sg-extra"],
        "tags": {"pool": "p"},
    }
    graph = eks(node_pools={"p": settings}, tags={"team": "web"})
    group, template = graph["NodeGroup:shop-p"], graph["LaunchTemplate:shop-p"].inputs
    assert (group.inputs["amiType"], group.inputs["capacityType"]) == ("BOTTLEROCKET_ARM_64", "SPOT")
    assert group.inputs["taints"] == [{"key": "a", "effect": "PREFER_NO_SCHEDULE"}]
    assert group.inputs["updateConfig"] == {"maxUnavailablePercentage": 25}
    assert set(group.request.ignoreChanges) == {f"scalingConfig.{key}Size" for key in ("desired", "min", "max")}
    assert graph["shop-p-nodes"].inputs["condition"]["count"] == 1
    (disk,) = template["blockDeviceMappings"]
    assert (disk["deviceName"], disk["ebs"]["volumeSize"], disk["ebs"]["encrypted"]) == ("/dev/xvdb", 200, "true")
    assert template["metadataOptions"]["httpTokens"] == "required"
    assert template["vpcSecurityGroupIds"] == ["sg-own", "sg-extra"]
    assert template["tagSpecifications"][0] == {
        "resourceType": "instance",
        "tags": {"Name": "shop-p", "team": "web", "pool": "p"},
    }


def test_every_role_has_the_boundary_and_policies_of_its_partition(eks):
    boundary = "arn:aws-cn:iam::111122223333:policy/edge"
    pools = {"system": {"policies": ["AmazonSSMManagedInstanceCore", "AmazonEKS_CNI_Policy"]}}
    addons = {"aws-ebs-csi-driver": {}, "external-dns": {"values": {"domainFilters": ["example.com"]}}}
    graph = eks("aws-cn", permissions_boundary=boundary, node_pools=pools, addons=addons)
    assert {role.inputs["permissionsBoundary"] for role in graph.all("Role")} == {boundary}
    attached = [one.inputs["policyArn"] for one in graph.all("RolePolicyAttachment")]
    assert len(attached) == len(set(attached)) == 6
    assert all(arn.startswith("arn:aws-cn:iam::aws:policy/") for arn in attached)
    assert "arn:aws-cn:route53" in graph["RolePolicy:shop-external-dns"].inputs["policy"]


def test_long_names_stay_within_aws_limits(eks):
    graph = eks(node_pools={"p" * 60: {}})
    assert len(graph[f"Role:shop-{'p' * 60}-node"].inputs["namePrefix"]) == 38
    assert len(graph[f"NodeGroup:shop-{'p' * 60}"].inputs["nodeGroupNamePrefix"]) == 37


def test_the_kubeconfig_and_gates_follow_the_stacks_profile_and_role(eks):
    graph = eks(config={"aws:profile": "prod", "aws:assumeRoles": [{"roleArn": ROLE}]})
    command = login(graph.result["kubeconfig"])
    assert " ".join([command["command"], *command["args"]]) == (
        f"aws eks get-token --cluster-name shop-dev --region eu-west-1 --output json --profile prod --role-arn {ROLE}"
    )
    gate = graph["shop-api"]
    assert gate.inputs["access"]["eks"]["user"] == {
        "profile": "prod",
        "region": "eu-west-1",
        "assumeRoles": [{"roleArn": ROLE}],
    }
    assert "access" in gate.secret_inputs


def test_an_explicit_providers_keys_reach_our_provider_but_not_the_kubeconfig_output():
    def program():
        provider = aws.Provider("other", access_key="AKIAX", secret_key="shh", assume_roles=[{"role_arn": ROLE}])
        opts = pulumi.ResourceOptions(providers=[provider])
        return firstup.EksCluster("shop", version="1.34", node_pools={"a": {}}, opts=opts).kubeconfig

    graph = register(program, config={"aws:profile": "not-this"})
    assert login(graph.result)["args"][-2:] == ["--role-arn", ROLE]
    assert "shh" not in graph.result
    assert "not-this" not in graph.result
    assert {"name": "AWS_SECRET_ACCESS_KEY", "value": "shh"} in login(graph["kubernetes:shop"].inputs["kubeconfig"])[
        "env"
    ]


def test_an_identity_that_get_token_cannot_express_is_refused_unless_a_profile_stands_in(eks):
    config = {"aws:assumeRoles": [{"roleArn": ROLE, "externalId": "x"}]}
    with pytest.raises(firstup.ConfigError, match="external ID"):
        eks(config=config)
    assert login(eks(config=config, kubeconfig={"profile": "p"}).result["kubeconfig"])["args"][-2:] == [
        "--profile",
        "p",
    ]


def test_the_command_can_be_overridden(eks):
    graph = eks(kubeconfig={"command": "sh", "args": ["token", "-i", "{cluster_name}"], "env": {"A": "b c"}})
    command = login(graph.result["kubeconfig"])
    assert (command["command"], command["args"]) == ("sh", ["token", "-i", "shop-dev"])
    assert command["env"] == [{"name": "A", "value": "b c"}]


def test_a_transformation_reaches_any_child():
    def bigger(args):
        if args.type_ != "aws:ec2/launchTemplate:LaunchTemplate":
            return None
        return pulumi.ResourceTransformationResult({**args.props, "key_name": "ops"}, args.opts)

    opts = pulumi.ResourceOptions(transformations=[bigger])
    graph = register(lambda: firstup.EksCluster("shop", version="1.34", node_pools={"a": {}}, opts=opts).outputs)
    assert graph["LaunchTemplate:shop-a"].inputs["keyName"] == "ops"
