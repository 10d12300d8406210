"""What is refused before anything exists, and what a step decides from what it sees."""

import pytest

import firstup
from firstup._support.status import Failed, Ready, Waiting
from firstup.aws.gates.target_health import targets_status
from firstup.kubeadm.gates.quorum import QuorumGuard
from firstup.kubeadm.steps.host_state import HostState, entry_move, own_move
from firstup.kubeadm.steps.remote import redacted
from firstup.ssh.gates.host import boot_status
from tests.support.mocked import Graph, register

OWN = {"controllers": ["10.0.0.11"], "endpoint": "k8s.example.com"}
ZONE = {"backend": "manual", "zone": "example.com"}
CHART = {"chart": "oci://charts.example.com/app"}
ARM = {"instance_type": "c7g.large"}

BAD = [
    ({"controllers": 2}, "controllers.size", "Use 1, 3, 5 or 7"),
    ({"controllers": 0}, "controllers.size", "Use 1, 3, 5 or 7"),
    (OWN | {"controllers": ["10.0.0.1", "10.0.0.2"]}, "controllers.hosts", "even number"),
    ({"pod_cidr": "10.96.0.0/12"}, "service_cidr", "overlaps pod_cidr"),
    ({"pod_cidr": "10.0.0.0/16"}, "pod_cidr", "overlaps ec2.network.cidr"),
    (OWN | {"controllers": {"hosts": {"a": "10.96.0.1"}}}, "controllers.hosts.a", "overlaps service_cidr"),
    (OWN | {"node_pools": {"w": {"hosts": {"b": "10.0.0.11"}}}}, "node_pools.w.hosts.b", "overlaps controllers"),
    (OWN | {"node_pools": {"w": ["10.0.0.11"]}}, "node_pools.w", "so has another pool"),
    ({"pod_cidr": "10.244.0.0/24", "node_pools": {"w": 2}}, "pod_cidr", "Widen it"),
    ({"version": "1.34"}, "version", "whole version"),
    ({"version": "1.34.3; reboot"}, "version", "whole version"),
    ({"version": 1.34}, "version", "in quotes"),
    (OWN | {"node_pools": {"w": 2}}, "node_pools.w", "mixes new instances and existing hosts"),
    (OWN | {"ec2": {"ami": "ami-1"}}, "ec2", "applies to new instances"),
    ({"controllers": ["10.0.0.11"]}, "endpoint.name", "is required for existing hosts"),
    (OWN | {"controllers": {"hosts": {"a": "$(reboot)"}}}, "controllers.hosts.a.address", "IPv4 address"),
    (
        OWN | {"controllers": {"hosts": {"a": {"address": "10.0.0.1", "host_key": "x"}}}},
        "controllers.hosts.a.host_key",
        "public key",
    ),
    ({"endpoint": {"name": "k8s.example.org", "dns": ZONE}}, "endpoint.name", "not in the zone"),
    ({"endpoint": {"dns": ZONE}}, "endpoint.name", "is required with `dns`"),
    ({"endpoint": {"allow": None}}, "endpoint.allow", "has no entries"),
    ({"ec2": {"bastion": {"allow": None}}}, "ec2.bastion.allow", "has no entries"),
    ({"endpoint": {"name": "10.0.0.100", "dns": ZONE}}, "endpoint.dns", "is an IP address"),
    ({"endpoint": {"name": "10.0.0.100", "addresses": ["10.0.0.100"]}}, "endpoint.addresses", "is an IP address"),
    ({"endpoint": {"addresses": ["10.0.0.100"]}}, "endpoint.name", "is required with `addresses`"),
    (OWN | {"endpoint": "10.96.0.7"}, "endpoint.name", "service_cidr"),
    (OWN | {"endpoint": "2001:db8::1"}, "endpoint.name", "IPv4"),
    (OWN | {"endpoint": "10.0.0.11:8443x"}, "endpoint.name", "no scheme or port"),
    (
        {"endpoint": {"name": "k8s.example.com", "private": True, "dns": ZONE | {"backend": "scaleway"}}},
        "endpoint.private",
        "has no private zones",
    ),
    (
        {"ec2": {"ami": "ami-1"}, "controllers": {"instance_type": "c7i.large"}, "node_pools": {"w": ARM}},
        "node_pools.w.instance_type",
        "`ami` of its own",
    ),
    (
        {"patches": {"cluster": {"scheduler": {"extraArgs": {"v": [1, 2]}}}}},
        "patches.cluster.scheduler.extraArgs",
        "one value",
    ),
    (
        {"patches": {"join": {"nodeRegistration": {"kubeletExtraArgs": "--v=2"}}}},
        "patches.join.nodeRegistration.kubeletExtraArgs",
        "list them",
    ),
    ({"node_pools": {"controllers": 1}}, "node_pools.controllers", "Rename it"),
    ({"ssh": {"private_key": "no/such/file"}}, "ssh.private_key", "nor a file"),
    ({"ssh": {"private_key": "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n"}}, "ssh.private_key", "ssh-keygen"),
    ({"ssh": {"user": "-oProxyCommand=x"}}, "ssh.user", "a user's name"),
    ({"ec2": {"network": {"subnet_ids": ["subnet-a"]}}}, "ec2.network.public_subnet_ids", "is required"),
    ({"patches": {"cluster": {"networking": {"podSubnet": "x"}}}}, "patches.cluster.networking.podSubnet", "pod_cidr"),
    ({"addons": {"mystery": {}}}, "addons.mystery", "unknown add-on"),
    ({"addons": {"coredns": {"values": {"core_file": ""}}}}, "addons.coredns.values.core_file", "takes: corefile"),
    ({"addons": {"flannel": {"owner": "external"}}}, "addons.flannel.owner", "cannot be external"),
    ({"endpoint": {"reachable": False}, "addons": {"app": CHART}}, "addons.app", "needs the Kubernetes API"),
]


