"""What Helm is sent for a chart, and what firstup concludes from its values."""

from pathlib import Path

import pytest

from firstup import ConfigError
from firstup.kube.taints import STARTUP_TAINT
from firstup_policies.stack import pools
from tests.support.charts import write_chart

CONTROLLER = "aws-load-balancer-controller"
REMOTE = {"chart": {"repository": "https://charts.example.com"}}
READ_ONLY = {"policies": ["ReadOnlyAccess"]}
FARGATE = {"node_pools": {}, "fargate_profiles": {"all": {"selectors": ["*"]}}}


def release(eks, name, addon, **fields):
    return eks(addons={name: addon}, **fields)[f"Release:shop-{name}"]


def test_a_registry_and_a_name_are_one_address(eks):
    sent = release(eks, "app", {"chart": {"repository": "oci://charts.example.com/team/"}, "version": "1.0.0"}).inputs
    assert (sent["chart"], sent.get("repositoryOpts")) == ("oci://charts.example.com/team/app", None)


@pytest.mark.parametrize(
    ("addon", "ignored"),
    [
        (REMOTE, ["version"]),
        ({"chart": "oci://charts.example.com/app"}, ["version"]),
        (REMOTE | {"version": "2.0.0"}, []),
        ({"chart": "./app"}, []),
    ],
)
def test_only_a_stated_version_moves_a_chart_from_a_repository(eks, addon, ignored):
    write_chart("app", {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app"}})
    assert list(release(eks, "app", addon).request.ignoreChanges) == ignored


def test_a_local_chart_changes_with_its_files_alone(eks):
    def after_writing(path, text):
        Path("app", path).parent.mkdir(parents=True, exist_ok=True)
        Path("app", path).write_text(text)
        return release(eks, "app", {"chart": "./app"}).inputs["description"]

    first = after_writing("files/banner", "old")
    assert after_writing(".git/HEAD", "main") == first
    assert after_writing("files/banner", "new") != first


@pytest.mark.parametrize(
    ("values", "crds"), [({"installCRDs": True}, None), ({"installCRDs": False}, {"enabled": True})]
)
def test_cert_manager_gets_one_switch_for_its_crds(eks, values, crds):
    assert release(eks, "cert-manager", {"values": values}).inputs["values"].get("crds") == crds


@pytest.mark.parametrize(
    ("values", "prefix"),
    [
        ({"fullnameOverride": "certs"}, "certs"),
        ({"nameOverride": "certs"}, "cert-manager-certs"),
        ({"nameOverride": "manager"}, "cert-manager"),
        ({"nameOverride": "", "fullnameOverride": ""}, "cert-manager"),
    ],
)
def test_gates_follow_a_renamed_chart(eks, values, prefix):
    gates = [one for one in eks(addons={"cert-manager": {"values": values}}).all("Gate") if "cert-manager" in one.name]
    awaited = {one.inputs["condition"]["name"] for one in gates if one.inputs["kind"] == "workload"}
    assert awaited == {prefix, f"{prefix}-webhook", f"{prefix}-cainjector"}


@pytest.mark.parametrize(
    ("name", "addon", "account", "in_values"),
    [
        (CONTROLLER, {"values": {"serviceAccount": {"name": "own"}}}, "own", "own"),
        (CONTROLLER, {"identity": {"service_account": "own"}}, "own", "own"),
        (CONTROLLER, {"values": {"fullnameOverride": "balancers"}}, "balancers", None),
        ("app", REMOTE | {"identity": READ_ONLY, "values": {"serviceAccount": {"name": "own"}}}, "own", "own"),
    ],
)
def test_the_role_goes_to_the_account_that_the_pods_run_as(eks, name, addon, account, in_values):
    graph = eks(addons={name: addon})
    assert graph[f"PodIdentityAssociation:shop-{name}"].inputs["serviceAccount"] == account
    assert graph[f"Release:shop-{name}"].inputs["values"].get("serviceAccount", {}).get("name") == in_values


def test_the_role_of_the_cni_goes_to_aws_node(eks):
    graph = eks(addons={"vpc-cni": {"identity": {"mode": "irsa", **READ_ONLY}}})
    assert "system:serviceaccount:kube-system:aws-node" in graph["Role:shop-vpc-cni"].inputs["assumeRolePolicy"]


@pytest.mark.parametrize(
    ("name", "addon", "words"),
    [
        (CONTROLLER, {"identity": {"service_account": "a"}, "values": {"serviceAccount": {"name": "b"}}}, "differs"),
        ("aws-mountpoint-s3-csi-driver", {"identity": READ_ONLY}, "is required"),
    ],
)
def test_an_account_in_doubt_is_refused(eks, name, addon, words):
    with pytest.raises(ConfigError, match=f"{name}.identity.service_account: {words}"):
        eks(addons={name: addon})


@pytest.mark.parametrize(
    ("values", "address"),
    [
        ({"kubeProxyReplacement": "true"}, ["api.example.test", "443"]),
        ({"kubeProxyReplacement": False}, [None, None]),
        ({"kubeProxyReplacement": True, "k8sServiceHost": "auto"}, ["auto", None]),
    ],
)
def test_cilium_is_told_the_apis_address_in_kube_proxys_place(eks, values, address):
    sent = release(eks, "cilium", {"values": values}).inputs["values"]
    assert [sent.get("k8sServiceHost"), sent.get("k8sServicePort")] == address


def test_tolerations_are_added_to_those_of_an_agent(eks):
    sent = release(eks, "cilium", {"tolerations": [{"key": "gpu"}]}).inputs["values"]["tolerations"]
    assert [one.get("key") for one in sent] == [None, "gpu"]


def test_on_fargate_nothing_takes_the_kubelets_port(eks):
    assert release(eks, "cert-manager", {}, **FARGATE).inputs["values"]["webhook"] == {"securePort": 10260}
    assert release(eks, "metrics-server", {"form": "helm"}, **FARGATE).inputs["values"] == {"containerPort": 10251}


def test_a_fargate_profile_can_select_a_chart_by_its_labels(eks):
    selectors = [{"namespace": "external-dns", "labels": {"app.kubernetes.io/instance": "external-dns", "on": "pod"}}]
    addons = {"external-dns": {"values": {"podLabels": {"on": "pod"}}}}
    graph = eks(fargate_profiles={"dns": {"selectors": selectors}}, addons=addons)
    assert graph.waits("Release:shop-external-dns", "FargateProfile:shop-dns", "OpenIdConnectProvider:shop")


def test_an_unknown_chart_may_tolerate_a_taint_unless_its_values_say_otherwise(eks):
    tainted = {"system": {"taints": ["CriticalAddonsOnly=true:NoSchedule"]}}
    assert eks(node_pools=tainted, addons={"app": REMOTE}).waits("Release:shop-app", "shop-system-nodes")
    with pytest.raises(ConfigError, match="no pool can run app"):
        eks(node_pools=tainted, addons={"app": REMOTE | {"values": {"tolerations": []}}})


def test_a_startup_taint_keeps_no_addon_off_a_pool_here_or_in_the_pack(eks):
    graph = eks(node_pools={"a": {"taints": ["efs.csi.aws.com/agent-not-ready:NoExecute"]}})
    assert graph.waits("Addon:shop-coredns", "shop-a-nodes")
    assert STARTUP_TAINT == pools._STARTUP_TAINT
