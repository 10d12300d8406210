"""Flags, upgrades, containerd and serving certificates, as far as they are decided without a host."""

import pulumi
import pytest

import firstup
from firstup.gates.base import GateRun
from firstup.kubeadm import config, containerd, flags
from firstup.kubeadm.containerd import Containerd
from firstup.kubeadm.gates.kubelet_certificate import _request
from firstup.kubeadm.gates.node import NodeStep
from firstup.kubeadm.steps.host_state import HostState
from firstup.kubeadm.steps.kubelet import is_own_request
from firstup.kubeadm.steps.reconfigure import stale_parts
from firstup.kubeadm.steps.upgrade import ignored_checks
from firstup_sandbox.kube.pki import write_pki
from tests.kubeadm.test_edits import conditions
from tests.kubeadm.test_order import OWN, cluster
from tests.support.mocked import register
from tests.support.mocked_hosts import Answers

NODE = "shop-host-10-0-0-11-node"
CERTIFICATE = "shop-host-10-0-0-11-certificate"


def node(version="1.34.3", **fields):
    condition = conditions(**OWN | fields)[NODE]
    condition["settings"]["version"] = version
    return condition


@pytest.mark.parametrize(
    "given",
    [
        {"v": 2, "--profiling": True, "gates": "A=b"},
        ["--v=2", "--profiling", "gates=A=b"],
        [{"v": "2"}, {"name": "profiling", "value": True}, {"name": "gates", "value": "A=b"}],
    ],
)
def test_flags_are_read_in_every_usual_form(given):
    assert [tuple(flag.values()) for flag in flags.listed(given)] == [
        ("v", "2"),
        ("profiling", "true"),
        ("gates", "A=b"),
    ]


def test_a_flags_value_may_be_a_secret():
    def program():
        patch = {"apiServer": {"extraArgs": {"oidc-client-id": pulumi.Output.secret("b")}}}
        return firstup.KubeadmCluster("shop", version="1.34.3", **OWN, patches={"cluster": patch}).outputs

    gate = register(program, cloud=Answers())[NODE]
    assert "condition" in gate.secret_inputs


@pytest.mark.parametrize(
    ("stated", "ignored"),
    [(["NumCPU"], "CoreDNSUnsupportedPlugins,CoreDNSMigration,NumCPU"), (["Swap", "All"], "all")],
)
def test_an_upgrade_excuses_what_the_hosts_entry_did(stated, ignored):
    settings = {"patches": {"join": {"nodeRegistration": {"ignorePreflightErrors": stated}}}}
    assert ignored_checks(settings, "join") == ignored
    assert ignored_checks(settings, "init") == "CoreDNSUnsupportedPlugins,CoreDNSMigration"


@pytest.mark.parametrize(
    ("version", "edit", "is_refused"),
    [
        ("1.31.4", {}, False),
        ("1.31.4", {"patches": {"kubelet": {"maxPods": 60}}}, False),
        ("1.31.5", {}, True),
        ("1.31.4", {"image_repository": "mirror.example.com/k8s"}, True),
        ("1.32.3", {"image_repository": "mirror.example.com/k8s"}, False),
    ],
)
def test_on_1_31_only_what_needs_its_kubeadm_upgrade_is_refused(version, edit, is_refused):
    assert ("Raise `version`" in (NodeStep.refusal(node("1.31.4"), node(version, **edit)) or "")) == is_refused


def test_a_new_default_containerd_moves_no_running_host():
    plain, stated = node(), node(containerd_version="1.7.28")
    assert [containerd.wanted_version(one["settings"]) for one in (plain, stated)] == [
        containerd.DEFAULT_VERSION,
        "1.7.28",
    ]
    first_release = {**plain, "settings": {**plain["settings"], "containerdVersion": "1.7.28"}}
    assert plain == first_release
    for now in (plain, stated):
        assert stale_parts(GateRun(now, {}, previous=first_release), HostState()) == []
    noted = HostState(applied=config.digests(plain["settings"], plain["node"], "init"))
    assert stale_parts(GateRun(stated, {}, previous=plain), noted) == ["containerd"]


@pytest.mark.parametrize(
    ("printed", "own", "words"),
    [
        ("", {}, None),
        ("version=1.7.24\nbypasses_systemd=yes", {}, "SystemdCgroup = true"),
        ("version=1.7.24\nbypasses_systemd=yes", {"patches": {"kubelet": {"cgroupDriver": "cgroupfs"}}}, None),
        ("version=2.1.4\nbypasses_systemd=yes", {"version": "1.36.1"}, None),
        ("version=1.7.28", {"version": "1.35.2"}, None),
        ("version=1.7.28", {"version": "1.36.0"}, "not supported with Kubernetes 1.36.0"),
    ],
)
def test_a_containerd_that_may_not_do_draws_a_warning(printed, own, words):
    said = " ".join(Containerd.parse(printed).doubts("a", {"version": "1.34.3", **own}))
    assert words in said if words else not said


def test_ubuntus_own_containerd_is_given_the_kubelets_cgroup_driver():
    found = Containerd.parse("version=1.7.24\nbypasses_systemd=yes\nis_unconfigured=yes")
    assert [found.needs_our_config({"preinstalled": flag}) for flag in (False, True)] == [True, False]


@pytest.mark.parametrize(
    ("fields", "is_signed"),
    [
        ({}, False),
        ({"addons": {"metrics": {"chart": "oci://charts.example.com/metrics-server"}}}, True),
        ({"addons": {"metrics-server": {"values": {"args": ["--kubelet-insecure-tls"]}}}}, False),
        ({"addons": {"metrics-server": {}}, "patches": {"kubelet": {"serverTLSBootstrap": True}}}, False),
        ({"addons": {"metrics-server": {}}, "sign_kubelet_certificates": False}, False),
        ({"addons": {"metrics-server": {"owner": "external"}}}, False),
        ({"sign_kubelet_certificates": True}, True),
    ],
)
def test_kubelets_are_signed_for_a_client_that_verifies_them(fields, is_signed):
    assert (CERTIFICATE in cluster(**OWN, **fields)) == is_signed


def test_metrics_server_keeps_verifying_and_waits_for_the_certificates():
    graph = cluster(**OWN, addons={"metrics-server": {}})
    assert graph.waits("Release:shop-metrics-server", CERTIFICATE)
    assert not graph["Release:shop-metrics-server"].inputs.get("values")
    assert graph["shop-controllers-nodes"].inputs["condition"]["count"] == 1


def test_only_a_nodes_request_for_its_own_names_is_approved(tmp_path):
    write_pki(tmp_path, "unused.test", "127.0.0.1")

    def is_approved(name, address, user):
        request = _request((tmp_path / "server.key").read_text(), name, address)
        request["spec"]["username"] = f"system:node:{user}"
        return is_own_request(request, "a", "10.0.0.11")

    assert is_approved("a", "10.0.0.11", "a")
    assert not is_approved("a", "10.96.0.1", "a")
    assert not is_approved("b", "10.0.0.11", "a")
    assert not is_approved("a", "10.0.0.11", "b")


@pytest.mark.parametrize("gate", ["shop-ssh-key", "shop-controller-0-ssh", "shop-kubeconfig"])
def test_a_skipped_gate_that_others_read_is_named(gate):
    class Skipping(Answers):
        def new_resource(self, args):
            identifier, outputs = super().new_resource(args)
            return identifier, outputs | ({"found": {}} if args.name == gate else {})

    with pytest.raises(firstup.FirstupError, match=f"{gate} cannot be skipped the first time"):
        register(lambda: firstup.KubeadmCluster("shop", version="1.34.3").outputs, cloud=Skipping())
