"""What a program asks of the AWS provider. It runs on mocks, inside the sandbox, whose API answers its functions."""

import contextlib
import functools
import hashlib
import ipaddress
import re
import runpy
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import Mock

import boto3
import pulumi_aws

from firstup.ssh import keys
from firstup_sandbox.accounts import ACCOUNT, DEFAULT_CALLER, Credentials
from firstup_sandbox.layout import DEFAULT_REGION
from firstup_sandbox.plugins.aws.functions import FUNCTIONS
from firstup_sandbox.plugins.aws.handler import AwsHandler
from firstup_sandbox.plugins.aws.provider import RESOURCES
from firstup_sandbox.plugins.aws.session import Session
from firstup_sandbox.plugins.provider import Call, ProviderError
from firstup_sandbox.plugins.values import decode, encode, merge
from tests.support.mocked import GATE, register
from tests.support.mocked_scaleway import Clouds

_ID_PREFIXES = {"SecurityGroup": "sg", "LaunchTemplate": "lt", "Instance": "i"}
_ARNS = {
    "Role": "iam::{account}:role/{serial}",
    "OpenIdConnectProvider": "iam::{account}:oidc-provider/oidc.example.test/id/{serial}",
    "Cluster": "eks:{region}:{account}:cluster/{name}",
    "Queue": "sqs:{region}:{account}:{serial}",
    "EventRule": "events:{region}:{account}:rule/{serial}",
    "Key": "kms:{region}:{account}:key/{serial}",
    "LoadBalancer": "elasticloadbalancing:{region}:{account}:loadbalancer/net/{name}/{serial}",
    "TargetGroup": "elasticloadbalancing:{region}:{account}:targetgroup/{name}/{serial}",
}
_SSH_KEY = keys.generate()
_EXISTING = {
    "id": "vpc-0a1b2c3d",
    "vpcId": "vpc-0a1b2c3d",
    "cidrBlock": "10.0.0.0/16",
    "availabilityZone": "eu-west-1a",
}


@dataclass(eq=False)
class Item:
    mode: str
    token: str
    label: str
    inputs: dict
    outputs: dict
    made_up: dict = field(default_factory=dict)
    """Each output that only the cloud could know, and Terraform's path to it, or an expression with {} in it."""
    after: set = field(default_factory=set)
    ignored: list = field(default_factory=list)

    @property
    def kind(self):
        return self.token.rpartition(":")[2]


def stand_in(token):
    return AwsHandler(session(), RESOURCES[token])


@functools.cache
def session():
    own = boto3.Session().get_credentials()
    launch = Mock(sdk=Path(pulumi_aws.__file__).parent)  # These calls use only that and the journal.
    return Session(launch, DEFAULT_REGION, Credentials(own.access_key, own.secret_key, DEFAULT_CALLER), {})


def items_of(program):
    return run(program)[1]


def run(program, check=None):
    """Its graph, and its AWS resources and functions. `check` gives a gate's inputs as the engine would store them."""
    cloud = _Aws(program.name, check)
    with contextlib.chdir(program.folder):
        graph = register(lambda: runpy.run_path("__main__.py") and None, config=program.config, cloud=cloud)
    items = {urn: cloud.items[one.type, one.name] for urn, one in graph.resources.items() if one.type in RESOURCES}

    def nearest(urn):
        """The AWS resources that it waits for, also through gates."""
        if urn not in found:
            edges = graph.resources[urn].edges
            found[urn] = {item for edge in edges for item in ([items[edge]] if edge in items else nearest(edge))}
        return found[urn]

    found = {}
    for urn, item in items.items():
        item.after, item.ignored = nearest(urn), list(graph.resources[urn].request.ignoreChanges)
    return graph, list(cloud.items.values())


