"""The parts of the sandbox that need no process."""

import json
import threading
from pathlib import Path

import pytest

import firstup_sandbox
from firstup_sandbox.accounts import Credentials
from firstup_sandbox.aws.eks.tokens import BadTokenError, make_token, verify_token
from firstup_sandbox.core import delays
from firstup_sandbox.core.clock import Clock
from firstup_sandbox.core.world import World
from firstup_sandbox.kube.status import fits
from firstup_sandbox.layout import Settings
from firstup_sandbox.plugins.kubernetes.awaits import pending
from firstup_sandbox.plugins.kubernetes.provider import KubernetesProvider
from firstup_sandbox.plugins.provider import Launch
from firstup_sandbox.plugins.values import UNKNOWN

ALICE = Credentials("AKIAALICE", "secret", "arn:aws:iam::123456789012:user/alice")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"speed": 0}, "above 0"), ({"speed": float("nan")}, "above 0"), ({"cwd": "/no/such"}, "not a folder")],
)
def test_a_bad_argument_names_its_cause(arguments, cause):
    with pytest.raises(firstup_sandbox.SandboxError, match=cause):
        firstup_sandbox.run(["true"], **arguments)


def test_other_systems_are_told_to_use_linux(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    with pytest.raises(firstup_sandbox.SandboxError, match="Linux virtual machine"):
        firstup_sandbox.run(["true"])


def test_the_clock_stops_for_real_work_and_slows_under_load():
    clock = Clock(60)
    with clock.working():
        clock.advance(1)
    assert clock.now() == 0
    clock.advance(1, load=1)
    assert clock.now() == 60
    clock.advance(1, load=4)
    assert clock.now() == 75


def test_a_worker_that_waits_lets_the_clock_run():
    clock, woke = Clock(60), threading.Event()

    def work():
        with clock.working():
            clock.sleep(30)
        woke.set()

    threading.Thread(target=work, daemon=True).start()
    while not woke.wait(0.01):
        clock.advance(0.1)
    assert clock.now() >= 30


def test_a_seed_varies_delays_repeatably_whatever_the_generated_names(tmp_path):
    def draw(seed, name):
        return World(Settings("", str(tmp_path), 60, seed, None)).draw(delays.CLUSTER_CREATE, name)

    assert draw(1, "shop-0a1b2c3") == draw(1, "shop-fffe123")
    drawn = {draw(seed, "shop") for seed in range(20)}
    assert len(drawn) > 10
    assert all(344 <= seconds <= 619 for seconds in drawn)
    assert draw(None, "shop") == 430


def test_a_token_names_its_signer():
    assert (
        verify_token(make_token(ALICE, "eu-west-1", "shop"), "shop", {ALICE.access_key: ALICE}.get, lambda _: 899)
        is ALICE
    )


@pytest.mark.parametrize(
    ("signer", "cluster", "age", "cause"),
    [
        (ALICE, "other", 0, "another cluster"),
        (ALICE, "shop", 901, "expired"),
        (Credentials("AKIAALICE", "wrong", ALICE.arn), "shop", 0, "signature"),
        (Credentials("AKIABOB", "secret", ALICE.arn), "shop", 0, "unknown"),
    ],
)
def test_a_bad_token_is_refused(signer, cluster, age, cause):
    with pytest.raises(BadTokenError, match=cause):
        verify_token(make_token(signer, "eu-west-1", cluster), "shop", {ALICE.access_key: ALICE}.get, lambda _: age)


@pytest.mark.parametrize(
    ("toleration", "expected"),
    [
        ({"operator": "Exists"}, True),
        ({"key": "gpu", "value": "true"}, True),
        ({"key": "gpu", "value": "false"}, False),
        ({"operator": "Exists", "effect": "NoExecute"}, False),
    ],
)
def test_a_pod_fits_only_if_it_tolerates_the_taint(toleration, expected):
    node = {"metadata": {}, "spec": {"taints": [{"key": "gpu", "value": "true", "effect": "NoSchedule"}]}}
    assert fits({"tolerations": [toleration]}, node) is expected


@pytest.mark.parametrize(
    ("annotations", "ready"),
    [
        ({}, False),
        ({"pulumi.com/skipAwait": "true", "pulumi.com/waitFor": "condition=Missing"}, True),
        ({"pulumi.com/waitFor": "condition=Progressing"}, True),
        ({"pulumi.com/waitFor": 'jsonpath={.status.conditions[?(@.type=="Progressing")].status}=True'}, True),
        ({"pulumi.com/waitFor": '["condition=Progressing", "jsonpath={.status.readyReplicas}"]'}, False),
    ],
)
def test_annotations_replace_the_built_in_await(annotations, ready):
    status = {"conditions": [{"type": "Progressing", "status": "True"}]}
    live = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"annotations": annotations}, "spec": {}}
    assert (pending(None, {**live, "status": status}) is None) is ready


def kubeconfig(server, token):
    return json.dumps(
        {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": server}}],
            "users": [{"name": "u", "user": {"token": token}}],
        }
    )


@pytest.mark.parametrize(
    ("old_identifier", "new_identifier", "new_kubeconfig", "replaces"),
    [
        (None, None, kubeconfig("a", "new"), []),
        (None, None, kubeconfig("b", "old"), ["kubeconfig"]),
        (None, None, UNKNOWN, ["kubeconfig"]),
        ("one", "one", UNKNOWN, []),
        ("one", "two", kubeconfig("a", "old"), ["clusterIdentifier"]),
        (None, "one", kubeconfig("a", "old"), []),
    ],
)
def test_only_another_cluster_replaces_a_kubernetes_provider(old_identifier, new_identifier, new_kubeconfig, replaces):
    def config(identifier, text):
        return {"kubeconfig": text, **({"clusterIdentifier": identifier} if identifier else {})}

    provider = KubernetesProvider(Launch(None, None, "kubernetes", "4", Path(), Path(), {}))
    difference = provider.diff_config(
        config(old_identifier, kubeconfig("a", "old")), config(new_identifier, new_kubeconfig)
    )
    assert difference.replaces == replaces
