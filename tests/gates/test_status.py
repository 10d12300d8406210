import pytest

from firstup._support.status import Failed, Ready, Waiting
from firstup.aws.session import aws_error_status
from firstup.clusters.teardown.status import holders_status, holds_cloud_resources, surviving_volumes
from firstup.gates.crd import crd_status
from firstup.gates.loop import Outcome
from firstup.gates.version import VersionGuard
from firstup.gates.webhook import dry_run_status, intercepts
from firstup.kube.conditions import condition_status
from firstup.kube.faults import ApiFault
from firstup.kube.nodes import nodes_status
from firstup.kube.objects import Ref
from firstup.kube.workloads import Wanted, workload_status
from tests.gates.objects import conditions, node, pod, rolled_out, workload

DNS = Wanted("Deployment", "kube-system", "coredns", configured_at="addons.coredns")
GPU = [{"key": "gpu", "value": "true", "effect": "NoSchedule"}]


def test_the_deadline_message_says_what_was_seen_why_and_what_to_do():
    nodes = [node(name, taints=GPU) for name in "abc"]
    status = workload_status(DNS, rolled_out(availableReplicas=0), [pod("p"), pod("q")], nodes)
    assert Outcome(status, 600).explain("shop-coredns").splitlines() == [
        "shop-coredns: not ready after 10m: 0 of 2 replicas available.",
        "Both pods are Pending: all 3 nodes carry the taint gpu=true:NoSchedule.",
        "Add a pool without that taint, or a toleration under addons.coredns. "
        "Then run `pulumi up` again; it resumes here.",
    ]


@pytest.mark.parametrize(
    ("found", "verdict", "seen"),
    [
        (rolled_out(), Ready, "2 of 2 replicas available"),
        (None, Waiting, "does not exist"),
        (rolled_out(generation=2), Waiting, "has not seen yet"),
        (rolled_out(updatedReplicas=1), Waiting, "1 up to date"),
        (rolled_out(replicas=3), Waiting, "1 old still running"),
        (workload({"replicas": 0}), Waiting, "wants no pods"),
        (workload({"paused": True}), Failed, "0 of 2"),
        (workload(conditions=conditions(Progressing={"reason": "ProgressDeadlineExceeded"})), Failed, "deadline"),
        (rolled_out(conditions=conditions(Progressing={"reason": "ProgressDeadlineExceeded"})), Ready, "2 of 2"),
    ],
)
def test_a_deployment_is_ready_only_when_its_current_revision_is(found, verdict, seen):
    status = workload_status(DNS, found)
    assert type(status) is verdict
    assert seen in status.seen


def test_a_daemon_set_with_no_node_is_ready_only_on_request():
    empty = workload(desiredNumberScheduled=0)
    assert isinstance(workload_status(Wanted("DaemonSet", "n", "d"), empty), Waiting)
    assert isinstance(workload_status(Wanted("DaemonSet", "n", "d", allow_zero=True), empty), Ready)


@pytest.mark.parametrize(
    ("strategy", "verdict"),
    [({"rollingUpdate": {"partition": 1}}, Ready), ({"type": "OnDelete"}, Ready), ({"type": "RollingUpdate"}, Waiting)],
)
def test_pods_held_back_on_purpose_count_as_up_to_date(strategy, verdict):
    found = rolled_out(spec={"updateStrategy": strategy}, updatedReplicas=1)
    assert type(workload_status(Wanted("StatefulSet", "n", "s"), found)) is verdict


@pytest.mark.parametrize(
    ("reason", "image", "verdict"),
    [
        ("InvalidImageName", "app:2", Failed),
        ("InvalidImageName", "old:1", Waiting),
        ("ImagePullBackOff", "app:2", Waiting),
    ],
)
def test_only_a_current_pod_that_can_never_start_is_terminal(reason, image, verdict):
    status = workload_status(DNS, workload(), [pod(waiting=reason, image=image, nodeName="a")])
    assert type(status) is verdict
    assert reason in status.cause


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (node("b", {"status": "False", "message": "cni plugin not initialized"}), "b: NotReady: cni plugin"),
        (node("b", unschedulable=True), "b: cordoned"),
        (node("b", taints=[{"key": "node.kubernetes.io/not-ready"}]), "b: still tainted"),
    ],
)
def test_a_node_that_cannot_take_pods_does_not_count(second, cause):
    status = nodes_status([node("a", taints=GPU), second], 2, "pool=x")
    assert (type(status), status.seen) == (Waiting, "1 of 2 nodes Ready")
    assert cause in status.cause


