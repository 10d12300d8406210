"""Add-ons' order, forms and owners, as a graph."""

import pytest

from firstup.kube.images import Image

CONTROLLER = "shop-aws-load-balancer-controller"
SKIP_DNS = "controlplane.cluster.x-k8s.io/skip-coredns"
CHART = {"chart": {"name": "app", "repository": "https://charts.example.com"}, "version": "1.0.0"}
MANIFESTS = """
apiVersion: example.com/v1
kind: Widget
metadata: {name: one}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns}
spec:
  template:
    spec:
      containers: [{name: coredns, image: "IMAGE"}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
---
apiVersion: v1
kind: Secret
metadata: {name: key}
stringData: {key: hunter2}
---
apiVersion: v1
kind: Namespace
metadata: {name: tools}
"""


def manifests(image="coredns/coredns:1.6.2"):
    return {"manifests": [MANIFESTS.replace("IMAGE", image)], "namespace": "tools"}


def test_the_tail_is_dns_then_the_controller_then_the_teardown_gate_then_balancer_owners(eks):
    graph = eks(addons={"aws-load-balancer-controller": {}, "app": CHART, "cert-manager": {}, "aws-efs-csi-driver": {}})
    assert graph.waits(
        f"Release:{CONTROLLER}", "Gate:shop-coredns", f"{CONTROLLER}-identity", f"RolePolicy:{CONTROLLER}"
    )
    assert graph.waits("Release:shop-app", f"{CONTROLLER}-webhook", "shop-teardown")
    assert graph.waits("Release:shop-cert-manager", f"{CONTROLLER}-webhook"), "its Services meet the webhook"
    assert not graph.waits("Release:shop-cert-manager", "shop-teardown")
    assert not graph.waits("Addon:shop-aws-efs-csi-driver", "Gate:shop-coredns")
    values = graph[f"Release:{CONTROLLER}"].inputs["values"]
    assert values == {"clusterName": "shop-dev", "region": "eu-west-1", "vpcId": "vpc-1"}


def test_a_stated_need_wins_over_an_implied_one(eks):
    graph = eks(addons={"aws-load-balancer-controller": {"needs": ["cert-manager"]}, "cert-manager": {}})
    assert graph.waits(f"Release:{CONTROLLER}", "shop-cert-manager-webhook")


def test_cilium_takes_the_cnis_place_and_is_not_awaited_before_the_nodes(eks):
    graph = eks(addons={"cilium": {"values": {"ipam": {"operator": {}}}}})
    release = graph["Release:shop-cilium"].inputs
    assert "Addon:shop-vpc-cni" not in graph
    assert graph.waits("NodeGroup:shop-system", "Release:shop-cilium")
    assert graph.waits("Gate:shop-cilium", "shop-system-nodes")
    assert release["skipAwait"]
    assert release["values"]["ipam"] == {"mode": "eni", "operator": {}}


def test_irsa_annotates_the_account_and_trusts_only_it(eks):
    graph = eks(addons={"aws-ebs-csi-driver": {"identity": {"mode": "irsa"}}})
    name = "shop-aws-ebs-csi-driver"
    assert graph[f"Addon:{name}"].inputs["serviceAccountRoleArn"].endswith(f"role/{name}")
    assert "system:serviceaccount:kube-system:ebs-csi-controller-sa" in graph[f"Role:{name}"].inputs["assumeRolePolicy"]
    assert graph.waits(f"Addon:{name}", "OpenIdConnectProvider:shop", f"{name}-AmazonEBSCSIDriverPolicy")


def test_manifests_go_in_waves_with_gates_between(eks):
    graph = eks(addons={"app": manifests()})
    crd = "Gate:shop-app-customresourcedefinition-widgets.example.com"
    assert graph.waits("shop-app-deployment-tools-coredns", "shop-app-namespace-tools", crd)
    assert graph.waits("shop-app-widget-tools-one", crd, "Gate:shop-app")
    assert graph["shop-app-secret-tools-key"].secret_inputs == {"stringData"}


def test_the_provider_deletes_all_but_namespaces_and_crds(eks):
    graph = eks(addons={"app": manifests(), "chart": CHART})
    made = {one.type.rpartition(":")[2]: one.request for one in graph.resources.values() if "kubernetes:" in one.type}
    assert {kind for kind, one in made.items() if one.retainOnDelete} == {"Namespace", "CustomResourceDefinition"}
    assert {"Release", "Deployment", "Secret", "Widget"} < made.keys()


def test_only_a_before_nodes_chart_goes_with_the_control_plane(eks):
    graph = eks(addons={"cilium": {}, "app": CHART})
    going = {one.name for one in graph.resources.values() if one.request.deletedWith == graph["Cluster:shop"].urn}
    assert "shop-cilium" in going
    assert not {"shop-app", "shop-coredns", "shop-kube-proxy"} & going


def test_an_external_addon_is_waited_for_only_if_asked(eks):
    quiet, awaited = (eks(addons={"coredns": {"owner": "external", "wait": wait}}) for wait in (None, True))
    assert "shop-coredns" not in quiet
    assert "Addon:shop-coredns" not in awaited
    assert awaited.waits("kubernetes:shop", "Gate:shop-coredns")


def test_an_external_coredns_needs_no_pool_that_could_run_it(eks):
    graph = eks(node_pools={"a": {"taints": ["a=b"]}}, addons={"coredns": {"owner": "external"}})
    assert graph["shop-coredns-custody"].inputs["condition"]["owner"] == "external"


@pytest.mark.parametrize("value", ["", "false", False, None])
def test_a_skip_annotation_means_bootstrap_whatever_its_value(eks, value):
    graph = eks(annotations={SKIP_DNS: value})
    assert "Addon:shop-coredns" not in graph
    assert graph["shop-coredns-install"].inputs["kind"] == "eks-addon-once"
    assert "Addon:shop-kube-proxy" in graph


def test_an_unset_owner_is_the_clusters_default(eks):
    graph = eks(addon_owner="bootstrap", addons={"coredns": {"owner": None}, "kube-proxy": {"owner": "firstup"}})
    assert [one.name for one in graph.all("Addon") if one.request.custom] == ["shop-kube-proxy"]
    assert graph.waits("NodeGroup:shop-system", "shop-vpc-cni-install")


@pytest.mark.parametrize("form", [manifests, lambda image: {**CHART, "image": image}])
@pytest.mark.slow
def test_two_spellings_of_an_image_give_the_same_resources(eks, form):
    graphs = [
        eks(addons={"coredns": form(image)}) for image in ("coredns/coredns:1.6.2", "docker.io/coredns/coredns:1.6.2")
    ]
    first, second = ({urn: one.inputs for urn, one in graph.resources.items()} for graph in graphs)
    assert first == second
    assert graphs[0]["shop-coredns-version"].inputs["condition"]["version"] == "1.6.2"


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("nginx", "docker.io/library/nginx:latest"),
        ("index.docker.io/nginx:1", "docker.io/library/nginx:1"),
        ("localhost/app", "localhost/app:latest"),
        ("host:5000/app", "host:5000/app:latest"),
        ("registry.k8s.io/pause:3.10", "registry.k8s.io/pause:3.10"),
        ("app@sha256:" + "a" * 64, "docker.io/library/app@sha256:" + "a" * 64),
    ],
)
def test_canonical_images(written, canonical):
    assert str(Image.parse(written)) == canonical == str(Image.parse(canonical))


@pytest.mark.parametrize("written", ["", "App", "a b", "a:", "f" * 64, "a//b"])
def test_what_is_no_image(written):
    with pytest.raises(ValueError, match="image reference"):
        Image.parse(written)
