"""The teardown gate, its record and the look before a destroy, on objects in memory."""

from functools import partial

import pytest

from firstup._support.status import Failed, Ready, Waiting
from firstup.automation.outside_objects import deleted_objects
from firstup.automation.state import State
from firstup.clusters.teardown import gate as teardown
from firstup.clusters.teardown import outside_objects
from firstup.clusters.teardown.gate import Teardown
from firstup.clusters.teardown.record import TeardownHold, TeardownRecord
from firstup.gates.base import GateRun
from firstup.kube.client import KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.objects import HELM_RELEASE, Ref
from tests.support.gates import cleaning_up, polling

SERVICES = "/api/v1/namespaces/shop/services"

claim, tear_down = partial(polling, Teardown), partial(cleaning_up, Teardown)
arm, disarm = partial(polling, TeardownRecord), partial(cleaning_up, TeardownRecord)


class Api(KubeClient):
    def __init__(self):
        self.objects = {}
        self.is_down = False

    def close(self):
        pass

    @property
    def policies(self):
        return [path for path in self.objects if "validatingadmission" in path]

    def add_balancer(self, name, **metadata):
        self.objects[f"{SERVICES}/{name}"] = {
            "metadata": {"name": name, "namespace": "shop", **metadata},
            "spec": {"type": "LoadBalancer"},
            "status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}},
        }

    def collection(self, api_version, kind, namespace=None):
        return SERVICES if kind == "Service" else f"/{kind}"

    def collection_in_group(self, group, kind, namespace=None):
        return self.collection(group, kind)

    def send(self, method, path, body=None, **query):
        if self.is_down:
            raise ApiFault("server", "HTTP 503")
        if "dryRun" in query and self.policies:
            raise ApiFault("refused", "ValidatingAdmissionPolicy 'firstup-teardown' denied request")
        if "dryRun" in query or "limit" in query:
            return {"metadata": {}, "items": [item for at, item in self.objects.items() if at.startswith(f"{path}/")]}
        if method == "POST":
            return self.objects.setdefault(f"{path}/{body['metadata']['name']}", body)
        if path not in self.objects:
            raise ApiFault("missing", "HTTP 404")
        if method == "PUT":
            self.objects[path] = body
        return self.objects.pop(path) if method == "DELETE" else self.objects[path]


@pytest.fixture
def api(monkeypatch):
    api = Api()
    monkeypatch.setattr("firstup.gates.connection.KubeClient", lambda _: api)
    api.add_balancer("stray")
    return api


def job(warn=print, found=None, previous=None, **condition):
    condition = {"askCluster": True, "deleteOutsideObjects": True, **condition}
    return GateRun(condition, {}, warn=warn, found=found or {}, previous=previous)


def run(probe, **fields):
    """Gives what the gate stores."""
    with probe(job(**fields)) as check:
        return next(status for status in (check() for _ in range(3)) if isinstance(status, Ready)).found


def record_for(gate):
    """Creates a record gate, and gives what deletes it."""
    condition = {"gate": gate.get("id", "")}
    found = run(arm, **condition)
    return lambda: run(disarm, found=found, **condition)


def acts(api, gate):
    run(tear_down, found=gate)
    has_deleted = f"{SERVICES}/stray" not in api.objects
    assert bool(api.policies) == has_deleted
    return has_deleted


@pytest.fixture(params=["0.1.0", "later"])
def gate(request, api):
    return {} if request.param == "0.1.0" else run(claim)


@pytest.mark.parametrize("has_record", [False, True])
def test_a_gate_acts_on_a_destroy_also_after_an_update(api, gate, has_record):
    if has_record:
        record_for(gate)
    assert acts(api, run(claim, found=gate, previous={}))


@pytest.mark.parametrize("is_record_renamed", [False, True])
def test_a_replaced_or_renamed_gate_leaves_the_cluster_to_its_successor(api, gate, is_record_renamed):
    delete_record = record_for(gate)
    successor = run(claim)
    if is_record_renamed:
        record_for(successor)
        delete_record()
    assert not acts(api, gate)
    assert acts(api, successor)


def test_a_replaced_record_leaves_the_gate_armed(api, gate):
    delete_first = record_for(gate)
    record_for(gate)
    delete_first()
    assert acts(api, gate)


@pytest.mark.parametrize("is_replaced_alone", [False, True])
def test_a_gate_whose_record_went_while_the_cluster_stayed_does_nothing(api, gate, is_replaced_alone):
    delete_record = record_for(gate)
    gate = run(claim) if is_replaced_alone else gate
    delete_record()
    assert not acts(api, gate)


