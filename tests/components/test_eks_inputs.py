"""What AWS would refuse late is made to work, or is refused at once with its key and its cure."""

import base64
import email
import json

import pulumi
import pytest
import yaml

import firstup
from firstup import ConfigError
from firstup.aws import managed_policies
from firstup.aws.tags import for_iam
from firstup.config.stack import read_description
from firstup.eks.addon_values import faults
from firstup.eks.user_data import prepared
from firstup.gates.version import VersionGuard
from firstup.spec import parse
from tests.support.mocked import register
from tests.support.sandbox import REPOSITORY
from tools.policy_paths import policy_paths

ROLE = "arn:aws:iam::111122223333:role/ops"
NODE_CONFIG = "---\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
MIME = 'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="b"\n\n--b\n\n#!/bin/sh\n--b--\n'


def read(change):
    return read_description({"kind": "eks", "version": "1.34", "node_pools": {"a": {}}, **change}, where="c")[2]


def pool(**keys):
    return {"node_pools": {"a": keys}}


def entry(**keys):
    return {"access_entries": {"ops": {"principal_arn": ROLE, **keys}}}


def statement(**elements):
    return {"addons": {"aws-ebs-csi-driver": {"identity": {"statements": [elements]}}}}


def tags(prefix, count):
    return {f"{prefix}{number}": "x" for number in range(count)}


