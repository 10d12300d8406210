"""A secure value inside the description stays secret, or is refused before any resource. No message quotes it."""

import pulumi
import pytest
import yaml

import firstup
from firstup.config.secrets import secrets_in
from firstup.config.stack import read_description
from firstup.spec.limits import leaves, with_leaves
from tests.components.descriptions import DESCRIPTIONS, changed, deployed, with_secure_marks
from tests.support.mocked import Graph, register

SECRETS = {
    "eks": ["hunter2", "C-1042", "checkout", "s.abcdef", "198.18.7.0/24", "2.10.0", "m7i.large"],
    "kapsule": ["hunter2", "C-1042", "checkout", "sixty", "203.0.113.0/24", "172.16.8.0/22", "2.10.0"],
    "kubeadm": [
        "hunter2",
        "checkout",
        "deployer",
        "rack-seventeen",
        "jump.example.com",
        "10.0.0.21",
        "k8s.example.com",
    ],
}


def with_secrets(description, paths, folder, **options):
    stored = with_secure_marks(description, paths)
    (folder / "Pulumi.dev.yaml").write_text(yaml.safe_dump({"config": {"firstup:cluster": stored}}))
    return deployed(description, secret_keys=["firstup:cluster"], **options)


def leaks(graph, secrets):
    return {
        (secret, one.name, key)
        for one in graph.resources.values()
        for key, value in one.inputs.items()
        for secret in secrets
        if key not in one.secret_inputs and secret in str(value)
    }


@pytest.mark.parametrize("kind", SECRETS)
def test_secure_values_reach_resources_as_secrets_only(kind, tmp_path):
    paths = [path for path, value in leaves(DESCRIPTIONS[kind]) if any(one in str(value) for one in SECRETS[kind])]
    graph = with_secrets(DESCRIPTIONS[kind], paths, tmp_path)
    assert leaks(graph, SECRETS[kind]) == set()
    everything = str([one.inputs for one in graph.resources.values()])
    assert [secret for secret in SECRETS[kind] if secret not in everything] == []


@pytest.mark.parametrize(
    ("description", "path"),
    [
        (changed("eks", {"addons.aws-ebs-csi-driver": {}, "encryption": True, "oidc_provider": True}), ("tags",)),
        ({"kind": "kubeadm", "version": "1.34.3", "ec2": {"tags": {"contract": "C-1042"}}}, ("ec2", "tags")),
    ],
)
@pytest.mark.slow
def test_the_aws_providers_copy_of_a_secret_tag_is_secret_too(description, path, tmp_path):
    assert not [one.name for one in deployed(description).resources.values() if "tagsAll" in one.inputs]
    graph = with_secrets(description, [(*path, "contract")], tmp_path)
    tagged = [one for one in graph.resources.values() if "C-1042" in str(one.inputs.get("tags"))]
    assert tagged
    for one in tagged:
        assert "tagsAll" in {*one.secret_inputs, *one.request.additionalSecretOutputs}, one.type


@pytest.mark.parametrize("kind", SECRETS)
def test_when_the_file_cannot_tell_free_form_text_is_secret_in_any_spelling(kind):
    description = changed(kind, {})
    app = description["addons"]["app"]
    app["Values"] = app.pop("values")
    graph = deployed(description, secret_keys=["firstup:cluster"])
    assert "hunter2" in str(graph["Release:shop-app"].inputs)
    assert leaks(graph, ["hunter2", "C-1042", "checkout", "s.abcdef", "sixty", "rack-seventeen"]) == set()


def test_a_stack_file_with_the_same_keys_and_another_value_is_not_trusted():
    """As under --config-file, where the stack's own file has a placeholder for the other file's secret."""
    given = changed("eks", {"addons.app.values": {"password": "hunter2", "token": "s.from-the-other-file"}})
    own = changed("eks", {"addons.app.values": {"password": "hunter2", "token": "changeme"}})
    stored = with_secure_marks(own, [("addons", "app", "values", "password")])
    secrets = secrets_in(given, stored)
    assert [*secrets.certain.values(), *secrets.possible.values()] == ["hunter2", "s.from-the-other-file"]
    assert secrets_in(own, stored).possible == {}


@pytest.mark.parametrize("kind", SECRETS)
def test_each_value_may_be_secret_or_says_that_it_may_not(kind):
    refusals = []

    def program():
        for path, value in leaves(DESCRIPTIONS[kind]):
            try:
                read_description(with_leaves(DESCRIPTIONS[kind], {path: pulumi.Output.secret(value)}), where="")
            except firstup.ConfigError as error:
                refusals.append(str(error))

    register(program)
    assert len(refusals) > 10
    assert [message for message in refusals if "secret" not in message and "plain" not in message] == []


@pytest.mark.parametrize(
    ("kind", "path", "value", "message"),
    [
        ("eks", "service_cidr", "10.8.128.0/20", "[secret] overlaps"),
        ("kapsule", "type", "latest-please", "must be like kapsule"),
        ("kubeadm", "endpoint.dns.zone", "Hidden.Test.", "is not in the zone [secret]"),
    ],
)
def test_a_wrong_secret_is_refused_before_any_resource_and_is_not_quoted(kind, path, value, message, tmp_path):
    graph = Graph()
    with pytest.raises(firstup.ConfigError) as caught:
        with_secrets(changed(kind, {path: value}), [tuple(path.split("."))], tmp_path, graph=graph)
    assert message in str(caught.value)
    assert value.lower().rstrip(".") not in str(caught.value).lower()
    assert [one.type for one in graph.resources.values()] in ([], ["pulumi:pulumi:Stack"])
