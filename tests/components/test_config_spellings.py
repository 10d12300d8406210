"""Config as people write it gives the clean result, or a message that names the cause."""

from typing import Annotated, Literal, get_args, get_origin

import pytest
from pydantic import TypeAdapter
from pydantic.alias_generators import to_camel, to_pascal

import firstup
from firstup._pulumi import project
from firstup.config.stack import KINDS, classes_of, configured_description, read_description
from firstup.spec import Args
from tests.components.descriptions import DESCRIPTIONS, changed, deployed, respelled
from tests.support.mocked import Graph, register

ALL = list(DESCRIPTIONS)
MANAGED = ["eks", "kapsule"]


def read(description):
    """Validated, from the config that the engine passes."""
    found = []

    def program():
        found.extend(read_description(configured_description(), where="firstup:cluster"))

    register(program, config={"firstup:cluster": description})
    return found[0], found[2]


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("spell", [to_camel, to_pascal, str.upper, lambda key: key.replace("_", "-")])
def test_every_key_may_be_spelled_otherwise(kind, spell):
    assert read(respelled(DESCRIPTIONS[kind], spell)) == read(DESCRIPTIONS[kind])


SAME = [
    (ALL, "gate_timeout", [600, "600", "600s", "10M", "10 min", "10 minutes", "9m 60s", " 10m\n"]),
    (ALL, "teardown.timeout", ["60m", "1H", "1 hour", "0.5h30m"]),
    (ALL, "addons.app.timeout", ["1m30s", "1.5m", 90.0]),
    (ALL, "addons.app.phase", ["AFTER_NODES", "afterNodes", "After Nodes"]),
    (ALL, "addons.app.owner", ["FirstUp"]),
    (ALL, "addons.app.owns_balancers", ["False", "no", "off"]),
    (ALL, "addons.app.tolerations.0.operator", ["exists"]),
    (ALL, "node_pools.batch.taints.0", ["gpu=large:NoSchedule", "gpu=large:no_schedule", "gpu=large"]),
    (MANAGED, "version", [1.34, "v1.34", "V1.34", "1.34 "]),
    (MANAGED, "node_pools.system.max_size", ["3", 3.0]),
    (MANAGED, "tags.account", [111122223333]),
    (["eks"], "kind", ["EKS", "Eks "]),
    (["eks"], "network.zones.0", ["EU-West-1A"]),
    (["eks"], "logs.types.1", ["controllerManager"]),
    (["eks"], "logs.retention_days", ["30"]),
    (["eks"], "access_entries.ops.policies.0", ["ClusterAdmin", "CLUSTER_ADMIN", "AmazonEKSClusterAdminPolicy"]),
    (["eks"], "node_pools.system.os", ["BottleRocket"]),
    (["eks"], "node_pools.system.instance_types.0", ["M7i.Large"]),
    (["eks"], "node_pools.batch.ami_type", ["al2023_x86_64_nvidia", "AL2023_X86_64_NVIDIA"]),
    (["eks"], "node_pools.batch.spot", ["True", "yes"]),
    (["kapsule"], "cni", ["Calico"]),
    (["kapsule"], "region", ["FR-PAR"]),
    (["kapsule"], "maintenance_window.day", ["Sunday"]),
    (["kapsule"], "maintenance_window.start_hour", ["03"]),
    (["kapsule"], "network.gateway.type", ["vpc-gw-m"]),
    (["kapsule"], "node_pools.batch.disk.type", ["SBS-5K"]),
    (["kapsule"], "node_pools.system", [{"zone": "fr-par-2", "AutoScaling": True, "minSize": 1, "maxSize": 3}]),
    (["kapsule"], "tags", [["contract=C-1042", "account=111122223333"]]),
    (["kubeadm"], "version", ["v1.34.3", "V1.34.3"]),
    (["kubeadm"], "endpoint.name", ["K8S.Example.COM", "k8s.example.com."]),
    (["kubeadm"], "endpoint.dns.zone", ["Example.com."]),
    (["kubeadm"], "endpoint.dns.backend", ["Manual"]),
    (["kubeadm"], "ssh.jump", ["Jump.Example.com."]),
    (["kubeadm"], "node_pools.batch.hosts.0", ["10.0.0.31 "]),
]