@pytest.mark.parametrize(
    ("change", "key", "cure"),
    [
        (pool(labels={"app.kubernetes.io/name": "web"}), "a.labels.app.kubernetes.io/name", "prefix of your own"),
        (pool(labels={"kops.k8s.io/group": "web"}), "a.labels.kops.k8s.io/group", "no kubelet would start"),
        (pool(labels={"a..b/c": "web"}), "a.labels.a..b/c", "prefix"),
        (pool(taints=["example.com/" + "k" * 60]), "a.taints[0].key", "at most 63"),
        (pool(taints=["gpu=a", "gpu=b"]), "a.taints[1]", "Keep one"),
        (pool(ami_type="AL2023_x86_64"), "a.ami_type", "AL2023_x86_64_STANDARD"),
        (pool(ami_type="AL2_x86_64"), "a.ami_type", "AL2023"),
        (pool(ami_type="AL2023_x86_64_NVIDIA", instance_types=["g5g.xlarge"]), "a.ami_type", "x86-64"),
        (pool(ami_type="AL2023_ARM_64_STANDARD", instance_types=["t3.large"]), "a.ami_type", "arm64"),
        (pool(disk=10), "a.disk.size", "Raise it to 20"),
        (pool(disk={"size": 20, "iops": 16000}), "a.disk.size", "Raise it to 32"),
        (pool(disk={"iops": 3000, "throughput": 900}), "a.disk.iops", "Raise it to 3600"),
        (pool(disk={"type": "io1", "iops": 5000}), "a.disk.size", "Raise it to 100"),
        (pool(disk={"iops": 90000, "size": 500}), "a.disk.iops", "80000"),
        (pool(disk={"type": "gp2", "size": 20000}), "a.disk.size", "16384"),
        (pool(disk={"kms_key_arn": ROLE}), "a.disk.kms_key_arn", "KMS key"),
        (pool(os="bottlerocket", user_data="#!/bin/sh\necho hunter2"), "a.user_data", "TOML"),
        (pool(user_data="# tuned\n[settings.kubernetes]\nmax-pods = 110"), "a.user_data", "os: bottlerocket"),
        (pool(user_data=base64.b64encode(b"#!/bin/sh\ntrue").decode()), "a.user_data", "the text itself"),
        (pool(user_data="#!/bin/sh\n" + "#" * 16300), "a.user_data", "16 KiB"),
        (pool(tags={"cost": "R&D"}), "a.tags.cost", "letters, digits"),
        ({"tags": {"note": "x" * 257}}, "tags.note", "256"),
        ({"tags": {"a(b)": "x"}, "role_arn": ROLE, "logs": True}, "tags.a(b)", "letters, digits"),
        ({"tags": {"": "x"}}, "tags.", "1 to 128"),
        ({"tags": {"AWS:team": "x"}}, "tags.AWS:team", "another key"),
        ({"tags": tags("a", 30), **pool(tags=tags("b", 20))}, "a.tags", "Remove some"),
        (entry(groups=["dev", "system:nodes"]), "ops.groups[1]", "EC2_LINUX"),
        (entry(user_name="eks:admin"), "ops.user_name", "another name"),
        (entry(user_name="ops-{{SessionName}}"), "ops.user_name", "colon"),
        (entry(type="EC2_LINUX", groups=["dev"]), "ops.groups", "Remove it"),
        (entry(type="FARGATE_LINUX", policies=["view"]), "ops.policies", "Remove it"),
        (entry(type="EC2", principal_arn=ROLE.replace("role", "user")), "ops.principal_arn", "a role"),
        (entry(principal_arn=ROLE.replace("ops", "aws-service-role/a/b")), "ops.principal_arn", "service-linked"),
        (entry() | pool(role_arn=ROLE), "ops.principal_arn", "node_pools.a"),
        (entry(type="EC2") | {"auto_mode": {"node_role_arn": ROLE}}, "ops.principal_arn", "Auto Mode"),
        (
            {"auto_mode": True, "network": {"control_plane_cidrs": ["10.0.192.0/28", "10.0.193.0/28"]}},
            "network.control_plane_cidrs",
            "no route out",
        ),
        ({"network": {"public_cidrs": ["10.0.192.0/29", "10.0.193.0/28"]}}, "network.public_cidrs[0]", "/28"),
        ({"network": {"cidr": "169.254.0.0/16"}}, "network.cidr", "10.0.0.0/16"),
        ({"endpoint": {"allow": ["100.64.3.0/24"]}}, "endpoint.allow[0]", "public addresses"),
        ({"endpoint": {"allow": ["198.51.100.7/32"]}}, "endpoint.allow[0]", "documentation"),
        ({"addons": {"coredns": {"version": "latest"}}}, "coredns.version", "eksbuild"),
        ({"addons": {"cert-manager": {"namespace": "a.b"}}}, "cert-manager.namespace", "63"),
        (statement(effect="Allow"), "statements[0].effect", "Effect"),
        (statement(Effect="Allow", Action="s3:*"), "statements[0]", "Resource"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_aws_would_refuse_late_is_refused_with_its_key(change, key, cure):
    with pytest.raises(ConfigError) as caught:
        read(change)
    (problem,) = caught.value.problems
    assert problem.path.endswith(key)
    assert cure in problem.message
    assert "hunter2" not in problem.message


@pytest.mark.parametrize(
    "change",
    [
        pool(labels={"node.kubernetes.io/pool": "a", "topology.kubernetes.io/zone": "a", "notk8s.io/a": "b"}),
        {"node_pools": {"a": {}, "b": {"taints": ["node-role.kubernetes.io/web", "a=b", "a=c:NoExecute", "a=b"]}}},
        pool(ami_type="AL2023_ARM_64_NVIDIA", instance_types=["p6e-gb200.36xlarge"]),
        pool(os="bottlerocket", disk=5, user_data="[settings.kubernetes]\nmax-pods = 110"),
        {"version": "1.33", **pool(ami_type="AL2_x86_64", version="1.32")},
        {"tags": {"Équipe": "données 24/7 a@b.c"}},
        {"tags": {"owners": "web, data"}, "role_arn": ROLE, **pool(role_arn=ROLE)},
        entry(type="EC2", policies=["AmazonEKSAutoNodePolicy"]),
        entry(type="EC2_LINUX") | pool(role_arn=ROLE),
        entry(user_name="ops:{{SessionName}}"),
    ],
)
def test_what_aws_takes_is_not_refused(change):
    read(change)


@pytest.mark.parametrize(
    ("text", "kind", "body"),
    [
        ("\n  #!/bin/sh\n  true\n", "text/x-shellscript", "#!/bin/sh\ntrue\n"),
        ("dnf install -y git", "text/x-shellscript", "#!/bin/bash\ndnf install -y git"),
        ("#!/bin/sh\n--firstup\necho é\n", "text/x-shellscript", None),
        ("#!/bin/sh\n--firstup\n", "text/x-shellscript", None),
        ("#cloud-config\npackages: [git]\n", "text/cloud-config", None),
        (NODE_CONFIG, "application/node.eks.aws", None),
    ],
)
def test_plain_user_data_becomes_the_one_part_of_a_mime_document(text, kind, body):
    (part,) = email.message_from_string(prepared(text, "AL2023")).get_payload()
    assert (part.get_content_type(), part.get_payload(decode=True).decode()) == (kind, body or text)


@pytest.mark.parametrize(
    ("text", "family"),
    [(MIME, "AL2023"), (MIME.replace("\n", "\r\n"), "AL2"), ("", "AL2023"), ("<powershell></powershell>", "WINDOWS")],
)
def test_user_data_that_worked_is_sent_as_it_is(text, family):
    assert prepared(text, family) == text


def test_a_pools_defaults_follow_what_it_states(eks):
    arm = {"ami_type": "AL2023_ARM_64_STANDARD", "disk": {"throughput": 800}, "size": 3, "max_unavailable": 5}
    others = {"tags": {"TEAM": "web"}, "policies": ["ViewOnlyAccess", "service-role/AmazonEFSCSIDriverPolicy"]}
    graph = eks(tags={"Team": "platform"}, node_pools={"arm": arm | others, "plain": {"disk": {"throughput": 750}}})

    def iops(name):
        return graph[f"LaunchTemplate:{name}"].inputs["blockDeviceMappings"][0]["ebs"].get("iops")

    group = graph["NodeGroup:shop-arm"].inputs
    assert (group["instanceTypes"], group["updateConfig"]) == (["m6g.large"], {"maxUnavailable": 3})
    assert (iops("shop-arm"), iops("shop-plain")) == (3200, None)
    assert graph["Role:shop-arm-node"].inputs["tags"] == {"TEAM": "web"}
    assert group["tags"] == {"Team": "platform", "TEAM": "web"}
    attached = {one.inputs["policyArn"].partition(":policy/")[2] for one in graph.all("RolePolicyAttachment")}
    assert attached >= {"job-function/ViewOnlyAccess", "service-role/AmazonEFSCSIDriverPolicy"}


def test_a_tag_that_is_an_output_is_checked_before_it_reaches_a_role():
    with pytest.raises(ConfigError, match=r"role\.tags\.owners: has a character"):
        register(lambda: for_iam({"owners": pulumi.Output.from_input("a, b")}, "role"))


def test_every_policy_that_firstup_attaches_is_one_that_aws_has(eks):
    from moto.iam.aws_managed_policies import aws_managed_policies_data

    real = {one["Path"][1:] + name for name, one in json.loads(aws_managed_policies_data).items()}
    addons = {"aws-ebs-csi-driver": {}, "aws-efs-csi-driver": {}}
    graph = eks(auto_mode=True, fargate_profiles={"jobs": {"selectors": ["jobs"]}}, addons=addons)
    assert {one.inputs["policyArn"].partition(":policy/")[2] for one in graph.all("RolePolicyAttachment")} <= real
    listed = "".join(f"{line}\n" for line in managed_policies._with_paths().values())
    assert listed == policy_paths(), "run `make docs`"


def test_a_managed_add_on_gets_text_where_it_wants_text_and_none_of_a_charts_values(eks):
    values = {
        "init": {"env": {"DISABLE_TCP_EARLY_DEMUX": True}},
        "enableNetworkPolicy": True,
        "nodeAgent": {"enabled": True},
    }
    graph = eks(addons={"vpc-cni": {"values": values}, "cert-manager": {"form": "managed"}})
    sent = {one.inputs["addonName"]: one.inputs.get("configurationValues") for one in graph.all("Addon") if one.inputs}
    assert sent["cert-manager"] is None
    assert json.loads(sent["vpc-cni"]) == {
        "init": {"env": {"DISABLE_TCP_EARLY_DEMUX": "true"}},
        "enableNetworkPolicy": "true",
        "nodeAgent": {"enabled": True},
    }


SCHEMA = {
    "$ref": "#/definitions/Top",
    "$schema": "http://json-schema.org/draft-06/schema#",
    "definitions": {
        "Top": {
            "additionalProperties": False,
            "properties": {
                "replicaCount": {"type": "integer", "minimum": 1},
                "cpu": {"type": "string", "pattern": "^[0-9]"},
                "java": {"pattern": r"\p{L}"},
                "remote": {"$ref": "http://127.0.0.1:1/schema.json"},
            },
        }
    },
}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"replicaCount": 2, "cpu": "1"}, None),
        ({"replicaCuont": 2}, ("Did you mean `replicaCount`?", True)),
        ({"tolerations": []}, ("use one of: replicaCount, cpu", True)),
        ({"cpu": 1}, ("Put it in quotes", True)),
        ({"replicaCount": "hunter2"}, ("integer", True)),
        ({"replicaCount": 0}, ("minimum: 1", True)),
        ({"cpu": "hunter2"}, ("pattern", False)),
        ({"java": "a"}, None),
        ({"remote": 1}, None),
    ],
)
def test_values_are_held_against_the_add_ons_schema(values, expected):
    found = list(faults(values, json.dumps(SCHEMA)))
    assert len(found) == bool(expected)
    for path, message, is_certain in found:
        assert (path, is_certain) == (list(values), expected[1])
        assert expected[0] in message
        assert "hunter2" not in message


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        (pool(desired_size=2), "Did you mean `size`?"),
        (pool(capacityType="SPOT"), "Use `spot`"),
        ({"map_roles": []}, "Use `access_entries`"),
        ({"cluster_version": "1.34"}, "Did you mean `version`?"),
        ({"karpenter": {}}, "Use `addons`"),
        (pool(node_type="m6i.large"), "Remove it"),
        ({"network": {"subnet_cidrs": []}}, "Remove it"),
        ({"service_ipv6_cidr": "fd00::/108"}, "Remove it"),
        (pool(maxUnavailablePercentage=5), "Did you mean `max_unavailable_percent`?"),
        (pool(mni_size=1), "Did you mean `min_size`?"),
        (pool(lables={}), "Did you mean `labels`?"),
    ],
)
def test_a_hint_names_only_a_key_with_the_same_meaning(change, hint):
    with pytest.raises(ConfigError) as caught:
        read(change)
    assert f"unknown key. {hint}" in str(caught.value)


def test_each_default_in_the_reference_can_be_written_and_is_the_real_one():
    checked = 0
    for section in (REPOSITORY / "docs/reference/config.md").read_text().split("\n## ")[1:]:
        cls = getattr(firstup, section.partition("\n")[0] + "Args", None)
        rows = [line.split(" | ") for line in section.splitlines() if cls and line.startswith("| `")]
        for key, default in ((row[0].strip("| `"), row[2]) for row in rows if row[2].startswith("`")):
            field = cls.model_fields[key]
            alone = type("Alone", (firstup.spec.Args,), {"__annotations__": {key: field.rebuild_annotation()}})
            written = getattr(parse(alone, {key: yaml.safe_load(default.strip("`"))}, where=key), key)
            assert written == field.get_default(call_default_factory=True), (cls, key)
            checked += 1
    assert checked > 50


def test_one_minor_back_is_not_called_impossible():
    old = {"subject": "Kubernetes", "whyNotDown": "it cannot be done.", "configuredAt": "`version`", "minorSteps": True}
    one, two = (VersionGuard.refusal({**old, "version": "1.34"}, {**old, "version": to}) for to in ("1.33", "1.32"))
    assert "7 days" in one
    assert "cannot be done" not in one
    assert "cannot be done" in two
