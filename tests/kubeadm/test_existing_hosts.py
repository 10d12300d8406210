"""Hosts that exist already, with records that a person enters. sshd, kubeadm and the kubelets are real."""

import json
import re
import socket
import ssl
from pathlib import Path

import pytest

from firstup.ssh import keys
from firstup_sandbox.core.machine_images import EARLIER_IMAGE
from firstup_sandbox.dns.operator_client import tell_operator
from tests.kubeadm.apt_repository import AptRepository, install_gpg
from tests.kubeadm.lab import Rack, air_gapped, journal, needs_hosts, up_in_the_background
from tests.support.processes import eventually
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, needs_hosts]

NAME, CONTROLLER, WORKER = "k8s.example.org", "10.7.0.11", "10.7.0.21"
LATE_BY_SECONDS = 300
STUBBORN = """
apiVersion: v1
kind: Pod
metadata: {name: stubborn, labels: {app: stubborn}}
spec:
  nodeName: beta
  containers: [{name: main, image: "registry.k8s.io/pause:3.10.1"}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: stubborn}
spec: {minAvailable: 1, selector: {matchLabels: {app: stubborn}}}
"""
# kubeadm knows neither this version nor how to migrate `template`.
FOREIGN_IMAGE = "registry.example.com/corp/coredns:v1.11.3-corp.1"
FOREIGN_COREFILE = ".:53 {\n health\n ready\n template ANY ANY blocked.test {\n  rcode NXDOMAIN\n }\n}\n"


def prepare(image="ami-1"):
    rack, stack = Rack(), Stack()
    tell_operator("zone", name="example.org")
    Path("key").write_text(rack.key)
    cluster = air_gapped(
        controllers={"hosts": {"alpha": rack.add(CONTROLLER, image)}},
        endpoint={"name": NAME, "dns": {"backend": "manual", "zone": "example.org"}},
        ssh={"private_key": "key"},
    )
    stack.describe(cluster)
    return rack, stack, cluster


def enter_the_record_minutes_late(log):
    eventually(lambda: "shop-alpha-ssh created" in log.read_text(), "the host being ready for kubeadm")

    def cloud_time():
        tell_operator("set", name="other.example.org", kind="A", values=["198.51.100.9"], ttl=60)
        return journal()[-1]["cloud_t"]

    due = cloud_time() + LATE_BY_SECONDS
    eventually(lambda: cloud_time() > due, "five minutes of cloud time")
    tell_operator("set", name=NAME, kind="A", values=[CONTROLLER], ttl=60)


def without_the_name_gate():
    _, stack, _ = prepare()
    with up_in_the_background(stack, {"FIRSTUP_SKIP_GATES": "shop-endpoint"}) as log:
        eventually(lambda: f"{NAME} does not resolve on alpha" in log.read_text(), "the host's look-up failing")


def test_without_the_name_gate_the_host_is_served_a_miss(sandbox):
    sandbox.project(shipped_program())
    run = sandbox.call(without_the_name_gate)
    assert run.status == 0, run.output
    assert {(entry["hazard"], entry["subject"]) for entry in run.journal if "hazard" in entry} == {
        ("nxdomain-served", f"dns/{NAME}")
    }


