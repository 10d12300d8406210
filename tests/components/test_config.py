"""Stack config: what is refused, with which message, and which spellings are taken."""

import json

import pulumi
import pytest
import yaml

import firstup
from tests.support.mocked import Graph, register

GOOD = {"kind": "eks", "name": "shop", "version": "1.34", "node_pools": {"system": {}}}
ROLE = "arn:aws:iam::111122223333:role/ops"
CHART = {"chart": "oci://charts.example.com/app"}


def pool(**fields):
    return {"node_pools": {"system": fields}}


def from_config(description, **options):
    return register(lambda: firstup.cluster_from_config().outputs, config={"firstup:cluster": description}, **options)


BAD = [
    ({"kind": "ek"}, "kind", "Did you mean `eks`?"),
    ({"kind": None}, "kind", "must be one of"),
    ({"node_pool": {}}, "node_pool", "Did you mean `node_pools`?"),
    ({"zzz": 1}, "zzz", "use one of"),
    (pool(instance_type=["m6i.large"]), "node_pools.system.instance_type", "Did you mean `instance_types`?"),
    ({"nodePools": {}}, "node_pools", "given twice"),
    ({"version": None}, "version", "is required"),
    ({"version": 1.3}, "version", "Put the version in quotes"),
    ({"version": "1.34.1"}, "version", "minor version"),
    ({"addons": {"coredns": {"version": 1.1}}}, "addons.coredns.version", "in quotes"),
    (pool(size="two"), "node_pools.system.size", "expected a whole number, got text"),
    (pool(disk={"type": "io2"}), "node_pools.system.disk.iops", "is required for io2"),
    (pool(disk={"type": "gp2", "iops": 3000}), "node_pools.system.disk.iops", "Use gp3"),
    (pool(disk={"type": "gp2", "throughput": 200}), "node_pools.system.disk.throughput", "Use gp3"),
    (pool(disk={"throughput": 100}), "node_pools.system.disk.throughput", "125"),
    (pool(ami_type="CUSTOM"), "node_pools.system.launch_template", "is required for a CUSTOM image"),
    (pool(labels={"team": ""}), "node_pools.system.labels.team", "and a value"),
    (pool(size=True), "node_pools.system.size", "expected a whole number"),
    (pool(size=-1), "node_pools.system.size", "greater than or equal to 0"),
    (pool(size=3, max_size=2), "node_pools.system.max_size", "Raise it"),
    (pool(instance_types="m6i.large"), "node_pools.system.instance_types", "expected a list"),
    (pool(instance_types=["m6i.large", "m7g.large"]), "node_pools.system.instance_types", "mixes ARM and x86"),
    (pool(taints=["a=b:Never"]), "node_pools.system.taints[0].effect", "'NoSchedule'"),
    (pool(labels={"team": 12}), "node_pools.system.labels.team", "Put the value in quotes"),
    ({"node_pools": [{"size": 1}]}, "node_pools", "expected a mapping, got a list"),
    ({"node_pools": {}}, "node_pools", "no pool can run coredns: the cluster has none"),
    (pool(size=0), "node_pools", "`system` has no nodes"),
    (pool(taints=["gpu=true:NoSchedule"]), "node_pools", "`system` has the taint gpu=true:NoSchedule"),
    ({"addons": {"coredns": {"node_selector": {"a": "b"}}}}, "node_pools", "lacks the label a=b"),
    ({"node_pools": {}, "fargate_profiles": {"a": {"selectors": ["web"]}}}, "node_pools", "does not select"),
    ({"service_cidr": "10.0.128.0/20"}, "service_cidr", "overlaps network.cidr (10.0.0.0/16)"),
    ({"network": {"private_cidrs": ["10.0.0.0/20", "10.0.8.0/24"]}}, "network.private_cidrs[1]", "overlaps"),
    ({"network": {"public_cidrs": ["10.0.0.0/24", "10.0.99.0/24"]}}, "network.public_cidrs[0]", "overlaps"),
    ({"network": {"private_cidrs": ["10.0.0.0/20", "10.1.0.0/20"]}}, "network.private_cidrs[1]", "outside the VPC"),
    ({"network": {"cidr": "10.0.0.1/16"}}, "network.cidr", "host bits"),
    ({"network": {"cidr": "10.0.0.0/16", "vpc_id": "vpc-1"}}, "network.cidr", "Keep one kind"),
    ({"network": {"subnet_ids": ["subnet-1"]}}, "network.subnet_ids", "two zones"),
    ({"creator_is_admin": False}, "creator_is_admin", "nobody could manage"),
    ({"access_entries": dict.fromkeys("ab", {"principal_arn": ROLE})}, "access_entries.b.principal_arn", "one entry"),  # noqa: RUF024
    ({"endpoint": {"private": False, "allow": ["198.18.7.0/24"]}}, "endpoint.private", "nodes need it"),
    ({"endpoint": {"allow": ["0.0.0.0/0", "203.0.113.7/32"]}}, "endpoint.allow[1]", "reserved for documentation"),
    ({"endpoint": {"allow": ["10.1.0.0/16"]}}, "endpoint.allow[0]", "a private range, which EKS refuses"),
    ({"tags": {"AWS:owner": "me"}}, "tags.AWS:owner", "keeps for its own tags"),
    ({"gate_timeout": "soon"}, "gate_timeout", "like 90s"),
    ({"addons": {"core-dns": {}}}, "addons.core-dns", "Did you mean `coredns`?"),
    ({"addons": {"coredns": False}}, "addons.coredns", "owner: external"),
    ({"addons": {"coredns": {"phase": "before-nodes"}}}, "addons.coredns.phase", "would stall"),
    ({"addons": {"vpc-cni": {"phase": "after-nodes"}}}, "addons.vpc-cni.phase", "never turn Ready"),
    ({"addons": {"vpc-cni": {"owner": "external"}}}, "addons.vpc-cni.owner", "`owner: bootstrap`"),
    ({"addon_owner": "external"}, "addons.vpc-cni.owner", "`owner: bootstrap`"),
    ({"addons": {"vpc-cni": {}, "cilium": {}}}, "addons.cilium", "so does `vpc-cni`"),
    ({"addons": {"a": {"needs": ["coredn"]}}}, "addons.a.needs[0]", "Did you mean `coredns`?"),
    ({"addons": {"vpc-cni": {"needs": ["coredns"]}}}, "addons.vpc-cni.needs[0]", "comes after the nodes"),
    ({"addons": {a: {**CHART, "needs": [b]} for a, b in ["ab", "bc", "ca"]}}, "addons.a.needs", "a -> b -> c -> a"),
    ({"addons": {"a": {"manifests": ["absent.yaml"]}}}, "addons.a.manifests[0]", "is not a file"),
    ({"addons": {"a": {"manifests": "a: [\nb"}}}, "addons.a.manifests[0]", "not valid YAML at line 2"),
    ({"addons": {"a": {**CHART, "image": "App:1"}}}, "addons.a.image", "lower case"),
    ({"addons": {"a": {**CHART, "tolerations": [{"value": "b"}]}}}, "addons.a.tolerations[0].key", "Name the taint"),
    ({"addons": {"a": {**CHART, "tolerations": [{"operator": "Equal"}]}}}, "addons.a.tolerations[0].key", "is missing"),
    (
        {"addons": {"a": {**CHART, "tolerations": [{"key": "a", "operator": "Exists", "value": "b"}]}}},
        "addons.a.tolerations[0].value",
        "Exists tolerates every value",
    ),
    ({"addons": {"a": {**CHART, "ready": [{}]}}}, "addons.a.ready[0]", "exactly one of"),
    ({"addons": {"a": {"owner": "external", "wait": True}}}, "addons.a.ready", "what to wait for"),
    ({"addons": {"cert-manager": {}}, "endpoint": {"reachable": False}}, "addons.cert-manager", "Kubernetes API"),
    ({"annotations": {"skip-coredns": ""}}, "annotations.skip-coredns", "cluster.x-k8s.io/skip-coredns`?"),
]