def test_a_crd_must_be_established_and_discoverable():
    crd = {"metadata": {}, "status": {"conditions": conditions(Established="True")}}
    clash = {"metadata": {}, "status": {"conditions": conditions(NamesAccepted="False")}}
    assert [type(crd_status("x", *case)) for case in [(crd, True), (crd, False), (clash, False)]] == [
        Ready,
        Waiting,
        Failed,
    ]


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        (conditions(Ready="True"), Ready),
        (conditions(Ready={"status": "True", "observedGeneration": 1}), Waiting),
        (conditions(Ready="False"), Waiting),
        (conditions(Ready="False", Stalled="True"), Failed),
    ],
)
def test_a_condition_counts_for_the_current_generation(found, verdict):
    item = {"metadata": {"generation": 2}, "status": {"conditions": found}}
    assert type(condition_status("Issuer x", item, "Ready", "True")) is verdict


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        (None, Ready),
        (ApiFault("forbidden", 'admission webhook "x" denied the request'), Ready),
        (ApiFault("server", 'failed calling webhook "x": connection refused'), Waiting),
        (ApiFault("forbidden", "cannot create issuers"), Waiting),
        (ApiFault("refused", "spec.foo: Required value"), Failed),
    ],
)
def test_a_webhooks_denial_is_an_answer(fault, verdict):
    assert type(dry_run_status("Issuer", fault)) is verdict


def test_a_dry_run_counts_only_if_a_webhook_is_on_its_path():
    hooks = [{"webhooks": [{"rules": [{"operations": ["CREATE"], "apiGroups": ["a.io"], "resources": ["*/*"]}]}]}]
    assert intercepts(hooks, "a.io", "issuers")
    assert not intercepts(hooks, "", "services")


@pytest.mark.parametrize(
    ("old", "new", "steps", "refused"),
    [
        ("1.33", "1.34", True, None),
        ("1.34.3", "1.34.1", True, None),
        ("1.9", "1.10", True, None),
        ("1.32", "1.34", True, 'to "1.33" first'),
        ("1.34", "1.32", True, "because."),
        ("v1.9.3-eksbuild.9", "v1.12.0-eksbuild.1", False, None),
        ("v1.11.4-eksbuild.2", "1.11.3", False, "because."),
        ("1.11.4", "latest", False, None),
        ("1.34", "04da6b54-80e4-46f7-96ec-b56ff0331ba9", True, None),
    ],
)
def test_versions_go_up_and_kubernetes_by_one_minor(old, new, steps, refused):
    rest = {"subject": "It", "whyNotDown": "because.", "configuredAt": "version", "minorSteps": steps}
    message = VersionGuard.refusal({"version": old}, {"version": new, **rest})
    assert message is None if refused is None else refused in message


@pytest.mark.parametrize(
    ("code", "verdict", "backs_off"),
    [("ThrottlingException", Waiting, True), ("ExpiredToken", Waiting, True), ("AccessDenied", Failed, False)],
)
def test_aws_errors(code, verdict, backs_off):
    status = aws_error_status(code, "text")
    assert (type(status), getattr(status, "retry_after", 0) > 0) == (verdict, backs_off)


def test_a_refusal_from_aws_is_not_blamed_on_the_network():
    assert aws_error_status("TargetGroupNotFound", "text").seen == "AWS refuses the request"
    assert aws_error_status("EndpointConnectionError", "text").seen == "the AWS API gives no answer"


ADDRESS = {"loadBalancer": {"ingress": [{"hostname": "x"}]}}


@pytest.mark.parametrize(
    ("kind", "item", "holds"),
    [
        ("Service", {"spec": {"type": "LoadBalancer"}, "status": ADDRESS}, True),
        ("Service", {"spec": {"type": "LoadBalancer"}}, False),
        ("Ingress", {"spec": {"ingressClassName": "nginx"}, "status": ADDRESS}, False),
        ("Ingress", {"metadata": {"finalizers": ["group.ingress.k8s.aws/shared"]}}, True),
        ("NodeClaim", {"spec": {"nodeClassRef": {"group": "karpenter.k8s.aws"}}}, True),
        ("NodeClaim", {"spec": {"nodeClassRef": {"group": "eks.amazonaws.com"}}}, False),
    ],
)
def test_which_objects_hold_cloud_resources(kind, item, holds):
    assert holds_cloud_resources(kind, {"metadata": {}, **item}) is holds


def test_an_outside_service_fails_a_teardown_and_a_leaving_one_only_delays_it():
    ref = Ref("", "Service", "web", "front")
    staying = holders_status({ref: {"metadata": {}}}, may_still_go=False)
    assert isinstance(staying, Failed)
    assert "Service web/front" in staying.seen
    assert isinstance(holders_status({ref: {"metadata": {"deletionTimestamp": "t"}}}, may_still_go=False), Waiting)


def test_volumes_that_survive_are_named():
    def volume(handle, phase):
        spec = {"csi": {"volumeHandle": handle}, "claimRef": {"namespace": "db", "name": "data"}}
        return {"spec": {**spec, "persistentVolumeReclaimPolicy": "Delete"}, "status": {"phase": phase}}

    assert surviving_volumes([volume("vol-1", "Bound"), volume("vol-2", "Released")]).endswith(": vol-1 (db/data).")
