"""Plausible values for what the sandbox does not model, in the shapes that the SDK expects."""

import base64
import hashlib
import json
import re
from typing import Any

from firstup_sandbox.accounts import ACCOUNT
from firstup_sandbox.kube.kubeconfig import one_context
from firstup_sandbox.layout import DEFAULT_REGION
from firstup_sandbox.plugins import sdk_source
from firstup_sandbox.plugins.sdk_source import Shape
from firstup_sandbox.plugins.values import Properties

INERT_DOMAIN = "inert.invalid"
SCALAR = re.compile(r"true|false|0|-?[1-9]\d*")
_MAX_DEPTH = 3
_NESTED = re.compile(r"'(.*)outputs\.(\w+)'")
_EMPTY: dict[str, Any] = {"Mapping": {}, "bool": False, "int": 0, "float": 0, "Any": {}}
_KUBECONFIGS = ("kubeconfig", "kubeconfigraw", "kubeadminconfigraw", "rawconfig", "configfile")


class Invention:
    """The values of one resource or one call of a function."""

    def __init__(self, token: str, identifier: str) -> None:
        self._token, self._id = token, identifier
        self._host = f"{re.sub(r'[^a-z0-9]+', '-', identifier.lower())}.{INERT_DOMAIN}"
        self._kubeconfig = json.dumps(one_context("inert", {"server": f"https://{self._host}"}, {"token": "inert"}))

    def of(self, shape: Shape, depth: int = 0) -> Properties:
        values = {name: self._value(name, hint, shape, depth) for name, hint in shape.fields.items()}
        return {name: value for name, value in values.items() if value is not None}

    def _value(self, name: str, hint: str, shape: Shape, depth: int) -> Any:
        outer, _, inner = hint.removesuffix("]").partition("[")
        if outer == "Optional":
            # Inside a block, SDKs call optional what the cloud always fills in.
            return self._value(name, inner, shape, depth) if depth else None
        if outer == "Sequence":  # Programs take the first item without looking.
            return [] if (item := self._value(name, inner, shape, depth)) is None else [item]
        if nested := _NESTED.fullmatch(hint):
            return (
                self.of(sdk_source.of_nested(shape.folder, nested[1], nested[2]), depth + 1)
                if depth < _MAX_DEPTH
                else None
            )
        return _EMPTY[outer] if outer in _EMPTY else self._text(name)

    def _text(self, name: str) -> str:
        lower, kind = name.lower(), self._token.lower()
        if (lower == "value" and kind.endswith("credentials")) or (
            lower == "kubeconfig" and kind.startswith("linode:")
        ):
            return _base64(self._kubeconfig)
        if lower in _KUBECONFIGS:
            return self._kubeconfig
        if lower.endswith(("certificate", "clientkey")):
            return _base64(self._id)
        if "fingerprint" in lower:
            return hashlib.sha256(self._id.encode()).hexdigest()[:40]
        if name == "arn" or name.endswith("Arn"):
            return f"arn:aws:{self._token.split(':')[1].partition('/')[0]}:{DEFAULT_REGION}:{ACCOUNT}:{self._id}"
        if name == "ip" or name.endswith("Ip"):
            return "192.0.2.1"
        if lower.endswith(("endpoint", "endpoints", "url")) or name == "host":
            return f"https://{self._host}"
        return self._host if lower.endswith(("dnsname", "dns", "fqdn", "domainname")) else self._id


def as_outputs(inputs: Properties, shape: Shape) -> Properties:
    """Less those that the cloud reports in another form, such as a list that comes back as a map."""
    outputs = {}
    for name, value in inputs.items():
        hint = shape.fields.get(name, "").removeprefix("Optional[").rstrip("]")
        if isinstance(value, dict) and (nested := _NESTED.fullmatch(hint)):
            outputs[name] = as_outputs(value, sdk_source.of_nested(shape.folder, nested[1], nested[2]))
        elif not (isinstance(value, list | dict) and hint.startswith("Mapping" if isinstance(value, list) else "Seq")):
            outputs[name] = value
    return outputs


def with_scalars(given: Properties, shape: Shape) -> Properties:
    """The Terraform bridge takes text such as "true" or "80" for a boolean or a number."""

    def convert(value: Any, hint: str) -> Any:
        hint = hint.removeprefix("Optional[").rstrip("]")
        if isinstance(value, list) and hint.startswith("Sequence["):
            return [convert(item, hint.removeprefix("Sequence[")) for item in value]
        if isinstance(value, dict) and (nested := _NESTED.fullmatch(hint)):
            return with_scalars(value, sdk_source.of_nested(shape.folder, nested[1], nested[2]))
        is_scalar = hint.rpartition(".")[2] in ("bool", "int") and "[" not in hint
        return json.loads(value) if is_scalar and isinstance(value, str) and SCALAR.fullmatch(value) else value

    return {name: convert(value, shape.fields.get(name, "")) for name, value in given.items()}


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
