"""What the provider is sent for an add-on's objects, and in which order."""

import pytest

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
