"""Cluster descriptions drawn at random from the JSON Schema.

Few whole draws would be valid. So a description grows key by key, and keeps each change that firstup accepts.
"""

import copy
import json
import re

from firstup.config.stack import KINDS, classes_of, read_description
from firstup.errors import ConfigError
from tools.reference.schema import stack_schema

_ACCOUNT = "arn:aws:iam::123456789012"
_KEY = "arn:aws:kms:eu-west-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
_KUBECONFIG = json.dumps(
    {
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": [{"name": "a", "user": {"token": "a"}}],
    }
)
_LONG_KEY = "team.platform.example.com/" + "x" * 45
_ODD_TEXT = ["", "a", "web", "Web_1", "two words", "é", "a,b", "a.b", "x" * 64, "x" * 300, "${a}", "1", _KEY]
_NUMBERS = [0, 1, 2, 3, 5, 19, 30, 64, 100, 125, 365, 800, 2000, 3000, 4000, 17_000, 70_000, 90_000]
# By a pattern of the key's path, what people write there, rightly or not.
_LIKELY = {
    r"addons\.[^.]+\.version$": ["v1.12.6-eksbuild.1", "latest", "1.2.3"],
    r"release_version$": ["1.34.1-20260101", "1.33.5-20251016", "1.51.0-47438798"],
    r"version$": ["1.32", "1.33", "1.34", "1.34.3"],
    r"ami_type$": ["AL2_x86_64", "AL2023_ARM_64_STANDARD", "BOTTLEROCKET_ARM_64", "AL2023_x86_64", "CUSTOM"],
    r"instance_types?$": ["m6i.large", "m7g.large", "t4g.small", "g5.xlarge", "c6gn.large", "a1.large"],
    r"user_data$": ["#!/bin/sh\ntrue\n", "#cloud-config\n{}\n", "[settings.motd]\n", "IyEvYmluL3No", "#" * 17_000],
    r"principal_arn$": [f"{_ACCOUNT}:{one}" for one in ("role/a", "role/b", "user/c", "role/aws-service-role/d/e")],
    r"role_arn$": [f"{_ACCOUNT}:role/a", f"{_ACCOUNT}:role/own"],
    r"key_arn$": [_KEY, f"{_ACCOUNT}:role/a"],
    r"permissions_boundary$": [f"{_ACCOUNT}:policy/boundary"],
    r"groups$": ["system:masters", "developers"],
    r"user_name$": ["system:admin", "dev{{SessionName}}", "dev:{{SessionName}}"],
    r"security_group_ids$": ["sg-0a1b2c3d"],
    r"subnet_ids$": ["subnet-0a1b2c3d", "subnet-4e5f6a7b"],
    r"launch_template\.id$": ["lt-0a1b2c3d"],
    r"^node_pools\..*zones$": ["eu-west-1a"] * 3,  # The mocks report this zone for every subnet.
    r"zones$": ["eu-west-1a", "eu-west-1b", "eu-west-1c"],
    r"zone$": ["fr-par-1", "fr-par-2", "example.com"],
    r"allow$": ["1.2.3.0/24", "0.0.0.0/0", "10.0.0.0/8", "100.64.0.0/16", "127.0.0.1/32"],
    r"cidrs$": ["10.0.192.0/28", "10.0.193.0/24", "10.0.194.0/24", "10.0.195.0/29", "10.0.196.0/30"],
    r"cidr$": ["10.0.0.0/16", "172.20.0.0/22", "192.168.0.0/24", "127.0.0.0/16"],
    r"labels\.$": ["team", "node-role.kubernetes.io/web", "node.kubernetes.io/pool", "k8s.io/a", _LONG_KEY],
    r"taints(\.key)?$": ["gpu", "gpu=a:NoSchedule", "gpu=b:NoSchedule", _LONG_KEY],
    r"tags\.$": ["team", "Team", "aws:owner", "cost centre"],
    r"^addons\.$": ["vpc-cni", "coredns", "aws-ebs-csi-driver", "cert-manager", "external-dns", "cilium"],
    r"values\.$": ["replicaCount"],
    r"timeout$": ["90s", "1h"],
}
# Only IAM or the machine can tell which of these exist.
_EXISTING = {
    r"access_entries.*policies(\.name)?$": ["view", "cluster-admin", "AmazonEKSAdminViewPolicy"],
    r"policies\.$": ["own"],
    r"policies(\.own)?$": ["AmazonEBSCSIDriverPolicy", "ViewOnlyAccess", "AmazonSSMManagedInstanceCore"],
    r"kubeconfig\.command$": ["aws"],
    r"^kubeconfig$": [_KUBECONFIG],
    r"^context$": ["a"],
}
_STATEMENTS = [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}, {"effect": "Allow"}, {"Effect": "Deny"}]
_STARTS = {
    "eks": {"version": "1.34", "node_pools": {"system": {}, "web": {}}},
    "kapsule": {"version": "1.34", "node_pools": {"system": {}}},
    "kubeadm": {"version": "1.34.3", "controllers": 1, "ec2": {}, "node_pools": {"system": 1}},
    "existing": {"kubeconfig": _KUBECONFIG},
}
assert tuple(_STARTS) == KINDS


