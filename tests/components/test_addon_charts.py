"""What Helm is sent for a chart, and what firstup concludes from its values."""

import json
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


def test_ciliums_operator_needs_a_pool_and_keeps_its_own_tolerations(eks):
    tolerant = {"tolerations": [{"key": "gpu", "operator": "Exists"}]}
    fields = {"node_pools": {"system": {"taints": ["gpu=yes:NoSchedule"]}}}
    with pytest.raises(ConfigError, match="no pool can run the operator of cilium: `system` has the taint gpu"):
        eks(addons={"coredns": tolerant, "cilium": {}}, **fields)
    sent = eks(addons={"coredns": tolerant, "cilium": tolerant}, **fields)["Release:shop-cilium"].inputs["values"]
    assert {"gpu", "node.kubernetes.io/not-ready"} < {one["key"] for one in sent["operator"]["tolerations"]}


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


def test_cert_managers_gates_take_the_place_of_its_hook(eks):
    sent = release(eks, "cert-manager", {"values": {"installCRDs": True}}).inputs["values"]
    assert sent["startupapicheck"] == {"enabled": False}


def test_a_release_may_have_its_own_name_and_gates_follow_it(eks):
    graph = eks(addons={"cert-manager": {"release_name": "certs"}})
    assert graph["Release:shop-cert-manager"].inputs["name"] == "certs"
    assert graph["Gate:shop-cert-manager"].inputs["condition"]["name"] == "certs-cert-manager"
    assert graph["shop-cert-manager-custody"].inputs["condition"]["holds"] == ["v3/helm.sh/Release/cert-manager/certs"]


def test_values_files_lie_under_values_in_their_order(eks):
    Path("all.yaml").write_bytes(b"\xef\xbb\xbfpublic: no\r\nlimits: {cpu: 1, memory: 1Gi}\r\nzones: [a, b]\r\n")
    Path("empty.yaml").write_text("# Nothing yet\n")
    Path("own.yaml").write_text("limits: {cpu: 2}\nzones: [c]\nserviceAccount: {name: own}\n")
    addon = {"values_files": ["all.yaml", "empty.yaml", "own.yaml"], "values": {"limits": {"memory": "2Gi"}}}
    graph = eks(addons={"app": REMOTE | addon | {"identity": READ_ONLY}})
    sent = graph["Release:shop-app"].inputs["values"]
    assert (sent["public"], sent["limits"], sent["zones"]) == (False, {"cpu": 2, "memory": "2Gi"}, ["c"])
    assert graph["PodIdentityAssociation:shop-app"].inputs["serviceAccount"] == "own"


def test_a_plain_password_is_sent_as_a_secret(eks):
    sent = release(eks, "app", {"chart": {"name": "oci://charts.example.com/app", "username": "me", "password": "pw"}})
    assert sent.inputs["repositoryOpts"] == {"username": "me", "password": "pw"}
    assert "repositoryOpts" in sent.secret_inputs


@pytest.mark.parametrize(
    ("addon", "words"),
    [
        ({"values_files": ["absent.yaml"]}, r"values_files\[0\]: cannot be read: No such file"),
        ({"values_files": ["list.yaml"]}, r"values_files\[0\]: list.yaml must hold `key: value` lines"),
        ({"release_name": "a" * 54}, "release_name: names a Helm release"),
        ({"release_name": "twin", "namespace": "twin"}, "twin: is the same Helm release as `app`"),
        ({"chart": {"username": "me"}}, "chart.password: is required"),
    ],
)
def test_what_helm_could_not_take_is_refused(eks, addon, words):
    Path("list.yaml").write_text("- a\n")
    with pytest.raises(ConfigError, match=words):
        eks(addons={"app": REMOTE | addon, "twin": REMOTE})


def test_cilium_gets_its_image_and_its_role_where_its_chart_reads_them(eks):
    addon = {"image": "mirror.example.com/cilium:v1.20.1", "identity": {"mode": "irsa"}}
    sent = release(eks, "cilium", addon).inputs["values"]
    assert sent["image"] == {"override": addon["image"]}
    assert "eks.amazonaws.com/role-arn" in sent["serviceAccounts"]["operator"]["annotations"]


@pytest.mark.parametrize(("mode", "is_chained"), [("aws-cni", True), ("portmap", False)])
def test_cilium_behind_the_vpc_cni_leaves_it_the_addresses(eks, mode, is_chained):
    graph = eks(addons={"cilium": {"values": {"cni": {"chainingMode": mode}}}})
    assert ("Addon:shop-vpc-cni" in graph) == is_chained
    assert ("Role:shop-cilium" in graph) == ('"eni"' in json.dumps(graph["Release:shop-cilium"].inputs)) != is_chained
    assert graph.waits("NodeGroup:shop-system", "Release:shop-cilium")


@pytest.mark.parametrize(
    ("name", "addon", "is_gated"),
    [
        ("app", REMOTE, True),
        ("metrics-server", {"form": "helm"}, True),
        ("cert-manager", {}, False),
        ("app", REMOTE | {"ready": [{"deployment": "web"}]}, False),
        ("app", REMOTE | {"wait": False}, False),
        ("app", REMOTE | {"owner": "bootstrap"}, False),
    ],
)
def test_a_release_says_what_to_wait_for_unless_that_is_listed(eks, name, addon, is_gated):
    assert (f"Gate:shop-{name}-release" in eks(addons={name: addon})) == is_gated


def test_the_pods_of_a_chart_before_the_nodes_are_awaited_after_them(eks):
    graph = eks(addons={"agent": REMOTE | {"phase": "before-nodes", "release_name": "watch"}})
    assert graph.waits("Gate:shop-agent-release", "Release:shop-agent", "shop-system-nodes")
    assert graph["Gate:shop-agent-release"].inputs["condition"]["name"] == "watch"
