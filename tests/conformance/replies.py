"""Holds a recorded AWS call against botocore's model of its operation."""

import json

from botocore.awsrequest import HeadersDict
from botocore.parsers import create_parser

_JSON_TYPES = {
    "structure": dict,
    "map": dict,
    "list": list,
    "string": str,
    "blob": str,
    "boolean": bool,
    "integer": int,
    "long": int,
    "double": int | float,
    "float": int | float,
    "timestamp": int | float,
}
# AWS itself strays from its model in all but the last way, which is moto's.
_TOLERATED = (
    ".Attachments[].State cannot be available",
    ".VpcEndpoint.State cannot be available",
    *(f".VpcEndpoints[].State cannot be {state}" for state in ("available", "deleted")),
    "has no error AWS.SimpleQueueService.NonExistentQueue",
    "route53:ListHostedZones .Marker is missing",
    ".Id is too long",
    ".RootDeviceType cannot be standard",
)


def faults(exchange):
    """botocore's parser skips what it does not know, so JSON is judged as it was sent, and XML once parsed."""
    operation, protocol = exchange.operation, exchange.operation.service_model.resolved_protocol
    reply = {"status_code": exchange.status, "headers": HeadersDict(exchange.headers), "body": exchange.body}
    parsed = create_parser(protocol).parse(reply, operation.output_shape)
    del parsed["ResponseMetadata"]
    if exchange.status >= 300:
        found = _of_refusal(operation, parsed["Error"]["Code"], exchange.status)
    elif operation.output_shape is None:
        found = []
    else:
        is_json = "json" in protocol
        found = _of_value(json.loads(exchange.body or "{}") if is_json else parsed, operation.output_shape, "", is_json)
    return [text for fault in found if not (text := f"{exchange.action} {fault}").endswith(_TOLERATED)]


def _of_refusal(operation, code, status):
    if status >= 500:
        return [f"failed with status {status}"]
    if not operation.error_shapes:  # EC2's model lists none.
        return []
    shape = next((shape for shape in operation.error_shapes if shape.error_code == code), None)
    if shape is None:
        return [f"has no error {code}"]
    wanted = shape.metadata.get("error", {}).get("httpStatusCode", status)
    return [] if status == wanted else [f"gives {code} with status {wanted}, not {status}"]


def _of_value(value, shape, path, is_json):
    if is_json and not isinstance(value, _JSON_TYPES[shape.type_name]):
        yield f"{path} is no {shape.type_name}"
    elif shape.type_name == "structure":
        given = {key: each for key, each in value.items() if each is not None}
        yield from (f"{path}.{key} is missing" for key in shape.required_members if key not in given)
        for key, each in given.items():
            if key in shape.members:
                yield from _of_value(each, shape.members[key], f"{path}.{key}", is_json)
            else:
                yield f"{path}.{key} is not in the model"
    elif shape.type_name in ("list", "map"):
        inner, items = (shape.member, value) if shape.type_name == "list" else (shape.value, value.values())
        for each in items:
            yield from _of_value(each, inner, f"{path}[]", is_json)
    elif shape.type_name == "string" and value:
        if shape.enum and value not in shape.enum:
            yield f"{path} cannot be {value}"
        if len(value) > shape.metadata.get("max", len(value)):
            yield f"{path} is too long"