@pytest.mark.parametrize("way_on", ["the gate passes", "the gate is skipped", "up"])
def test_the_pools_are_held_only_while_the_gate_has_begun_and_not_passed(api, gate, way_on, monkeypatch):
    def is_held():
        with cleaning_up(TeardownHold, job(gate="shop-teardown")) as check:
            return isinstance(check(), Failed)

    assert not is_held()
    with tear_down(job(found=gate, deleteOutsideObjects=False)) as check:
        check()
    assert is_held()
    if way_on == "the gate passes":
        assert acts(api, gate)
    elif way_on == "up":
        record_for(gate)
    else:
        monkeypatch.setenv("FIRSTUP_SKIP_GATES", "shop-teardown")
    assert not is_held()


def test_a_gate_that_does_not_pass_takes_its_policy_along_and_a_late_look_cannot_put_it_back(api):
    with tear_down(job()) as check:
        assert isinstance(check(), Waiting)
        assert len(api.policies) == 2
    assert api.policies == []
    with tear_down(job()) as check:
        pass
    check()
    assert api.policies == []


def test_a_policy_that_could_not_be_removed_is_named_and_the_next_up_removes_it(api, monkeypatch):
    monkeypatch.setattr(teardown, "_REMOVAL_SECONDS", 0)
    warnings = []
    with tear_down(job(warn=warnings.append)) as check:
        check()
        api.is_down = True
    assert "kubectl delete validatingadmissionpolicybinding" in warnings[0]
    assert api.policies
    api.is_down = False
    record_for({})
    assert api.policies == []


def owned_by(kind, name):
    return {"ownerReferences": [{"apiVersion": "example.com/v1", "kind": kind, "name": name, "uid": name}]}


HELM = {"meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "shop"}
FLUX = {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}
ARGO = {"annotations": {"argocd.argoproj.io/tracking-id": "shop:/Service:shop/stray"}}
RELEASE = Ref(*HELM_RELEASE, "shop", "web")


@pytest.mark.parametrize(
    ("metadata", "leaving", "is_outside"),
    [
        ({}, Ref("", "Service", "shop", "stray"), False),
        ({}, Ref("", "Service", "other", "stray"), True),
        ({}, Ref("", "Namespace", "", "shop"), False),
        ({"deletionTimestamp": "2026-01-01T00:00:00Z"}, RELEASE, False),
        ({"annotations": HELM}, RELEASE, False),
        ({"annotations": HELM}, RELEASE._replace(name="other"), True),
        ({"annotations": HELM | {"helm.sh/resource-policy": "keep"}}, RELEASE, True),
        (owned_by("Proxy", "edge"), Ref("example.com", "Mesh", "", "main"), False),
        (owned_by("Proxy", "edge"), RELEASE, True),
        (owned_by("Proxy", "gone"), RELEASE, False),
        (FLUX, Ref("kustomize.toolkit.fluxcd.io", "Kustomization", "flux-system", "root"), False),
        (FLUX, RELEASE, True),
        (ARGO, RELEASE, False),
        (ARGO, RELEASE._replace(name="other"), True),
    ],
)
def test_only_a_balancer_that_no_delete_of_the_stack_takes_along_is_refused_early(api, metadata, leaving, is_outside):
    api.add_balancer("stray", **metadata)
    for kind, name, owner in (("Proxy", "edge", ("Mesh", "main")), ("Mesh", "main", ("Proxy", "edge"))):
        about = {"name": name, **owned_by(*owner)}
        api.objects[f"/{kind}/{name}"] = {"apiVersion": "example.com/v1", "kind": kind, "metadata": about}
    charted = {"name": "shop", "namespace": "argocd", "annotations": HELM}
    api.objects["/Application/shop"] = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": charted,
    }
    gate = {"name": "shop-teardown", "condition": {"askCluster": True}, "access": {}, "timeout": 600}
    refusal = outside_objects.refusal(gate, {leaving})
    assert ("Service shop/stray" in refusal["observation"]) if is_outside else refusal is None


def test_an_object_that_is_retained_read_patched_or_left_to_the_cluster_is_not_one_that_a_destroy_deletes():
    def service(name, token="kubernetes:core/v1:Service", **options):
        outputs = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "namespace": "shop"}}
        return {"type": token, "custom": True, "outputs": outputs, **options}

    resources = [
        service("own"),
        service("retained", retainOnDelete=True),
        service("read", external=True),
        service("patched", "kubernetes:core/v1:ServicePatch"),
        service("left", deletedWith="urn:pulumi:dev::test::firstup:eks:Cluster$aws:eks/cluster:Cluster::shop"),
        {"type": "kubernetes:helm.sh/v3:Release", "custom": True, "outputs": {"name": "web", "namespace": "shop"}},
    ]
    state = State({"deployment": {"resources": resources}})
    assert list(deleted_objects(state)) == [Ref("", "Service", "shop", "own"), RELEASE]