class _Aws(Clouds):
    def __init__(self, program, check):
        super().__init__()
        self.items, self._program, self._check = {}, program, check

    def new_resource(self, args):
        if args.typ == GATE:
            found = {"hostKey": "ssh-ed25519 AAAA", "privateKey": _SSH_KEY, "kubeconfig": "kind: Config"}
            return args.name, {**(self._check(_plain(args.inputs)) if self._check else args.inputs), "found": found}
        if args.typ.endswith(":Service"):
            return args.name, {**args.inputs, "status": {"loadBalancer": {"ingress": [{"hostname": "web.test"}]}}}
        if not args.typ.startswith("aws:"):
            return super().new_resource(args)
        seed = f"{self._program} {args.typ} {args.name}".encode()
        call = Call(f"urn:pulumi:dev::test::{args.typ}::{args.name}", inputs=_plain(args.inputs), random_seed=seed)
        # The plugin adds the generated name.
        inputs = {
            key: value for key, value in stand_in(args.typ).check(call).items() if key not in ("__defaults", "tagsAll")
        }
        item = self.items[args.typ, args.name] = Item("resource", args.typ, self._label(args.name), inputs, {})
        _make_up_outputs(item, hashlib.sha256(seed).hexdigest()[:17])
        return item.outputs["id"], item.outputs

    def call(self, args):
        if not args.token.startswith("aws:"):
            return super().call(args)
        inputs = _plain(args.args)
        is_users_own = args.token.endswith((":getVpc", ":getSubnet"))
        outputs = _EXISTING if is_users_own else FUNCTIONS[args.token](session(), inputs)
        if args.token.endswith(":getSubnet"):
            with contextlib.suppress(ProviderError):
                outputs = outputs | {"availabilityZone": FUNCTIONS[args.token](session(), inputs)["availabilityZone"]}
        key = repr(sorted(inputs.items()))
        label = self._label(hashlib.sha256(key.encode()).hexdigest()[:8])
        self.items[args.token, key] = Item("data", args.token, label, inputs, outputs)
        return outputs

    def _label(self, name):
        return re.sub(r"[^\w-]", "-", f"{self._program}_{name}")


def _plain(inputs):
    """As a plugin reads them: with no secret marks, and with whole numbers."""
    return decode(encode(inputs))


def _make_up_outputs(item, serial):
    def made_up(value, path):
        item.made_up[str(value)] = path
        return value

    number, kind, named_by = int(serial[:7], 16), item.kind, RESOURCES[item.token].named_by
    outputs = {"id": made_up(f"{_ID_PREFIXES.get(kind, kind.lower())}-{serial}", "id")}
    if named_by and named_by not in item.inputs:
        outputs[named_by] = made_up(
            item.inputs[f"{named_by}Prefix"] + serial, re.sub("([A-Z])", r"_\1", named_by).lower()
        )
    if kind in _ARNS:
        arn = _ARNS[kind].format(account=ACCOUNT, region=DEFAULT_REGION, name=item.inputs.get("name"), serial=serial)
        outputs["arn"] = made_up(f"arn:aws:{arn}", "arn")
    match kind:
        case "Cluster":
            issuer = made_up(f"https://oidc.example.test/id/{serial}", "identity[0].oidc[0].issuer")
            group = made_up(f"sg-{serial}", "vpc_config[0].cluster_security_group_id")
            outputs |= {
                "endpoint": "https://api.example.test",
                "certificateAuthority": {"data": "Y2E="},
                "kubernetesNetworkConfig": {"serviceIpv4Cidr": "172.20.0.0/16"},
                "identities": [{"oidcs": [{"issuer": issuer}]}],
                "vpcConfig": {"clusterSecurityGroupId": group, "vpcId": _EXISTING["id"]},
            }
        case "Queue":
            outputs["url"] = made_up(f"https://sqs.example.test/{serial}", "url")
        case "Vpc":
            whole = ipaddress.IPv6Network(f"2001:db8:{serial[:4]}::/56")
            outputs |= {"region": DEFAULT_REGION, "ipv6CidrBlock": str(whole)}
            for index, block in enumerate(whole.subnets(new_prefix=64)):
                made_up(block, f"cidrsubnet({{}}.ipv6_cidr_block, 8, {index})")
        case "LaunchTemplate":
            outputs["latestVersion"] = made_up(10**9 + number, "latest_version")
        case "LoadBalancer":
            outputs["dnsName"] = made_up(f"{serial}.elb.example.test", "dns_name")
            outputs["zoneId"] = made_up(f"Z{serial.upper()}", "zone_id")
        case "Eip" | "Instance":
            address = ".".join(str(100 + byte % 100) for byte in bytes.fromhex(serial[:8]))
            outputs |= {"publicIp": made_up(address, "public_ip"), "privateIp": "10.0.0.9"}
    item.outputs = merge(item.inputs, outputs)
