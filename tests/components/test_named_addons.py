"""Argo CD, external-secrets, cluster-autoscaler and the default StorageClass."""

import json

import pytest

from firstup import ConfigError

ROOT = "shop-argo-cd-root-application-argocd-root"
NAMES = ("argo-cd", "cluster-autoscaler", "external-secrets", "karpenter")


def statements(graph, name):
    return json.loads(graph[f"RolePolicy:shop-{name}"].inputs["policy"])["Statement"]


def test_the_root_application_comes_after_everything_that_it_may_use(eks):
    addons = {"argo-cd": {"root_application": "https://git.test/a.git"}, "cert-manager": {}, "karpenter": {}}
    identities = {"web": {"namespace": "web", "service_account": "web", "policies": ["ReadOnlyAccess"]}}
    graph = eks(addons=addons, workload_identities=identities)
    assert graph.waits(
        ROOT, "shop-argo-cd-release", "shop-cert-manager-webhook", "shop-web-injected", "Gate:shop-teardown"
    )
    assert graph.waits("Release:shop-argo-cd", "Gate:shop-teardown")
    assert not graph.waits("Release:shop-argo-cd", "Release:shop-cert-manager")
    assert graph[ROOT].inputs["metadata"]["finalizers"] == ["resources-finalizer.argocd.argoproj.io"]
    assert graph.waits("shop-argo-cd-keep-applications", ROOT)
    assert graph["shop-argo-cd-keep-applications"].request.deletedWith == graph["Cluster:shop"].urn
    assert graph.waits("kubernetes:shop", ROOT)


def test_external_secrets_may_read_only_what_is_named(eks):
    assert "Role:shop-external-secrets" not in eks(addons={"external-secrets": {}})
    arn = "arn:aws:secretsmanager:us-east-1:444455556666:secret:shared-AbCdEf"
    graph = eks(addons={"external-secrets": {"secrets": ["shop/db", arn], "parameters": ["/shop/*"]}})
    assert [one["Resource"] for one in statements(graph, "external-secrets")] == [
        ["arn:aws:secretsmanager:eu-west-1:111122223333:secret:shop/db-??????", arn],
        "*",
        ["arn:aws:ssm:eu-west-1:111122223333:parameter/shop/*"],
    ]
    stores = graph.all("ClusterSecretStore")
    assert len(stores) == 2
    assert all(
        graph.waits(one.name, "shop-external-secrets-webhook", "shop-external-secrets-identity") for one in stores
    )


def test_a_role_with_only_the_users_policies_has_no_empty_document(eks):
    graph = eks(addons={"external-secrets": {"identity": {"policies": ["SecretsManagerReadWrite"]}}})
    assert "Role:shop-external-secrets" in graph
    assert "RolePolicy:shop-external-secrets" not in graph


def test_the_autoscaler_has_the_clusters_version_and_may_resize_only_its_groups(eks):
    graph = eks(addons={"cluster-autoscaler": {"identity": {"mode": "irsa"}}})
    values = graph["Release:shop-cluster-autoscaler"].inputs["values"]
    assert values["image"]["tag"].startswith("v1.34.")
    assert values["autoDiscovery"] == {"clusterName": "shop-dev"}
    assert list(values["rbac"]["serviceAccount"]["annotations"]) == ["eks.amazonaws.com/role-arn"]
    (resizing,) = (one for one in statements(graph, "cluster-autoscaler") if "Condition" in one)
    assert resizing["Condition"] == {"StringEquals": {"aws:ResourceTag/k8s.io/cluster-autoscaler/shop-dev": "owned"}}


@pytest.mark.parametrize(
    ("keys", "is_made"), [({}, True), ({"storage_class": False}, False), ({"owner": "external"}, False)]
)
def test_the_ebs_driver_brings_a_storage_class(eks, keys, is_made):
    graph, gate = eks(addons={"aws-ebs-csi-driver": keys}), "shop-aws-ebs-csi-driver-storage-class"
    assert (gate in graph) is is_made
    assert not is_made or graph.waits("kubernetes:shop", gate)


@pytest.mark.parametrize("name", NAMES)
def test_a_chart_of_the_users_own_under_such_a_name_gets_nothing_of_ours(eks, name):
    chart = {"chart": {"repository": "https://charts.test"}, "version": "1.0.0"}
    own = eks(addons={name: chart})
    release = own[f"Release:shop-{name}"].inputs
    assert (release["namespace"], release["values"]) == ("kube-system" if name == "karpenter" else name, {})
    assert f"Role:shop-{name}" not in own
    mirrored = eks(addons={name: {**chart, "preset": True}})[f"Release:shop-{name}"].inputs
    assert mirrored["values"]
    assert mirrored["repositoryOpts"] == {"repo": "https://charts.test"}


@pytest.mark.parametrize(
    ("cluster", "message"),
    [
        ({"addons": {"argocd": {}}}, "Did you mean `argo-cd`"),
        ({"addons": {"cert-manager": {"secrets": ["a"]}}}, "secrets: applies only to the add-on `external-secrets`"),
        ({"addons": {"cert-manager": {"preset": False}}}, "preset: applies, on this kind of cluster, only to"),
        ({"addons": {"argo-cd": {"image": "a.test/argocd:1"}}}, "image: does not reach"),
        ({"addons": {"argo-cd": {"root_application": {"path": "a"}}}}, "repository: is required"),
        (
            {"addons": {"cluster-autoscaler": {}}, "node_pools": {"a": {"size": 1, "max_size": 4}}},
            "node_pools.a.autoscaled: is required",
        ),
    ],
)
def test_what_could_not_work_is_refused(eks, cluster, message):
    with pytest.raises(ConfigError, match=message):
        eks(**cluster)


@pytest.mark.parametrize("name", NAMES)
def test_a_chart_that_calls_out_by_name_waits_for_dns(eks, name):
    assert eks(addons={name: {}}).waits(f"Release:shop-{name}", "Addon:shop-coredns")
