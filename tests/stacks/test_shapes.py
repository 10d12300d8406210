"""Other shapes of cluster, each up and down in its own order."""

import pytest

from tests.stacks.pieces import SMALL, WITH_A_WORKLOAD, crd
from tests.support.processes import aws
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack

pytestmark = pytest.mark.engine

SHAPES = {
    "fargate": {"node_pools": {}, "fargate_profiles": {"all": {"selectors": ["kube-system", "default"]}}},
    "cilium-and-irsa": {"addons": {"cilium": {}, "aws-efs-csi-driver": {"identity": {"mode": "irsa"}}}},
}


def up_and_down(shape):
    stack = Stack()
    stack.describe({**SMALL, **SHAPES[shape]})
    stack.up()
    assert stack.get("deployment", "web")["status"]["availableReplicas"] == 1
    stack.preview("--expect-no-changes")
    stack.destroy()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.long
def test_a_shape_comes_up_and_goes_down(sandbox, shape):
    sandbox.project(WITH_A_WORKLOAD)
    run = sandbox.call(up_and_down, shape)
    assert run.status == 0, run.output
    assert run.hazards == []


def private_endpoint():
    stack = Stack()
    stack.describe({**SMALL, "endpoint": {"public": False, "reachable": False}})
    stack.up()
    assert (
        aws("eks", "describe-addon", "--cluster-name=shop-dev", "--addon-name=coredns")["addon"]["status"] == "ACTIVE"
    )
    stack.kubectl("get", "nodes", "--request-timeout=2s", ok=False)
    stack.destroy()


@pytest.mark.long
def test_a_private_endpoint_is_gated_on_the_clouds_status(sandbox):
    sandbox.project(shipped_program())
    run = sandbox.call(private_endpoint)
    assert run.status == 0, run.output


def somebody_elses_cluster():
    owner, guest = Stack("owner"), Stack("guest")
    owner.describe(SMALL)
    owner.up()
    kubeconfig = owner.pulumi("stack", "output", "kubeconfig", "--show-secrets")
    before = {item["metadata"]["name"] for item in owner.get("deployments", "-A")["items"]}

    addons = {"metrics-server": {}, "kinds": {"manifests": [crd("Widget", "example.com")]}}
    guest.describe({"kind": "existing", "eks_cluster_name": "shop-owner", "addons": {"kinds": addons["kinds"]}})
    guest.up()
    guest.describe({"kind": "existing", "addons": addons})
    guest.pulumi("config", "set", "--secret", "--path", "firstup:cluster.kubeconfig", kubeconfig)
    guest.up()
    assert not [change for change in guest.changes() if change.startswith("replace")]
    assert "get-token" not in guest.export(), "a secure value inside the object stays secret"
    assert owner.get("deployment", "metrics-server", "-n", "kube-system")["status"]["availableReplicas"]

    guest.destroy()
    assert {item["metadata"]["name"] for item in owner.get("deployments", "-A")["items"]} == before


def test_an_existing_cluster_gets_addons_and_is_left_as_it_was(sandbox):
    sandbox.project(shipped_program())
    run = sandbox.call(somebody_elses_cluster)
    assert run.status == 0, run.output
    assert run.hazards == []