@pytest.mark.parametrize(("change", "path", "message"), BAD, ids=[path for _, path, _ in BAD])
def test_bad_config_fails_before_any_resource_with_its_path_and_the_fix(change, path, message):
    graph = Graph()
    with pytest.raises(pulumi.RunError) as caught:
        from_config({**GOOD, **change}, graph=graph)
    (problem,) = caught.value.problems
    assert problem.path == f"firstup:cluster.{path}"
    assert message in problem.message
    assert [one.type for one in graph.resources.values()] in ([], ["pulumi:pulumi:Stack"])


def test_a_missing_sign_in_command_is_an_error_before_any_resource():
    graph = Graph()
    with pytest.raises(firstup.ConfigError, match=r"^firstup:cluster\.kubeconfig\.command: `no-such` is not on PATH"):
        from_config({**GOOD, "kubeconfig": {"command": "no-such"}}, graph=graph)
    assert not graph.all("Cluster")


def test_all_problems_of_one_pass_are_reported_together():
    with pytest.raises(firstup.ConfigError) as caught:
        firstup.EksClusterArgs(version=1.3, node_pools={"a": {"sise": 1}})
    assert [problem.path for problem in caught.value.problems] == [
        "EksClusterArgs.version",
        "EksClusterArgs.node_pools.a.sise",
    ]


def test_other_spellings_give_the_same_resources():
    taint = {"key": "a", "value": "true", "effect": "NoExecute"}
    plain = {"node_pools": {"a": {"min_size": 1, "size": 1}, "b": {"taints": [taint]}}, "gate_timeout": 90}
    other = {
        "kind": "EKS",
        "nodePools": {
            "a": {"min-size": "1", "size": 1.0},
            "b": {"taints": [{**taint, "value": True, "effect": "NO_EXECUTE"}]},
        },
        "gateTimeout": "1m 30s",
        "addons": {"coredns": None},
        "network": {"nat": "PER_ZONE"},
        "tags": None,
    }
    graphs = [from_config({"kind": "eks", "version": "1.34", **description}) for description in (plain, other)]
    first, second = ({urn: one.inputs for urn, one in graph.resources.items()} for graph in graphs)
    assert first == second


def test_an_output_is_checked_when_it_resolves():
    def program():
        firstup.EksCluster("shop", version=pulumi.Output.from_input("latest"), node_pools={"a": {}})

    with pytest.raises(firstup.ConfigError, match="Output given as version: must be a Kubernetes minor version"):
        register(program)


SECRET_BEARING = {**GOOD, "tags": {"team": "web"}, "addons": {"app": {**CHART, "values": {"token": "hunter2"}}}}


@pytest.mark.parametrize("file_tells", [True, False])
def test_a_secure_value_in_the_object_stays_secret(tmp_path, file_tells):
    if file_tells:
        stored = json.loads(json.dumps(SECRET_BEARING).replace('"hunter2"', '{"secure": "v1:x"}'))
        (tmp_path / "Pulumi.dev.yaml").write_text(yaml.safe_dump({"config": {"firstup:cluster": stored}}))
    graph = from_config(SECRET_BEARING, secret_keys=["firstup:cluster"])
    assert graph["Release:shop-app"].inputs["values"] == {"token": "hunter2"}
    for one in graph.resources.values():
        assert "hunter2" not in str({key: value for key, value in one.inputs.items() if key not in one.secret_inputs})
    assert ("tags" in graph["Cluster:shop"].secret_inputs) is not file_tells
