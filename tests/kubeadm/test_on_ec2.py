"""Clusters on simulated EC2, whose instances run real sshd, kubeadm, kubelets and containers."""

import json
import re
import subprocess
import sys

import pytest

from tests.kubeadm.lab import air_gapped, journal, needs_hosts
from tests.support.releases import environment_of
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, needs_hosts]


def test_the_demo_resolves_a_service_in_a_real_pod(tmp_path):
    command = [sys.executable, "-m", "firstup", "demo", "--stack", "kubeadm"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert sum(line.split()[1:2] == ["Ready"] for line in done.stdout.splitlines()) == 2
    assert re.search(r"Name:\s+kubernetes.default.svc.cluster.local\s+Address: 10.96.0.1\n", done.stdout)


def node_names(stack):
    return sorted(node["metadata"]["name"] for node in stack.get("nodes")["items"])


def etcd_members(stack):
    pki = "/etc/kubernetes/pki/etcd"
    login = f"--cacert={pki}/ca.crt", f"--cert={pki}/peer.crt", f"--key={pki}/peer.key"
    pod = f"etcd-{node_names(stack)[-1]}"
    listed = stack.kubectl("exec", "-n", "kube-system", pod, "--", "etcdctl", *login, "member", "list", "-w", "json")
    return sorted(member["name"] for member in json.loads(listed)["members"])


def instance(stack, name):
    return next(one for one in stack.resources() if one["urn"].endswith(f"Instance::shop-{name}"))


def containers(stack):
    pods = stack.get("pods", "--all-namespaces")["items"]
    return {one["containerID"] for pod in pods for one in pod["status"].get("containerStatuses", []) if one["started"]}


def three_controllers(old_release):
    stack = Stack()
    cluster = air_gapped(controllers=1, ec2={"network": {"zone_count": 3, "nat": "single"}})
    stack.describe(cluster)
    stack.up(env=old_release)
    running = containers(stack)
    cluster["controllers"] = 3
    stack.describe(cluster)
    stack.up()
    assert running < containers(stack), "the upgrade restarts nothing"
    before = node_names(stack)
    assert len(before) == 3
    assert etcd_members(stack) == before
    assert len({instance(stack, f"controller-{index}")["outputs"]["availabilityZone"] for index in range(3)}) == 3
    launched = [instance(stack, f"controller-{index}") for index in range(3)]
    assert [stack.get("node", name)["spec"]["providerID"] for name in before] == [
        f"aws:///{one['outputs']['availabilityZone']}/{one['id']}" for one in launched
    ]
    assert journal("kubeadm-started")[0]["t"] < journal("healthy")[0]["t"]
    assert not re.search(r"PRIVATE KEY|client-key-data|\b[a-z0-9]{6}\.[a-z0-9]{16}\b", stack.export())
    secrets = stack.get("secrets", "-n", "kube-system")["items"]
    assert "kubeadm-certs" not in [secret["metadata"]["name"] for secret in secrets]
    stack.kubectl("create", "configmap", "keepsake", "--from-literal=a=b")
    keepsake = stack.get("configmap", "keepsake")["metadata"]["uid"]

    first, second = (instance(stack, f"controller-{index}")["urn"] for index in range(2))
    assert "etcd would lose its quorum" in stack.preview("--replace", first, "--replace", second, ok=False)

    # A new image is refused by itself; a replaced host gets it.
    cluster["ec2"]["ami"] = "ami-0123456789abcdef0"
    stack.describe(cluster)
    assert "`ec2.ami` reaches only new instances" in stack.preview(ok=False)
    assert "does not match bastion, controller-1, controller-2" in stack.up("--replace", first)
    assert [change for change in stack.changes() if change.startswith("replace Instance")] == [
        "replace Instance shop-controller-0"
    ]
    assert instance(stack, "controller-0")["inputs"]["ami"] == cluster["ec2"]["ami"]
    after = node_names(stack)
    assert after[0] != before[0]
    assert after[1:] == before[1:]
    assert etcd_members(stack) == after
    assert stack.get("configmap", "keepsake")["metadata"]["uid"] == keepsake

    cluster["controllers"] = 1
    stack.describe(cluster)
    stack.up(env={"FIRSTUP_SKIP_GATES": "shop-quorum,shop-instances"})
    for host in ("controller-1", "controller-2"):
        steps = [f"delete Gate shop-{host}-node", f"delete Gate shop-{host}-claim", f"delete Instance shop-{host}"]
        assert [change for change in stack.changes() if change in steps] == steps
    assert etcd_members(stack) == node_names(stack) == after[:1]
    stack.kubectl("create", "pdb", "dns", "-n", "kube-system", "--selector=k8s-app=kube-dns", "--max-unavailable=0")
    assert "draining" not in stack.destroy()
    assert stack.resources() == []


@pytest.mark.long
def test_a_cluster_of_the_first_release_grows_and_outlives_its_first_controller(sandbox, tmp_path):
    sandbox.project(shipped_program())
    run = sandbox.call(three_controllers, environment_of("0.1.0", tmp_path / "old"))
    assert run.status == 0, run.output
    assert run.hazards == []
