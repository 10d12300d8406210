"""The schemas of managed add-ons' values, in part. EKS's own also refuse unknown keys, which differ by version."""

from jsonschema import Draft7Validator

from firstup_sandbox.aws.calls import Json
from firstup_sandbox.aws.eks.model import invalid

_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_TEXTS = {"type": "object", "additionalProperties": _TEXT}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties}


_AMOUNTS = _object(cpu=_TEXT, memory=_TEXT)
_RESOURCES = _object(limits=_AMOUNTS, requests=_AMOUNTS)
_SCHEMAS = {
    "vpc-cni": _object(env=_TEXTS, init=_object(env=_TEXTS), enableNetworkPolicy=_TEXT, resources=_RESOURCES),
    "coredns": _object(
        computeType=_TEXT, corefile=_TEXT, nodeSelector=_TEXTS, replicaCount=_NUMBER, resources=_RESOURCES
    ),
}


def schema_of(addon: str) -> Json:
    return {"$schema": "http://json-schema.org/draft-06/schema#", **_SCHEMAS.get(addon, _object())}


def validate(addon: str, values: Json) -> None:
    errors = Draft7Validator(schema_of(addon)).iter_errors(values)
    if problems := [f"{error.json_path}: {error.validator_value} expected" for error in errors]:
        raise invalid(
            "ConfigurationValue provided in request is not supported: "
            f"Json schema validation failed with error: [{', '.join(problems)}]"
        )
