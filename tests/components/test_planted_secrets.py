"""A secret in any key that takes one shows in nothing that the program registers as plain text, in any form."""

import json
import re

import pytest
import yaml
from google.protobuf.json_format import MessageToDict
from pulumi.runtime import rpc

import firstup
from firstup.config.secrets import REPORTED_BY_CLOUD_DNS, REPORTED_KEYS
from firstup.config.stack import KINDS
from firstup.spec.limits import leaves
from tests.components.descriptions import changed, deployed, with_secure_marks
from tests.components.planted import PLANTINGS, keys_that_take_a_secret, plain, secrets_of
from tests.support.mocked import Graph


def is_under(path, key):
    return len(path) >= len(key) and all(wanted in ("*", step) for step, wanted in zip(path, key, strict=False))


@pytest.mark.parametrize("kind", KINDS)
def test_every_key_that_takes_a_secret_is_planted_or_refused(kind):
    """A new key fails here until planted.py has a secret in it."""
    descriptions = [planting(1) for planting in PLANTINGS]
    planted = [path for one in descriptions for path in secrets_of(one) if one["kind"] == kind or path[0] == "addons"]
    refused = [tuple(key.split(".")) for key in (*REPORTED_KEYS[kind], *REPORTED_BY_CLOUD_DNS)]
    # Where these are not reported, the keys themselves are refused.
    refused += [("addons", "*", "identity", "policies", "*"), ("addons", "*", "node_policies", "*")]
    keys = keys_that_take_a_secret(kind)
    assert {("addons", "*", "values"), ("addons", "*", "manifests", "*")} <= keys
    missed = [".".join(key) for key in keys if not any(is_under(path, key) for path in [*planted, *refused])]
    assert sorted(missed) == []


def registered(description, folder, source):
    """By URN, each resource's inputs. `source` says whether a file shows which values are secure."""
    if source == "marked":
        stored = with_secure_marks(description, secrets_of(description))
        (folder / "Pulumi.dev.yaml").write_text(yaml.safe_dump({"config": {"firstup:cluster": stored}}))
    graph = deployed(plain(description), secret_keys=[] if source == "no secret" else ["firstup:cluster"])
    text = json.dumps({urn: MessageToDict(one.request.object) for urn, one in graph.resources.items()})
    # The one exception: add-ons mark their cluster with a short digest of its address or identifier.
    for gate in graph.all("Gate"):
        if gate.inputs["kind"] == "custody" and re.fullmatch(
            "[0-9a-f]{12}", mark := gate.inputs["condition"]["cluster"]
        ):
            text = text.replace(mark, "[digest]")
    return json.loads(text)


def flat(resources, secret):
    """Each input by its path, with `secret` applied to what a secret holds."""

    def opened(value):
        if rpc.is_rpc_secret(value):
            return opened(secret(value["value"]))
        if isinstance(value, dict):
            return {key: opened(item) for key, item in value.items()}
        return [opened(item) for item in value] if isinstance(value, list) else value

    return dict(leaves(opened(resources))) | dict.fromkeys(resources)


def differences(one, other):
    return {path: (one.get(path), other.get(path)) for path in one | other if one.get(path, ()) != other.get(path, ())}


@pytest.mark.slow
@pytest.mark.parametrize("source", ["marked", "unmarked"])
@pytest.mark.parametrize("planting", PLANTINGS)
def test_other_secrets_change_nothing_that_is_plain(planting, source, tmp_path):
    first, second = (registered(planting(n), tmp_path, source) for n in (1, 2))
    assert not (leaks := differences(*(flat(one, lambda _: "[secret]") for one in (first, second)))), str(leaks)
    assert differences(flat(first, lambda value: value), flat(second, lambda value: value))


@pytest.mark.slow
@pytest.mark.parametrize("planting", PLANTINGS)
def test_concealing_all_that_could_be_secret_builds_the_same_cluster(planting, tmp_path):
    as_given, concealed = (registered(planting(1), tmp_path, source) for source in ("no secret", "unmarked"))
    changes = differences(flat(as_given, lambda value: value), flat(concealed, lambda value: value))
    # The provider's copy of the tags is sent only to be secret, and a guard or a gate notes which of its keys are.
    notes = ("secret", "isSecret")
    real = {path: change for path, change in changes.items() if "tagsAll" not in path and path[-1] not in notes}
    assert not real, str(real)


@pytest.mark.parametrize(
    ("kind", "path", "value"),
    [
        ("eks", "cluster_name", "hidden-name"),
        ("eks", "access_entries.ops.principal_arn", "arn:aws:iam::111122223333:role/hidden-name"),
        ("kapsule", "clusterName", "hidden-name"),
        ("eks", "addons.app.namespace", "hidden-name"),
        ("eks", "addons.app.image", "example.com/hidden-name:1"),
    ],
)
def test_a_secure_value_that_would_be_stored_as_plain_text_is_refused(kind, path, value, tmp_path):
    description, graph = changed(kind, {path: value}), Graph()
    stored = with_secure_marks(description, [tuple(path.split("."))])
    (tmp_path / "Pulumi.dev.yaml").write_text(yaml.safe_dump({"config": {"firstup:cluster": stored}}))
    with pytest.raises(firstup.ConfigError, match=f"^firstup:cluster.{path}: .*secret") as caught:
        deployed(description, secret_keys=["firstup:cluster"], graph=graph)
    assert "hidden-name" not in str(caught.value)
    assert not [one for one in graph.resources.values() if one.request.custom]


@pytest.mark.parametrize("value", [123456789, 1.5, True, ["a"]])
def test_a_secrets_value_that_is_not_text_is_refused_before_the_api_server_quotes_it(value):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"pin": value}}
    with pytest.raises(firstup.ConfigError, match=r"stringData\.pin of Secret .*db must be text") as caught:
        deployed(changed("eks", {"addons.db": {"manifests": [secret]}}))
    assert str(value) not in str(caught.value)
