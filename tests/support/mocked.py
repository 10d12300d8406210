"""Runs a program on Pulumi's mocks, for quick questions about the graph that it registers."""

import asyncio
import contextvars
import json
from dataclasses import dataclass
from typing import Any

import pulumi
from pulumi.runtime import mocks, rpc, settings
from pulumi.runtime.stack import run_pulumi_func

GATE = "pulumi-python:dynamic/firstup:Gate"
ACCOUNT = "111122223333"


@dataclass
class Registered:
    urn: str
    type: str
    name: str
    inputs: dict[str, Any]
    secret_inputs: set[str]
    edges: set[str]
    request: Any


class Graph:
    """Resources are named `name` or, where that is not unique, `Kind:name`, with the last part of the type token."""

    def __init__(self):
        self.resources: dict[str, Registered] = {}
        self.result = None

    def all(self, kind):
        return [one for one in self.resources.values() if one.type.endswith(f":{kind}")]

    def find(self, label):
        kind, _, name = label.rpartition(":")
        return [
            one
            for one in self.resources.values()
            if one.request.custom and one.name == name and (not kind or one.type.endswith(f":{kind}"))
        ]

    def __getitem__(self, label) -> Registered:
        found = self.find(label)
        assert len(found) == 1, (
            f"{label}: {[one.urn for one in found] or sorted(r.name for r in self.resources.values())}"
        )
        return found[0]

    def __contains__(self, label):
        return bool(self.find(label))

    def waits(self, label, *others):
        """Whether the first is created after all of the others."""
        reached, queue = set(), [self[label].urn]
        while queue:
            for urn in self.resources[queue.pop()].edges - reached:
                reached.add(urn)
                queue.append(urn)
        return all(self[other].urn in reached for other in others)


class _Cloud(pulumi.runtime.Mocks):
    def __init__(self, partition):
        self._partition = partition

    def new_resource(self, args):
        name = args.inputs.get("name") or args.resource_id or args.name
        outputs = {"name": name, "arn": f"arn:{self._partition}:iam::{ACCOUNT}:role/{args.name}", **args.inputs}
        if args.typ == "aws:eks/cluster:Cluster":
            outputs |= {
                "arn": f"arn:{self._partition}:eks:eu-west-1:{ACCOUNT}:cluster/{name}",
                "endpoint": "https://api.example.test",
                "certificateAuthority": {"data": "Y2E="},
                "identities": [{"oidcs": [{"issuer": "https://oidc.example.test/id/1"}]}],
                "vpcConfig": {
                    "subnetIds": ["subnet-a", "subnet-b"],
                    "clusterSecurityGroupId": "sg-own",
                    "vpcId": "vpc-1",
                },
                "version": args.inputs.get("version", "1.34"),
                "kubernetesNetworkConfig": {"serviceIpv4Cidr": "172.20.0.0/16"},
            }
        if args.typ == "aws:iam/openIdConnectProvider:OpenIdConnectProvider":
            outputs["arn"] = f"arn:aws:iam::{ACCOUNT}:oidc-provider/oidc.example.test/id/1"
        if args.typ == "aws:ec2/vpc:Vpc":
            outputs |= {"region": "eu-west-1", "ipv6CidrBlock": "2001:db8:0:100::/56"}
        prefix = "subnet" if args.typ.endswith(":Subnet") else "id"
        return f"{prefix}-{args.name.replace('-', '')}", {"latestVersion": 1, "nodeGroupName": name[:63], **outputs}

    def call(self, args):
        return {
            "partition": self._partition,
            "names": ["eu-west-1c", "eu-west-1a", "eu-west-1b"],
            "version": "v1.12.0-eksbuild.1",
            "vpcId": "vpc-1",
            # By the end of a subnet's ID, which is a zone's letter or its number.
            "availabilityZone": "eu-west-1" + args.args.get("id", "a")[-1].translate(str.maketrans("012", "abc")),
        }


class _Monitor(mocks.MockMonitor):
    def __init__(self, cloud, graph):
        super().__init__(cloud)
        self._graph = graph

    def RegisterResource(self, request):  # noqa: N802
        response = super().RegisterResource(request)
        given = rpc.deserialize_properties(request.object)
        secret = {key for key, value in given.items() if rpc.is_rpc_secret(value)}
        edges = {*request.dependencies, request.parent, request.provider.rpartition("::")[0]}
        assert response.urn not in self._graph.resources, f"registered twice: {response.urn}"
        self._graph.resources[response.urn] = Registered(
            response.urn,
            request.type,
            request.name,
            {key: rpc.unwrap_rpc_secret(value) for key, value in given.items()},
            secret,
            edges & self._graph.resources.keys(),
            request,
        )
        return response


def register(program, *, config=None, secret_keys=(), partition="aws", graph=None, cloud=None) -> Graph:
    """`graph.result` is what `program` returns, with its Outputs resolved. Pass `graph` to keep it after an error."""
    graph, cloud = graph or Graph(), cloud or _Cloud(partition)

    def keep(value):
        graph.result = value

    async def run():
        # A failed program leaves futures that would each log its error when collected, in the middle of another test.
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        settings.reset_options()
        settings.set_root_resource(None)
        text = {key: value if isinstance(value, str) else json.dumps(value) for key, value in (config or {}).items()}
        pulumi.runtime.set_all_config(text, list(secret_keys))
        pulumi.runtime.set_mocks(cloud, project="test", stack="dev", preview=False, monitor=_Monitor(cloud, graph))
        await run_pulumi_func(lambda: pulumi.Output.from_input(program()).apply(keep))

    contextvars.Context().run(asyncio.run, run())
    return graph