class Drawer:
    def __init__(self, dice):
        self._dice, self._definitions = dice, json.loads(stack_schema())["definitions"]

    def description(self, kind, name, changes):
        """Anything but a `ConfigError` on the way is raised."""
        grown = {"kind": kind, "name": name, **_STARTS[kind]}
        read_description(grown, where="cluster")
        for _ in range(changes):
            tried = self._change(copy.deepcopy(grown), self._definitions[classes_of(kind)[1].__name__], "")
            try:
                read_description(tried, where="cluster")
            except ConfigError:
                continue
            except Exception as error:
                error.add_note(json.dumps(tried))
                raise
            grown = tried
        return grown

    def _change(self, old, schema, path):
        """`old` with one value in it drawn anew."""
        schema = self._one_form(schema, prefers_mapping=isinstance(old, dict))
        if not isinstance(old, dict) or not ("properties" in schema or "additionalProperties" in schema):
            return self._draw(schema, path)
        nested = [key for key, value in old.items() if isinstance(value, dict)]
        key = self._dice.choice(nested) if nested and self._dice.random() < 0.7 else self._key(schema, path)
        inner = schema["properties"][key] if "properties" in schema else schema["additionalProperties"]
        old[key] = self._change(old.get(key), inner, f"{path}.{key}".lstrip("."))
        return old

    def _key(self, schema, path):
        if "properties" not in schema:
            return self._text(f"{path}.")
        return self._dice.choice([key for key in schema["properties"] if path or key not in ("kind", "name")])

    def _draw(self, schema, path):
        dice, schema = self._dice, self._one_form(schema, prefers_mapping=False)
        kinds = schema.get("type", ["string", "integer", "boolean"])
        kinds = [kinds] if isinstance(kinds, str) else kinds
        kind = kinds[0] if "type" in schema and dice.random() < 0.8 else dice.choice(kinds)
        if "enum" in schema:
            return dice.choice(schema["enum"])
        if kind == "array":
            return [self._draw(schema.get("items", {}), path) for _ in range(dice.choice([0, 1, 1, 2, 3]))]
        if kind == "object" and path.endswith("statements"):
            return dice.choice(_STATEMENTS)
        if kind == "object":
            needed = [rule["anyOf"][0]["required"][0] for rule in schema.get("allOf", []) if "anyOf" in rule]
            made = {key: self._draw(schema["properties"][key], f"{path}.{key}") for key in needed}
            has_keys = "properties" in schema or "additionalProperties" in schema
            return self._change(made, schema, path) if has_keys else made
        if kind in ("integer", "number"):
            return dice.choice(_NUMBERS)
        return {"boolean": dice.random() < 0.5, "string": self._text(path), "null": None}[kind]

    def _text(self, path):
        known = _EXISTING | (_LIKELY if self._dice.random() < 0.85 else {})
        return self._dice.choice(next((texts for key, texts in known.items() if re.search(key, path)), _ODD_TEXT))

    def _one_form(self, schema, *, prefers_mapping):
        if not isinstance(schema, dict):
            return {}
        if "$ref" in schema:
            return self._definitions[schema["$ref"].rpartition("/")[2]]
        if "anyOf" not in schema:
            return schema
        forms = [one for one in schema["anyOf"] if one not in ({"type": "null"}, {"$ref": "#/definitions/secure"})]
        form = forms[0] if prefers_mapping else self._dice.choice(forms)
        return self._one_form(form, prefers_mapping=prefers_mapping)
