"""The published JSON Schema of a stack's file."""

import json

import pytest
import yaml
from jsonschema import Draft7Validator
from pydantic.alias_generators import to_camel

from firstup._pulumi import project
from tests.components.descriptions import DESCRIPTIONS, changed, respelled, with_secure_marks
from tests.support.manual import code_blocks
from tests.support.sandbox import REPOSITORY
from tools.reference.schema import stack_schema

PUBLISHED = (REPOSITORY / "firstup.schema.json").read_text()
STACKS = sorted([*REPOSITORY.glob("Pulumi.*.yaml"), *REPOSITORY.glob("examples/*/Pulumi.*.yaml")])


def faults(stack):
    return [error.message for error in Draft7Validator(json.loads(PUBLISHED)).iter_errors(stack)]


def faults_of(description):
    return faults({"config": {"firstup:cluster": description}})


def test_the_schema_is_current_and_is_a_schema():
    assert stack_schema() == PUBLISHED, "run `make docs`"
    Draft7Validator.check_schema(json.loads(PUBLISHED))


@pytest.mark.parametrize("file", STACKS, ids=lambda file: str(file.relative_to(REPOSITORY)))
def test_shipped_stacks_and_examples_are_valid(file):
    assert faults(project.read(file)) == []


@pytest.mark.parametrize("page", ["addons", "eks", "day-two", "existing-vpc"])
def test_the_manuals_pieces_of_config_are_valid(page):
    for text in code_blocks(f"docs/guides/{page}.md", "yaml"):
        assert faults_of({"kind": "eks", "version": "1.34", **yaml.safe_load(text)}) == []


@pytest.mark.parametrize("kind", DESCRIPTIONS)
def test_spellings_short_forms_and_secrets_are_valid(kind):
    short = {
        "addons.cert-manager": None,
        "addons.app.chart": "oci://a/b",
        "node_pools.batch.taints.0": "a=b:NoSchedule",
    }
    other = changed(kind, {**short, "kind": kind.upper(), "addons.app.phase": "AFTER_NODES", "gate_timeout": 90})
    secure = with_secure_marks(DESCRIPTIONS[kind], [("node_pools", "batch", "labels", "team")])
    for description in (DESCRIPTIONS[kind], respelled(other, to_camel), secure):
        assert faults_of(description) == []


@pytest.mark.parametrize("kind", DESCRIPTIONS)
@pytest.mark.parametrize(
    "change",
    [
        {"kind": "gke"},
        {"version": 1.3},
        {"version": None},
        {"node_pool": {}},
        {"node_pools.system.sise": 1},
        {"node_pools.system.size": "two"},
        {"node_pools.system.size": 9999},
        {"node_pools.batch.labels.team": 1402433619},
        {"node_pools": {f"p{index}": {} for index in range(101)}},
        {"addons.app.phase": "later"},
        {"addons.app.phase": {"secure": "v1:x"}},
        {"gateTimeout": "soon"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_mistake_is_flagged(kind, change):
    assert faults_of(changed(kind, change))