def a_life_on_own_hosts():
    rack, stack, cluster = prepare(EARLIER_IMAGE)
    disk, packages = rack.disk(CONTROLLER), AptRepository()
    packages.serve_to(rack, CONTROLLER)
    cluster |= {"version": "1.33.4", "preinstalled": False}
    cluster["patches"]["kubelet"]["serverTLSBootstrap"] = True
    stack.describe(cluster)

    with up_in_the_background(stack) as log:
        enter_the_record_minutes_late(log)
        eventually(lambda: journal("kubeadm-started"), "kubeadm init starting")
    (published,) = [entry for entry in journal("published") if entry["subject"] == f"dns/{NAME}"]
    assert journal("booted")[0]["cloud_t"] + LATE_BY_SECONDS < published["cloud_t"]
    assert published["t"] < journal("kubeadm-started")[0]["t"]
    assert not any(one["urn"].endswith("shop-alpha-node") for one in stack.resources()), "killed too late"

    authority = (disk / "etc/kubernetes/pki/ca.crt").read_text()
    stack.up()
    assert (disk / "etc/kubernetes/pki/ca.crt").read_text() == authority, "the first init was taken up, not redone"
    assert nodes(stack) == {"alpha": "True"}

    # A worker comes later, with a kubelet that cannot start.
    pool = {
        "hosts": {"beta": rack.add(WORKER, EARLIER_IMAGE)},
        "labels": {"team": "web"},
        "taints": ["team=web:NoSchedule"],
    }
    packages.serve_to(rack, WORKER)
    cluster |= {"controllers": {**cluster["controllers"], "taints": []}, "node_pools": {"web": pool}}
    broken = {
        "nodeRegistration": {"kubeletExtraArgs": {"no-such-flag": 1}},
        "timeouts": {"kubeletHealthCheck": "10s"},
    }
    stack.describe(cluster | {"patches": cluster["patches"] | {"join": broken}})
    assert re.search("shop-beta-node create.* joins the host beta", stack.preview())
    told = stack.up(ok=False)
    assert "kubeadm join failed on beta" in told
    assert "The end of kubeadm's log" in told
    assert "The end of the kubelet's log" in told
    assert "unknown flag: --no-such-flag" in told
    assert "Traceback" not in told
    stack.describe(cluster)
    stack.up()
    assert nodes(stack) == {"alpha": "True", "beta": "True"}
    beta = stack.get("node", "beta")
    assert beta["metadata"]["labels"]["team"] == "web"
    assert {"key": "team", "value": "web", "effect": "NoSchedule"} in beta["spec"]["taints"]
    assert not (rack.disk(WORKER) / "run/firstup/kubeadm.yaml").exists(), "it held the token"
    assert kubelets_are_verified(disk), "their own requests were approved"

    a_copy_of_the_stack_gets_no_host(rack, cluster)
    patches_reach_running_nodes(rack, stack, cluster)
    assert not kubelets_are_verified(disk)
    an_upgrade_leaves_a_foreign_coredns_alone(rack, stack, cluster | {"sign_kubelet_certificates": True})
    assert kubelets_are_verified(disk)
    cluster["version"] = "1.34.3"

    # Another machine answers at the worker's address.
    rack.remove(WORKER)
    rack.add(WORKER)
    eventually(lambda: rack.has_booted(WORKER), "the new host")
    pool["labels"] = {"tier": "front"}
    stack.describe(cluster)
    assert f"the host key of {WORKER} has changed" in stack.up(ok=False)
    assert "Accepted" not in (rack.disk(WORKER) / "var/log/sshd.log").read_text()

    # Once its key is stated it takes the old one's place.
    own_key = keys.private_key(str(rack.disk(WORKER) / "etc/ssh/ssh_host_ed25519_key"))
    pool["hosts"]["beta"] = {"address": WORKER, "host_key": keys.show(own_key)}
    cluster["drain_timeout"] = "6s"
    stack.describe(cluster)
    stack.up()
    rebuilt = stack.get("node", "beta")["metadata"]
    assert rebuilt["uid"] != beta["metadata"]["uid"]
    assert (rebuilt["labels"]["tier"], rebuilt["labels"].get("team")) == ("front", None)

    # A pod that may not be evicted keeps its node. In the same run, CoreDNS gives way to another add-on.
    stack.kubectl("apply", "--filename=-", stdin=STUBBORN)
    stack.kubectl("wait", "pod/stubborn", "--for=condition=Ready", "--timeout=10m")
    del cluster["node_pools"]
    cluster["addons"] = {"own-dns": {"provides": "dns", "owner": "external"}}
    stack.describe(cluster)
    assert re.search("shop-beta-node delete.* drains the host beta, .* and resets it", stack.preview())
    told = stack.up(ok=False)
    assert "beta was not drained within 6s, and stays in the cluster" in told
    assert "default/stubborn may not be evicted" in told
    assert stack.get("pod", "stubborn")["status"]["phase"] == "Running"
    assert not stack.get("node", "beta")["spec"].get("unschedulable")
    stack.kubectl("delete", "pod", "stubborn")
    stack.up()
    assert nodes(stack) == {"alpha": "True"}
    assert not (rack.disk(WORKER) / "etc/kubernetes/kubelet.conf").exists()
    assert not (rack.disk(WORKER) / "var/lib/firstup").exists()
    assert stack.get("deployments", "-n", "kube-system")["items"] == []
    assert "NotFound" in stack.kubectl("get", "serviceaccount", "coredns", "-n", "kube-system", ok=False)

    rack.remove(CONTROLLER)
    assert "alpha was not wiped" in stack.destroy()
    assert stack.resources() == []


