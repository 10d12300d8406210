"""The teardown gate, its record and the look before a destroy, on objects in memory."""

import pytest

from firstup.automation.outside_objects import deleted_objects
from firstup.automation.state import State
from firstup.gates.probes import Job, outside_objects, teardown, teardown_record
from firstup.gates.status import Ready, Waiting
from firstup.gates.teardown import with_id
from firstup.kube.client import KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.objects import HELM_RELEASE, Ref

SERVICES = "/api/v1/namespaces/shop/services"


class Api(KubeClient):
    def __init__(self):
        self.objects = {}
        self.is_down = False

    def __exit__(self, *_):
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

    def send(self, method, path, body=None, **query):
        if self.is_down:
            raise ApiFault("server", "HTTP 503")
        if "dryRun" in query and self.policies:
            raise ApiFault("refused", "ValidatingAdmissionPolicy 'firstup-teardown' denied request")
        if "dryRun" in query or "limit" in query:
            return {"metadata": {}, "items": [item for at, item in self.objects.items() if at.startswith(path)]}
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
    monkeypatch.setattr("firstup.gates.probes.kubernetes.KubeClient", lambda _: api)
    api.add_balancer("stray")
    return api


def job(warn=print, **condition):
    return Job({"askCluster": True, "deleteOutsideObjects": True, **condition}, {}, warn=warn)


def run(probe, **condition):
    with probe(job(**condition)) as check:
        assert any(isinstance(check(), Ready) for _ in range(3))


def acts(api, **condition):
    run(teardown.probe, **condition)
    has_deleted = f"{SERVICES}/stray" not in api.objects
    assert bool(api.policies) == has_deleted
    return has_deleted


def test_an_id_is_given_once_and_a_gate_of_the_first_release_keeps_its_inputs():
    first, second = (with_id(Job({"cluster": "a"}, {})) for _ in range(2))
    assert first["id"] != second["id"]
    assert with_id(Job({"cluster": "b"}, {}, previous=first)) == {"cluster": "b", "id": first["id"]}
    assert with_id(Job({"cluster": "a"}, {}, previous={"cluster": "a"})) == {"cluster": "a"}


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_a_gate_of_the_first_release_acts_on_a_destroy(api, is_upgraded):
    if is_upgraded:
        run(teardown_record.arm, id="r", gate="")
    assert acts(api)


@pytest.mark.parametrize("old", [{"id": "old"}, {}])
def test_a_replaced_or_renamed_gate_leaves_the_cluster_to_its_successor(api, old):
    run(teardown_record.arm, id="first", gate=old.get("id", ""))
    run(teardown_record.arm, id="second", gate="new")
    run(teardown_record.disarm, id="first")
    assert not acts(api, **old)
    assert acts(api, id="new")


@pytest.mark.parametrize("gate", [{"id": "gate"}, {}])
def test_a_gate_whose_record_went_while_the_cluster_stayed_does_nothing(api, gate):
    run(teardown_record.arm, id="r", gate=gate.get("id", ""))
    run(teardown_record.disarm, id="r")
    assert not acts(api, **gate)


def test_a_gate_that_does_not_pass_takes_its_policy_along_and_a_late_look_cannot_put_it_back(api):
    with teardown.probe(job()) as check:
        assert isinstance(check(), Waiting)
        assert len(api.policies) == 2
    assert api.policies == []
    with teardown.probe(job()) as check:
        pass
    check()
    assert api.policies == []


def test_a_policy_that_could_not_be_removed_is_named_and_the_next_up_removes_it(api, monkeypatch):
    monkeypatch.setattr(teardown, "_REMOVAL_SECONDS", 0)
    warnings = []
    with teardown.probe(job(warn=warnings.append)) as check:
        check()
        api.is_down = True
    assert "kubectl delete validatingadmissionpolicybinding" in warnings[0]
    assert api.policies
    api.is_down = False
    run(teardown_record.arm, id="r", gate="gate")
    assert api.policies == []


def owned_by(kind, name):
    return {"ownerReferences": [{"apiVersion": "example.com/v1", "kind": kind, "name": name, "uid": name}]}


HELM = {"meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "shop"}
FLUX = {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}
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
    ],
)
def test_only_a_balancer_that_no_delete_of_the_stack_takes_along_is_refused_early(api, metadata, leaving, is_outside):
    api.add_balancer("stray", **metadata)
    for kind, name, owner in (("Proxy", "edge", ("Mesh", "main")), ("Mesh", "main", ("Proxy", "edge"))):
        about = {"name": name, **owned_by(*owner)}
        api.objects[f"/{kind}/{name}"] = {"apiVersion": "example.com/v1", "kind": kind, "metadata": about}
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