@pytest.mark.parametrize(("kind", "path", "forms"), [(kind, *rest) for kinds, *rest in SAME for kind in kinds])
def test_another_spelling_of_a_value_means_the_same(kind, path, forms):
    clean = read_description(DESCRIPTIONS[kind], where="")
    for form in forms:
        assert read_description(changed(kind, {path: form}), where="") == clean, form


@pytest.mark.parametrize("form", [None, "", "{}", True, "True"])
def test_an_add_on_with_no_settings_may_be_written_as_config_set_can_store_it(form):
    _, args = read(changed("kapsule", {"addons.cert-manager": form}))
    assert args.addons["cert-manager"] == firstup.AddonArgs()


def test_a_ttl_may_have_a_unit():
    assert [firstup.DnsRecordArgs(values="192.0.2.1", ttl=ttl).ttl for ttl in (300, "300", "5m")] == [300] * 3


def choices_in(annotation, seen):
    """Each annotation of a choice, under the classes that `annotation` leads to."""
    parts = get_args(annotation)
    if get_origin(annotation) is Literal or (get_origin(annotation) is Annotated and get_origin(parts[0]) is Literal):
        yield annotation
    elif isinstance(annotation, type) and issubclass(annotation, Args) and annotation not in seen:
        seen.add(annotation)
        for field in annotation.model_fields.values():
            yield from choices_in(field.rebuild_annotation(), seen)
    else:
        for part in parts:
            yield from choices_in(part, seen)


def test_every_choice_takes_any_letter_case():
    seen = set()
    annotations = [found for kind in KINDS for found in choices_in(classes_of(kind)[1], seen)]
    assert len(annotations) > 20
    for annotation in annotations:
        for choice in get_args(annotation if get_origin(annotation) is Literal else get_args(annotation)[0]):
            for form in (choice.lower(), choice.upper(), choice.title(), choice.swapcase()):
                assert TypeAdapter(annotation).validate_python(form) == choice, annotation


REFUSED = [
    (ALL, "version", 1.3, "Put the version in quotes"),
    (ALL, "version", 2, "Put the version in quotes"),
    (ALL, "addons.app.version", 2.1, "Put the version in quotes"),
    (ALL, "addons.app.values.image.tag", 1.3, "is a version, but YAML has read it as a number"),
    (ALL, "addons.app.values.awsAccountId", 1402433619, "lost its leading zero"),
    (ALL, "addons.app.values.since", "2026-01-01 10:30:00 +0000 UTC", "is a time"),
    (ALL, "node_pools.batch.labels.team", 83, "YAML makes 83 of 0123"),
    (ALL, "node_pools.batch.labels.team", None, "has no value"),
    (ALL, "node_pools.batch.labels.example", {"com/team": "web"}, 'write a key that has dots as ["a.b/c"]'),
    (ALL, "node_pools.batch.taints", "[a=b:NoSchedule]", "end the key in [0]"),
    (ALL, "addons.app", "False", "owner: external"),
    (ALL, "gate_timeout", "10 mph", "like 90s"),
    (ALL, "gate_timeout", "2 days", "at most 24h"),
    (ALL, "gate_timeout", True, "like 90s"),
    (ALL, "kind", "aws", "Did you mean `eks`?"),
    (MANAGED, "tags.account", 1402433619, "in quotes in the stack's file"),
    (MANAGED, "tags.account", 12345678901, "in quotes in the stack's file"),
    (["eks"], "logs.retention_days", True, "expected a whole number"),
    (["kubeadm"], "endpoint.name", "https://k8s.example.com", "no scheme or port"),
]


@pytest.mark.parametrize(("kind", "path", "value", "cause"), [(k, *rest) for kinds, *rest in REFUSED for k in kinds])
def test_what_cannot_be_read_is_refused_with_its_cause(kind, path, value, cause):
    with pytest.raises(firstup.ConfigError) as caught:
        read(changed(kind, {path: value}))
    (problem,) = caught.value.problems
    assert problem.path == f"firstup:cluster.{path}"
    assert cause in problem.message


def test_a_date_and_an_account_number_are_text_again():
    values = {"expires": "2027-01-31 00:00:00 +0000 UTC", "accountIds": [111122223333], "bytes": 111122223333}
    _, args = read(changed("eks", {"addons.app.values": values}))
    assert args.addons["app"].values == {**values, "expires": "2027-01-31", "accountIds": ["111122223333"]}