@pytest.mark.parametrize(("fields", "path", "words"), BAD)
def test_a_bad_description_is_refused_before_any_resource(fields, path, words):
    graph, config = Graph(), {"firstup:cluster": {"kind": "kubeadm", "version": "1.34.3", **fields}}
    with pytest.raises(firstup.ConfigError) as raised:
        register(firstup.cluster_from_config, config=config, graph=graph)
    (problem,) = raised.value.problems
    assert problem.path == f"firstup:cluster.{path}"
    assert words in problem.message
    assert "hunter2" not in problem.message
    assert [one.name for one in graph.resources.values() if one.type != "pulumi:pulumi:Stack"] == []


def plane(**controllers):
    return {"version": "1.34.3", "controllers": controllers}


THREE = plane(a="1", b="2", c="3")
NOT_YET_KNOWN = object()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (plane(a="1"), THREE, None),
        (THREE, plane(a=NOT_YET_KNOWN, b="2", c="3"), None),
        (THREE, plane(b="2", c="3", d="4"), None),
        (plane(a="1", b="2", c="3", d="4", e="5"), THREE, None),
        (THREE, plane(a="1"), "removes or replaces b, c"),
        (THREE, plane(a=NOT_YET_KNOWN, b="9", c="3"), "at most 1 per `up`"),
        (plane(a="1"), plane(a=NOT_YET_KNOWN), "Grow to three"),
        (THREE, THREE | {"version": "1.35.0"}, None),
        (plane(a="1"), THREE | {"version": "1.35.0"}, "both `version` and the controllers"),
    ],
)
def test_a_change_must_leave_a_majority_of_the_controllers(old, new, words):
    said = QuorumGuard.refusal(old, new)
    assert said is None if words is None else words in said


CLAIM = "k8s.test a controller"


@pytest.mark.parametrize(
    ("printed", "move"),
    [
        ("claim=\nversion=\n", None),
        (f"in_cluster=yes\nclaim={CLAIM}\nversion=\n", None),
        (f"claim={CLAIM}\nversion=1.34.3\n", None),
        (f"in_cluster=yes\nclaim={CLAIM}\nversion=1.34.3\n", "keep"),
        (f"in_cluster=yes\nclaim={CLAIM}\nversion=1.33.5\n", "upgrade"),
        (f"busy=yes\nclaim={CLAIM}\n", Waiting),
        ("in_cluster=yes\nclaim=\n", Failed),
        ("in_cluster=yes\nclaim=other.test a controller\nversion=1.34.3\n", Failed),
    ],
)
def test_a_host_is_wiped_only_if_firstup_began_on_it(printed, move):
    found = own_move("a", HostState.parse(printed), CLAIM, "1.34.3", {"id": "a1", "hasOldClaims": True})
    assert move in (found, type(found))


def test_a_cluster_is_started_only_when_no_controller_can_have_one():
    silent = Waiting("no SSH connection to b")
    assert entry_move(has_member=False, unknown=[], may_init=True) == "init"
    assert entry_move(has_member=True, unknown=[], may_init=True) == "join"
    assert entry_move(has_member=False, unknown=[silent], may_init=True) is silent
    assert isinstance(entry_move(has_member=False, unknown=[], may_init=False), Failed)


@pytest.mark.parametrize(
    ("printed", "verdict"),
    [
        ("status: done", Ready),
        ("status: disabled", Ready),
        ("status: running", Waiting),
        ("status: not started", Waiting),
        ("status: not started\nsystem: starting", Waiting),
        ("status: not run\nsystem: running", Ready),
        ("status: error\nextended_status: error - running", Waiting),
        ("status: error\nextended_status: error - done", Ready),
        ("status: error", Ready),
        ("system: running", Waiting),
        ("", Waiting),
    ],
)
def test_a_host_is_used_once_cloud_init_is_done(printed, verdict):
    warnings = []
    assert isinstance(boot_status("10.0.0.1", printed, "sudo: a password is required", warnings.append), verdict)
    assert bool(warnings) == (verdict is Ready and "error" in printed)


def test_one_healthy_target_is_enough():
    def status(*states):
        return targets_status([{"Target": {"Id": state}, "TargetHealth": {"State": state}} for state in states])

    assert status("healthy", "unhealthy") == Ready("1 of 2 targets healthy")
    assert isinstance(status("initial", "unhealthy"), Waiting)
    assert isinstance(status(), Waiting)


def test_logs_are_shown_without_join_secrets():
    assert redacted(f"token abcdef.0123456789abcdef key {'a1' * 32}") == "token [hidden] key [hidden]"
