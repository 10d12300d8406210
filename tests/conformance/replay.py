"""Puts what a program has registered to the sandbox, without starting a cluster.

The stand-in makes each request. IAM and EC2 get theirs over HTTP, and those for EKS meet the sandbox's rules directly.
"""

import json
from unittest import mock

from botocore import xform_name
from botocore.exceptions import BotoCoreError, ClientError

from firstup_sandbox.aws.calls import AwsError
from firstup_sandbox.aws.clients import service_model
from firstup_sandbox.aws.eks import addon_schemas, node_rules, request_rules
from firstup_sandbox.plugins.aws.provider import RESOURCES
from firstup_sandbox.plugins.provider import Call
from tests.conformance.registered import session

_SENT = ("Role", "RolePolicy", "RolePolicyAttachment", "LogGroup", "Key", "Vpc", "Subnet", "LaunchTemplate")
_OPERATIONS = {xform_name(name): name for name in service_model("eks").operation_names}


def refusals(items):
    """`items` are in the order of their creation."""
    replay, found = _Replay(), []
    for item in items:
        try:
            if item.mode == "resource":
                replay.create(item)
        except (AwsError, BotoCoreError, ClientError) as error:
            found.append(f"{item.label} ({item.kind}): {error}")
    return found


class _Replay:
    def __init__(self):
        self._real, self._templates, self._entries, self._version = {}, {}, {}, None

    def create(self, item):
        kind = RESOURCES[item.token]
        inputs = {
            key: self._real.get(value, value) if isinstance(value, str) else value for key, value in item.inputs.items()
        }
        inputs |= {kind.named_by: item.outputs[kind.named_by]} if kind.named_by else {}
        resource = kind(session(), Call("", inputs={**inputs, "tagsAll": inputs.get("tags", {})}), 0)
        if item.kind in _SENT:
            self._real[item.outputs["id"]] = resource.create()
        if item.kind == "LogGroup":  # Another program may give its cluster the same name.
            resource.api.delete_log_group(logGroupName=inputs["name"])
        if item.kind == "LaunchTemplate":
            template = {"launchTemplate": {"id": self._real[item.outputs["id"]], "version": "1"}}
            self._templates[item.outputs["id"]] = node_rules.template_data(resource.api, template)
        if kind.service == "eks":
            resource.wait = lambda _goal, attempt: attempt()  # A Fargate profile is asked for in a loop.
            with mock.patch.object(kind, "api", mock.MagicMock()) as api:
                api.create_pod_identity_association.return_value = {"association": dict.fromkeys(kind.id_parts, "")}
                resource.create()
            method, _, request = api.method_calls[0]
            self._judge(_OPERATIONS[method], request)

    def _judge(self, operation, request):
        request_rules.validate(operation, request)
        match operation:
            case "CreateCluster":
                self._version = request["version"]
            case "CreateAccessEntry":
                self._entries[request["principalArn"]] = request
            case "AssociateAccessPolicy":
                request_rules.require_takes_policies(self._entries[request["principalArn"]])
            case "CreateAddon":
                addon_schemas.validate(request["addonName"], json.loads(request.get("configurationValues", "{}")))
            case "CreateNodegroup":
                group = {"version": self._version, **request}
                template = self._templates.get(request["launchTemplate"]["id"], {})
                node_rules.validate(group, template)
                if problem := node_rules.start_problem(group, template, {"name": group["clusterName"]}):
                    raise AwsError(0, "CREATE_FAILED", problem)