def a_copy_of_the_stack_gets_no_host(rack, cluster):
    copy = Stack("copy")
    copy.describe(cluster)
    assert "alpha belongs to a cluster of the stack test/dev" in copy.up(ok=False)
    copy.destroy()
    assert all((rack.disk(address) / "etc/kubernetes/kubelet.conf").exists() for address in (CONTROLLER, WORKER))


def patches_reach_running_nodes(rack, stack, cluster):
    patches = cluster["patches"]
    own = {"apiServer": {"certSANs": ["api.example.org"]}, "scheduler": {"extraArgs": [{"name": "v", "value": "3"}]}}
    patches["cluster"] |= own
    del patches["kubelet"]
    stack.describe(cluster | {"pod_cidr": "10.245.0.0/16"})
    assert "Changing `pod_cidr` from 10.244.0.0/16 to 10.245.0.0/16" in stack.up(ok=False)
    stack.describe(cluster)
    stack.up()
    for name in ("alpha", "beta"):
        running = json.loads(stack.kubectl("get", f"--raw=/api/v1/nodes/{name}/proxy/configz"))
        assert running["kubeletconfig"]["maxPods"] == 110
    assert "--v=3" in (rack.disk(CONTROLLER) / "etc/kubernetes/manifests/kube-scheduler.yaml").read_text()
    assert stack.kubectl("get", "--raw=/readyz", "--tls-server-name=api.example.org").strip() == "ok"


def an_upgrade_leaves_a_foreign_coredns_alone(rack, stack, cluster):
    for address in (CONTROLLER, WORKER):
        stock = cluster["addons"]["coredns"]["image"]
        assert rack.run(address, "ctr", "--namespace=k8s.io", "images", "tag", stock, FOREIGN_IMAGE).status == 0
    system = "--namespace=kube-system"
    stack.kubectl(
        "patch", "configmap", "coredns", system, "--patch", json.dumps({"data": {"Corefile": FOREIGN_COREFILE}})
    )
    stack.kubectl("set", "image", "deployment/coredns", system, f"coredns={FOREIGN_IMAGE}")

    def coredns():
        generation = stack.get("deployment", "coredns", system)["metadata"]["generation"]
        return generation, stack.get("configmap", "coredns", system)["data"]

    def versions():
        kubelets = {node["status"]["nodeInfo"]["kubeletVersion"] for node in stack.get("nodes")["items"]}
        return kubelets | {json.loads(stack.kubectl("get", "--raw=/version"))["gitVersion"]}

    before = coredns()
    assert versions() == {"v1.33.4"}
    stack.describe(cluster | {"version": "1.34.3", "addons": {"coredns": {"owner": "external"}}})
    told = stack.up()
    steps = "upgrading alpha", "draining alpha", "upgrading beta", "draining beta"
    assert sorted(steps, key=told.index) == list(steps)
    assert versions() == {"v1.34.3"}
    assert coredns() == before
    assert "[WARNING CoreDNSMigration]" in (rack.disk(CONTROLLER) / "var/log/firstup-kubeadm.log").read_text()
    assert not any(node["spec"].get("unschedulable") for node in stack.get("nodes")["items"])


def kubelets_are_verified(controller_disk):
    """As metrics-server does it: at the node's address, against the cluster's CA."""
    tls = ssl.create_default_context(cafile=controller_disk / "etc/kubernetes/pki/ca.crt")
    try:
        for address in (CONTROLLER, WORKER):
            tls.wrap_socket(socket.create_connection((address, 10250)), server_hostname=address).close()
    except ssl.SSLCertVerificationError:
        return False
    return True


def nodes(stack):
    return {
        node["metadata"]["name"]: next(one["status"] for one in node["status"]["conditions"] if one["type"] == "Ready")
        for node in stack.get("nodes")["items"]
    }


def test_late_records_a_killed_init_a_later_worker_an_upgrade_and_a_changed_host_key(sandbox):
    install_gpg()
    sandbox.project(shipped_program())
    run = sandbox.call(a_life_on_own_hosts)
    assert run.status == 0, run.output
    assert run.hazards == []
