"""What the provider is sent for an add-on's objects, and in which order."""

import pytest

from firstup import ConfigError
from tests.addons.custom_kinds import CLUSTER, CRDS

CONTAINER = {"name": "app", "image": "app:1"}


def item(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def deployment(**container):
    return item("apps/v1", "Deployment", "app", spec={"template": {"spec": {"containers": [CONTAINER | container]}}})


def sent(graph, kind):
    (found,) = [one for one in graph.all(kind) if one.type.startswith("kubernetes:")]
    return found


def test_only_a_pods_real_image_is_respelled(eks):
    policy = item("kyverno.io/v1", "Policy", "images", spec={"containers": [{"image": "*:latest"}, CONTAINER]})
    job = item("batch/v1", "Job", "once", spec={"template": {"spec": {"containers": [CONTAINER]}}})
    graph = eks(addons={"app": {"manifests": [deployment(image="auto"), policy, job]}})
    images = [sent(graph, kind).inputs["spec"]["template"]["spec"]["containers"][0] for kind in ("Deployment", "Job")]
    assert [one["image"] for one in images] == ["auto", "docker.io/library/app:1"]
    assert sent(graph, "Policy").inputs["spec"] == policy["spec"]


GROUP = "secrets.example.com"
NEEDS_A_SECRET = deployment(envFrom=[{"secretRef": {"name": "db"}}])
MAKERS = [
    item(f"{GROUP}/v1", "Store", "vault"),
    item(f"{GROUP}/v1", "Fetch", "password", spec={"storeRef": {"name": "vault"}, "target": {"name": "db"}}),
    item(f"{GROUP}/v1", "Monitor", "metrics"),
]
WEBHOOK = item(
    "admissionregistration.k8s.io/v1",
    "ValidatingWebhookConfiguration",
    "app",
    webhooks=[{"rules": [{"apiGroups": [GROUP]}]}],
)


@pytest.mark.parametrize(
    ("beside", "late"),
    [
        ([], {"Monitor"}),
        ([item("v1", "Secret", "db")], {"Store", "Fetch", "Monitor"}),
        ([WEBHOOK], {"Store", "Fetch", "Monitor"}),
    ],
)
def test_what_makes_the_pods_secret_does_not_wait_for_them(eks, beside, late):
    graph = eks(addons={"app": {"manifests": [NEEDS_A_SECRET, *MAKERS, *beside]}})
    kinds = [one["kind"] for one in MAKERS]
    assert {kind for kind in kinds if graph.waits(sent(graph, kind).name, "Gate:shop-app")} == late


@pytest.mark.parametrize(("wait", "skipped"), [(False, "true"), (None, None)])
def test_wait_and_timeout_reach_an_object(eks, wait, skipped):
    addon = {"manifests": [item("networking.k8s.io/v1", "Ingress", "site")], "wait": wait, "timeout": "90s"}
    ingress = sent(eks(addons={"app": addon}), "Ingress")
    assert ingress.inputs["metadata"]["annotations"].get("pulumi.com/skipAwait") == skipped
    assert (ingress.request.customTimeouts.create, ingress.request.customTimeouts.update) == ("90s", "90s")


POLICY = "networking.k8s.io/v1", "NetworkPolicy", "app"


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (item(*POLICY, spec={"ingress": [{"form": []}]}), "spec.ingress[0].form (did you mean `from`?)"),
        (item(*POLICY, spec={"podSelector": {"match_labels": {}}}), "spec.podSelector.match_labels"),
        (
            deployment(resources={"limit": {}}, tty=True, colour=1),
            "`limits`?), nor spec.template.spec.containers[0].col",
        ),
        (item("v1", "ConfigMap", "app", stringData={"a": "b"}), "ConfigMap app has no field stringData"),
        (item("resource.k8s.io/v1", "ResourceClaim", "gpu", spec={"device": {}}), "spec.device (did you mean"),
    ],
)
def test_a_field_that_the_provider_would_drop_is_refused_by_name(eks, wrong, words):
    with pytest.raises(ConfigError, match=r"addons\.app\.manifests\[0\]") as caught:
        eks(addons={"app": {"manifests": [wrong]}})
    assert words in str(caught.value)


def test_free_keys_a_status_and_custom_kinds_are_not_taken_for_misspelt(eks):
    objects = [
        deployment(resources={"limits": {"example.com/gpu": 1}}) | {"status": {"anything": 1}},
        item(*POLICY, spec={"ingress": [{"from": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": []}}]}]}),
        item("resource.k8s.io/v1", "ResourceClaim", "gpu", spec={"devices": {}}),
        item("serving.knative.dev/v1", "Service", "app", spec={"traffic": []}),
    ]
    graph = eks(addons={"app": {"manifests": objects}})
    assert [sent(graph, one["kind"]).inputs["kind"] for one in objects] == [one["kind"] for one in objects]


@pytest.mark.parametrize("beside", [[], CRDS])
def test_a_kind_that_starts_with_cluster_gets_the_namespace_and_keeps_its_resources_name(eks, beside):
    role = item("rbac.authorization.k8s.io/v1", "ClusterRole", "reader")
    graph = eks(addons={"app": {"namespace": "data", "manifests": [CLUSTER, role, *beside]}})
    assert graph["shop-app-cluster-orders"].inputs["metadata"]["namespace"] == "data"
    assert "namespace" not in sent(graph, "ClusterRole").inputs["metadata"]


@pytest.mark.parametrize(
    ("scaler", "target", "ignored"),
    [
        (("autoscaling/v2", "HorizontalPodAutoscaler"), {"kind": "Deployment", "name": "app"}, ["spec.replicas"]),
        (("keda.sh/v1alpha1", "ScaledObject"), {"name": "app"}, ["spec.replicas"]),
        (("autoscaling/v2", "HorizontalPodAutoscaler"), {"kind": "StatefulSet", "name": "app"}, []),
    ],
)
def test_replicas_are_left_to_the_workloads_autoscaler(eks, scaler, target, ignored):
    graph = eks(addons={"app": {"manifests": [deployment(), item(*scaler, "app", spec={"scaleTargetRef": target})]}})
    assert list(sent(graph, "Deployment").request.ignoreChanges) == ignored


def test_a_job_before_the_nodes_is_waited_for_after_them(eks):
    job = item("batch/v1", "Job", "certificates", spec={"template": {"spec": {"containers": [CONTAINER]}}})
    graph = eks(addons={"app": {"manifests": [job], "phase": "before-nodes"}})
    assert sent(graph, "Job").inputs["metadata"]["annotations"]["pulumi.com/skipAwait"] == "true"
    assert graph["Gate:shop-app"].inputs["condition"]["type"] == "Complete"
    assert graph.waits("Gate:shop-app", "shop-system-nodes")


def test_many_objects_keep_their_order_with_edges_in_proportion(eks):
    def graph_of(count):
        kinds = [item("v1", "ServiceAccount", ""), deployment(), item(f"{GROUP}/v1", "Monitor", "")]
        objects = [kind | {"metadata": {"name": f"n{number}"}} for kind in kinds for number in range(count)]
        return eks(addons={"app": {"manifests": objects}})

    def edges(graph):
        return sum(len(one.edges) for one in graph.resources.values() if one.name.startswith("shop-app"))

    small, large = graph_of(10), graph_of(30)
    assert edges(large) <= 3 * edges(small)
    assert large.waits("shop-app-deployment-default-n0", "shop-app-serviceaccount-default-n29")
    assert large.waits("Gate:shop-app", "shop-app-deployment-default-n29")
    assert large.waits("shop-app-monitor-default-n0", "shop-app-n29-pods")