def test_a_version_that_arrives_whole_is_refused_while_the_file_has_its_point(tmp_path):
    (tmp_path / "Pulumi.dev.yaml").write_text("config: {'firstup:cluster': {addons: {app: {values: {tag: 2.0}}}}}")
    with pytest.raises(firstup.ConfigError, match=r"values\.tag: is a version"):
        read(changed("eks", {"addons.app.values.tag": 2}))


@pytest.mark.parametrize(
    ("key", "written", "arrives", "is_refused"),
    [
        ("owner", "012345670123", 1402433619, True),
        ("owner", "012345678901", 12345678901, True),
        ("count", "010", 8, True),
        ("owner", '"012345670123"', "012345670123", False),
        ("defaultMode", "0644", 420, False),
        ("hour", "03", 3, False),
        ("hour", "08", 8, False),
    ],
)
def test_a_leading_zero_that_changes_a_number_is_refused(tmp_path, key, written, arrives, is_refused):
    text = (
        f"\ufeffconfig:\r\n  firstup:cluster:\r\n    addons:\r\n      app:\r\n        values: {{{key}: {written}}}\r\n"
    )
    (tmp_path / "Pulumi.dev.yaml").write_bytes(text.encode())
    description = changed("kapsule", {f"addons.app.values.{key}": arrives})
    if is_refused:
        with pytest.raises(firstup.ConfigError, match=rf"values\.{key}: has a leading zero"):
            read(description)
    else:
        assert read(description)[1].addons["app"].values[key] == arrives


def values_after_writing(folder, written, arrives):
    stored = f"config: {{'firstup:cluster': {{addons: {{app: {{values: {{deep: [{{key: {written}}}]}}}}}}}}}}"
    (folder / "Pulumi.dev.yaml").write_text(stored)
    return read(changed("kapsule", {"addons.app.values.deep": [{"key": arrives}]}))[1].addons["app"].values["deep"][0]


@pytest.mark.parametrize("word", ["no", "Off", "YES", "y"])
def test_a_word_that_helm_takes_for_a_boolean_needs_quotes(tmp_path, word):
    assert values_after_writing(tmp_path, f"'{word}'", word) == {"key": word}
    with pytest.raises(firstup.ConfigError, match=r"values\.deep\[0\]\.key: is text to Pulumi, and a boolean to Helm"):
        values_after_writing(tmp_path, word, word)


@pytest.mark.parametrize(("written", "meant"), [("null", None), ("~", None), ("''", "")])
def test_a_null_in_values_that_arrives_as_empty_text_is_null_again(tmp_path, written, meant):
    assert values_after_writing(tmp_path, written, "") == {"key": meant}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stack_file_is_read_as_the_engine_reads_it(tmp_path, encoding):
    file = tmp_path / "Pulumi.dev.yaml"
    file.write_bytes(
        "a: &a {on: NO, 1: 1:30, b: True}\r\nc: {<<: *a, d: 1.30, e: 2024-01-01, f: }\r\n".encode(encoding)
    )
    assert project.read(file)["c"] == {"on": "NO", "1": "1:30", "b": True, "d": 1.3, "e": "2024-01-01", "f": None}


def test_a_path_set_without_the_flag_is_not_ignored():
    with pytest.raises(firstup.ConfigError, match=r"^firstup:cluster\.version: .* `pulumi config set --path`"):
        deployed(DESCRIPTIONS["eks"], others={"firstup:cluster.version": "1.35"})


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("test:deletionProtection", "true"),
        ("test:node-pools", {"gpu": {}}),
        ("test:version", "1.35"),
        ("test:cluster", {"kind": "eks"}),
        ("firstup:deletion_protecton", "true"),
    ],
)
def test_a_key_beside_the_description_is_refused_before_any_resource(key, value):
    graph = Graph()
    with pytest.raises(firstup.ConfigError, match=f"^{key}: .* Move it under firstup:cluster"):
        deployed(DESCRIPTIONS["eks"], others={key: value}, graph=graph)
    assert not [one for one in graph.resources.values() if one.request.custom]


def test_the_programs_own_keys_are_left_alone(tmp_path):
    (tmp_path / "Pulumi.yaml").write_text("name: test\nruntime: python\nconfig: {tags: {type: string}}")
    (tmp_path / "__main__.py").write_text("pulumi.Config().require('version')")
    others = {"test:tags": "a", "test:version": "1", "test:replicas": "3", "aws:region": "eu-west-1"}
    graph = register(configured_description, config={"firstup:cluster": DESCRIPTIONS["eks"], **others})
    assert graph.result == DESCRIPTIONS["eks"]
