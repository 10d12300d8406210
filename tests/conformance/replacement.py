"""Changes one input at a time, and asks the real provider and the stand-in whether that replaces the resource."""

import copy
import json
from dataclasses import replace

from firstup.ssh import keys
from firstup_sandbox.plugins.aws.provider import RESOURCES
from firstup_sandbox.plugins.provider import Call
from firstup_sandbox.plugins.values import dig
from tests.conformance.registered import stand_in

_POLICY = json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": "*", "Resource": "*"}]})
# Other values, by the end of a path, where the provider would refuse a made-up one or no program sets any.
_OTHER = {
    "accessScope.type": "cluster",
    "address": "203.0.113.7",
    "amiType": "AL2023_ARM_64_STANDARD",
    "assumeRolePolicy": _POLICY,
    "authenticationMode": "API_AND_CONFIG_MAP",
    "availabilityZone": "eu-west-1f",
    "availabilityZoneId": "euw1-az9",
    "capacityType": "CAPACITY_BLOCK",
    "cidrBlock": "10.99.0.0/24",
    "cidrIpv4": "10.99.0.0/24",
    "eventPattern": '{"source": ["other"]}',
    "fifoQueue": None,  # It needs another name too.
    "ipProtocol": "udp",
    "ipv6CidrBlock": "2001:db8:ffff::/64",
    "vpcEndpointType": "GatewayLoadBalancer",
    "configurationValues": '{"other": 1}',
    "connectivityType": "private",
    "customerMasterKeySpec": "RSA_2048",
    "destinationCidrBlock": "10.99.0.0/24",
    "destinationIpv6CidrBlock": "::/0",
    "diskSize": 33,
    "domain": "standard",
    "enabledClusterLogTypes": ["scheduler"],
    "encryptionConfig.resources": None,
    "httpEndpoint": "disabled",
    "httpTokens": "optional",
    "ipAddressType": "ipv6",
    "ipFamily": "ipv6",
    "keyUsage": "SIGN_VERIFY",
    "loadBalancerType": "application",
    "logGroupClass": "INFREQUENT_ACCESS",
    "multiRegion": True,
    "namespaceConfig": {"namespace": "other"},
    "path": "/other/",
    "policy": _POLICY,
    "preserveClientIp": "true",
    "privateIp": "10.0.0.77",
    "healthCheck.protocol": "HTTP",
    "protocol": "TCP_UDP",
    "publicAccessCidrs": ["198.51.100.0/24"],
    "publicKey": keys.show(keys.private_key(keys.generate())),
    "remoteAccess": {"ec2SshKey": "other"},
    "resolveConflictsOnCreate": "NONE",
    "resolveConflictsOnUpdate": "NONE",
    "retentionInDays": 7,
    "serviceIpv4Cidr": "172.22.0.0/16",
    "targetType": "ip",
    "volumeType": "gp2",
    "AccessEntry.type": "EC2_LINUX",
    "Record.type": "AAAA",
    "TargetGroupAttachment.port": 443,
    "LaunchTemplate.tagSpecifications": [{"resourceType": "instance", "tags": {"other": "tag"}}],
    "NodeGroup.taints": [{"key": "other", "effect": "NO_EXECUTE"}],
    "Cluster.version": "1.35",
    "NodeGroup.version": "1.35",
    "blockDeviceMappings": [{"deviceName": "/dev/xvdf", "ebs": {"volumeSize": 9}}],
    "defaultActions": None,
    "egress": [{"protocol": "tcp", "fromPort": 1, "toPort": 1, "self": True}],
    "ingress": [{"protocol": "tcp", "fromPort": 1, "toPort": 1, "self": True}],
    "tags": {"other": "tag"},
    "labels": {"other": "label"},
}
# Of each group, a resource may have only one.
_RIVALS = [
    {"availabilityZone", "availabilityZoneId"},
    {"destinationCidrBlock", "destinationIpv6CidrBlock", "destinationPrefixListId"},
    {"launchTemplate.id", "launchTemplate.name"},
    {"launchTemplate", "remoteAccess"},
    {"subnetId", "gatewayId"},
    {"connectivityType", "allocationId"},
    *({name, f"{name}Prefix"} for name in ("name", "keyName", "nodeGroupName")),
]


def verdicts(real, deployed, items, converter):
    """By `Kind.path`, what the real provider plans and what the stand-in does. `deployed` is the state of `items`."""
    changes = {}
    for item in items:
        for path in (*_leaves(item.inputs), *RESOURCES[item.token].replaced_on) if item.mode == "resource" else ():
            name = f"{item.kind}.{path}"
            if name not in changes and (inputs := _changed(item, name)):
                label = name.replace(".", "_")
                changes[name] = item, replace(item, label=label, inputs=inputs, made_up={}, after=set(), ignored=[])

    # Each changed copy gets a copy of its original's state, so that one plan answers for all.
    states = {f"{each['type']}.{each['name']}": each for each in deployed["resources"] if each["mode"] == "managed"}
    copies = [states[converter.address(item)] | {"name": changed.label} for item, changed in changes.values()]
    real.state = deployed | {"resources": [*states.values(), *copies]}
    resources = [item for item in items if item.mode == "resource"]
    real.write(converter.configuration([*resources, *(changed for _, changed in changes.values())], linked=True))
    plan = real.plan("-refresh=false")

    def of_real(changed):
        actions = plan[converter.address(changed)]["actions"]
        return "replace" if "delete" in actions else actions[0]

    def of_stand_in(item, changed):
        handler, urn = stand_in(item.token), f"urn:pulumi:dev::test::{item.token}::{item.label}"
        found = handler.diff(Call(urn, item.outputs["id"], changed.inputs, item.inputs, item.outputs))
        return "replace" if found.replaces else "update" if found.changed else "no-op"

    return {name: [of_real(changed), of_stand_in(item, changed)] for name, (item, changed) in changes.items()}


def _leaves(inputs):
    for key, value in inputs.items():
        if isinstance(value, dict) and key not in ("tags", "labels"):
            yield from (f"{key}.{rest}" for rest in _leaves(value))
        else:
            yield key


def _changed(item, name):
    path = name.partition(".")[2]
    old = dig(item.inputs, path)
    ending = max((key for key in _OTHER if f".{name}".endswith(f".{key}")), key=len, default=None)
    new = _OTHER[ending] if ending else _vary(old)
    if new is None or new == old:
        return None
    inputs = copy.deepcopy(item.inputs)
    for rival in (rival for group in _RIVALS if path in group for rival in group):
        _holder(inputs, rival).pop(rival.rpartition(".")[2], None)
    _holder(inputs, path)[path.rpartition(".")[2]] = new
    return inputs


def _holder(inputs, path):
    for key in path.split(".")[:-1]:
        inputs = inputs.setdefault(key, {})
    return inputs


def _vary(value):
    match value:
        case bool():
            return not value
        case int():
            return value + 1
        case str():
            return f"{value}0"
        case list():
            return [_vary(value[0]), *value[1:]]
        case dict():
            first = next(key for key, each in value.items() if isinstance(each, str))
            return value | {first: _vary(value[first])}
    return "other"
