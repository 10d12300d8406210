"""A managed add-on's values, held against the schema that EKS has for that version of the add-on."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import pulumi

from firstup._support.importing import importing
from firstup.addons.context import AddonInstall
from firstup.aws.preflight import ask_aws
from firstup.aws.session import Aws
from firstup.errors import ConfigError, Problem
from firstup.spec.messages import dotted
from firstup.spec.spelling import misspelled

# Settings that become environment variables or ConfigMap entries, and that YAML reads as a flag or a number.
_TAKEN_AS_TEXT = {
    "vpc-cni": (
        *("env.*", "init.env.*", "enableNetworkPolicy", "enableWindowsIpam", "enableWindowsPrefixDelegation"),
        *("nodeAgent.enableCloudWatchLogs", "nodeAgent.enablePolicyEventLogs"),
    )
}
# On patterns and formats, two implementations of JSON Schema may disagree.
_CERTAIN = ("type", "enum", "minimum", "maximum", "minLength", "maxLength", "additionalProperties")


def with_text_values(addon: str, values: Any) -> Any:
    for path in _TAKEN_AS_TEXT.get(addon, ()):
        values = _as_text(values, path.split("."))
    return values


def _as_text(value: Any, path: list[str]) -> Any:
    if not path:
        return str(value).lower() if isinstance(value, int) else value
    if not isinstance(value, Mapping):
        return value
    return {key: _as_text(item, path[1:]) if path[0] in (key, "*") else item for key, item in value.items()}


async def check_values(install: AddonInstall, kubernetes: pulumi.Input[str], text: pulumi.Output[str]) -> None:
    name = install.addon.name
    if (known := await pulumi.Output.all(text=text, k8s=kubernetes, pin=install.addon.args.version).future()) is None:
        return

    def schema_of(aws: Aws) -> str:
        eks = aws.client("eks")
        if not (version := known["pin"] or _default_version(eks, name, known["k8s"])):
            return "{}"
        reply = eks.describe_addon_configuration(addonName=name, addonVersion=version)
        return str(reply.get("configurationSchema", "{}"))

    doubt = f"EKS gave no schema for this version of {name}, so `values` are checked only when it is installed"
    if (schema := await ask_aws(install.parent, schema_of, doubt)) is None:
        return
    problems = []
    for path, message, is_certain in faults(json.loads(known["text"]), schema):
        problem = Problem(f"addons.{name}.values{dotted(path)}", message)
        # The values of an add-on that is installed once may have long been out of use.
        if is_certain and install.addon.owner == "firstup":
            problems.append(problem)
        else:
            pulumi.log.warn(f"{problem.path}: {problem.message}", install.parent)
    if problems:
        raise ConfigError(problems)


def _default_version(eks: Any, addon: str, kubernetes: str) -> str | None:
    pages = eks.get_paginator("describe_addon_versions").paginate(addonName=addon, kubernetesVersion=kubernetes)
    versions = (one for page in pages for listed in page["addons"] for one in listed["addonVersions"])
    defaults = (one for one in versions if any(fit.get("defaultVersion") for fit in one["compatibilities"]))
    return next((str(one["addonVersion"]) for one in defaults), None)


def faults(values: Any, schema_text: str) -> Iterator[tuple[list[str | int], str, bool]]:
    """Each with its path, and whether EKS is sure to refuse it. No message repeats a value."""
    with importing():
        from jsonschema import Draft7Validator, validators
        from referencing import Registry
        from referencing.exceptions import Unresolvable

    try:
        schema = json.loads(schema_text)
        # With an empty registry, a reference to an address is not fetched.
        errors = list(
            validators.validator_for(schema, Draft7Validator)(schema, registry=Registry()).iter_errors(values)
        )
    except (ValueError, re.error, Unresolvable):
        return
    for error in errors:
        path, rule, wanted = list(error.absolute_path), error.validator, error.validator_value
        if rule == "additionalProperties":
            yield from (([*path, key], message, True) for key, message in _unknown_keys(error.instance, error.schema))
        elif rule == "type":
            kinds = [wanted] if isinstance(wanted, str) else wanted
            is_scalar = isinstance(error.instance, int | float)
            fix = "Put it in quotes." if "string" in kinds and is_scalar else "Give it that type."
            yield path, f"must be of the type {' or '.join(kinds)} in the add-on's schema. {fix}", True
        else:
            shown = f": {json.dumps(wanted)}" if rule in (*_CERTAIN, "pattern", "required") else ""
            yield path, f"breaks the rule `{rule}{shown}` of the add-on's schema. Change it.", rule in _CERTAIN


def _unknown_keys(given: Mapping[str, Any], schema: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    keys, patterns = list(schema.get("properties", ())), schema.get("patternProperties", ())
    for key in given:
        if key not in keys and not any(re.search(pattern, key) for pattern in patterns):
            meant = misspelled(key, keys)
            fix = f"Did you mean `{meant}`?" if meant else f"Remove it, or use one of: {', '.join(keys)}."
            yield key, f"is not in the add-on's schema. {fix}"
