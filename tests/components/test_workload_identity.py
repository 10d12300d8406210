"""A role for the user's own service account."""

import json

import pulumi
import pulumi_kubernetes as k8s
import pytest

import firstup
from firstup import ConfigError
from tests.stacks.pieces import config_map
from tests.support.mocked import register

WEB = {"namespace": "web", "service_account": "web", "policies": ["AmazonS3ReadOnlyAccess"]}
FARGATE = {"fargate_profiles": {"jobs": {"selectors": ["w*"]}}}


def with_identity(cluster=None, **keys):
    def program():
        made = firstup.EksCluster("shop", version="1.34", node_pools={"system": {}}, **cluster or {})
        identity = firstup.WorkloadIdentity("web", cluster=made, **WEB | keys)
        spec = {"service_account_name": identity.service_account, "containers": [{"name": "a", "image": "a"}]}
        k8s.core.v1.Pod("by-output", spec=spec)
        k8s.core.v1.ConfigMap("by-edge", opts=pulumi.ResourceOptions(depends_on=[identity]))
        return identity.annotations

    return register(program)


def test_what_takes_its_account_or_depends_on_it_waits_for_the_gate():
    graph = with_identity()
    assert graph.waits("by-output", "web-injected")
    assert graph.waits("by-edge", "web-injected")
    assert graph.waits("web-injected", "PodIdentityAssociation:web", "Addon:shop-eks-pod-identity-agent")
    assert graph.waits("PodIdentityAssociation:web", "web-AmazonS3ReadOnlyAccess")
    assert graph.result == {}


def test_on_fargate_it_is_irsa_for_this_account_alone():
    graph = with_identity(FARGATE)
    (trust,) = json.loads(graph["Role:web"].inputs["assumeRolePolicy"])["Statement"]
    assert trust["Condition"]["StringEquals"]["oidc.example.test/id/1:sub"] == "system:serviceaccount:web:web"
    assert graph.waits("web-injected", "OpenIdConnectProvider:shop", "web-AmazonS3ReadOnlyAccess")
    assert graph.result == {"eks.amazonaws.com/role-arn": graph["web-injected"].inputs["condition"]["irsaRole"]}
    with pytest.raises(ConfigError, match=r"web\.mode: Fargate"):
        with_identity(FARGATE, mode="pod-identity")


def test_an_existing_role_still_waits_for_the_oidc_provider():
    graph = with_identity(mode="irsa", policies=None, role_arn="arn:aws:iam::111122223333:role/web")
    assert graph.waits("web-injected", "OpenIdConnectProvider:shop")


def test_another_stack_gives_the_clusters_name_and_makes_no_oidc_provider():
    graph = register(lambda: firstup.WorkloadIdentity("web", cluster="shared", mode="irsa", **WEB) and None)
    assert graph.all("OpenIdConnectProvider") == []
    assert graph["web-injected"].inputs["condition"]["oidcProvider"].endswith(":oidc-provider/oidc.example.test/id/1")


def test_in_config_the_users_addons_and_the_provider_wait_for_it_and_the_pools_do_not(eks):
    graph = eks(workload_identities={"web": WEB}, addons={"app": {"manifests": [config_map("app")]}})
    assert graph.waits(graph.all("ConfigMap")[0].name, "shop-web-injected")
    assert graph.waits("kubernetes:shop", "shop-web-injected")
    assert graph.waits("shop-web-injected", "Addon:shop-eks-pod-identity-agent")
    assert not graph.waits("shop-web-injected", "NodeGroup:shop-system")
    assert list(graph.result["workload_role_arns"]) == ["web"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"policies": None}, "grants nothing"), ({"role_arn": "arn:aws:iam::111122223333:role/a"}, "does not change")],
)
def test_it_needs_one_source_of_rights(keys, message):
    with pytest.raises(ConfigError, match=message):
        with_identity(**keys)
