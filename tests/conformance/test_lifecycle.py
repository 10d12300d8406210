"""A client that we did not write judges both our inputs and the simulator. One run in the sandbox serves all tests."""

import json

import pytest
from botocore import xform_name

from firstup_sandbox.aws.eks.service import _OPERATION_MODULES
from firstup_sandbox.plugins.aws.provider import RESOURCES
from tests.conformance import iam, lifecycle, tofu
from tests.conformance.recorder import model_of
from tests.support.sandbox import Sandbox

pytestmark = pytest.mark.conformance
each_kind = pytest.mark.parametrize("kind", ["eks", "kubeadm"])


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    tofu.install()
    sandbox = Sandbox(tmp_path_factory.mktemp("lifecycle"))
    run = sandbox.call(lifecycle.live_through_both)
    print(run.output)
    assert run.status == 0
    written = json.loads((sandbox.folder / lifecycle.REPORT).read_text())
    for kind in ("eks", "kubeadm"):
        assert "error" not in written[kind], written[kind]["error"]
    return written | {"hazards": run.hazards}


@each_kind
def test_everything_is_created_and_a_second_plan_is_empty(report, kind):
    assert set(report[kind]["created"].values()) == {True}
    assert report[kind]["drift"] == {}


@each_kind
def test_later_changes_are_made_and_leave_no_drift(report, kind):
    assert report[kind]["drift after changes"] == {}
    assert {"eks": "eks:UpdateClusterVersion", "kubeadm": "ec2:DeleteTags"}[kind] in report[kind]["actions"]


def test_a_destroy_leaves_nothing(report):
    assert (report["eks"]["destroyed"], report["kubeadm"]["destroyed"], report["left"]) == (True, True, [])
    # The gate that prevents the first is no AWS resource, and so is left out. The tour provokes the second.
    assert [hazard for hazard in report["hazards"] if hazard != "pod-without-identity"] == ["delete-refused"]


def test_what_adopt_describes_is_imported_with_no_change(report):
    # The control plane, a pool, a Fargate profile and five add-ons.
    assert report["eks"]["adoption"] == {"imported": 8, "left": [], "changes": {}}


def test_the_gates_read_what_the_real_provider_made(report):
    assert report["eks"]["gates"] == {"is gone": False, "balancers": "Ready", "interfaces": "Ready"}
    assert report["kubeadm"]["gates"] == {"balancer": "Ready", "targets": "Waiting"}  # No host was booted.


def test_the_stand_in_replaces_just_what_the_real_provider_does(report):
    verdicts = report["eks"]["replacement"] | report["kubeadm"]["replacement"]
    differing = {name: both for name, both in verdicts.items() if both[0] != both[1]}
    # The real provider gives a moved association a new ID, which no update of a Pulumi plugin can do.
    assert differing == {"RouteTableAssociation.routeTableId": ["update", "replace"]}
    assert {real for real, _ in verdicts.values()} == {"update", "replace"}
    # No component makes these two.
    untried = {token.rpartition(":")[2] for token in RESOURCES} - {name.partition(".")[0] for name in verdicts}
    assert untried == {"Policy", "Zone"}


def test_every_reply_fits_botocores_model(report):
    assert [*report["eks"]["faults"], *report["eks"]["tour"]["faults"], *report["kubeadm"]["faults"]] == []


def test_every_simulated_eks_operation_was_called(report):
    simulated = {
        f"eks:{name}"
        for name in model_of("eks").operation_names
        if any(hasattr(module, xform_name(name)) for module in _OPERATION_MODULES)
    }
    assert simulated - {*report["eks"]["actions"], *report["eks"]["tour"]["actions"]} == set()


def test_refusals_have_the_codes_of_eks(report):
    invalid, in_use = "InvalidParameterException", "ResourceInUseException"
    assert report["eks"]["tour"]["refusals"] == [
        *(invalid, invalid, in_use, in_use, "ResourceNotFoundException"),
        *(invalid, invalid, invalid, in_use, "NotFoundException"),
    ]


@each_kind
def test_the_manuals_policies_hold_the_calls_that_were_made(report, kind):
    statements = [*iam.documented()["network"], *iam.documented()[kind]]
    allowed = {action for statement in statements for action in statement["Action"]}
    said_recorded = {action for each in statements if each["Sid"].startswith("Recorded") for action in each["Action"]}
    made = set(report[kind]["actions"]) - {"sts:GetCallerIdentity"}  # which needs no permission
    assert (made - allowed, said_recorded - made) == (set(), set())
