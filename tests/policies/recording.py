"""Runs a program on the real SDKs without an engine, and writes down what it registers as an export would."""

import asyncio
import json
import textwrap
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pulumi
from google.protobuf.json_format import MessageToDict
from pulumi.runtime import mocks, settings
from pulumi.runtime.stack import run_pulumi_func

from firstup_policies import check, graph_of
from firstup_policies.graph.values import SECRET, SIGNATURE
from tests.policies import shorthand

# What a rule can see: a first preview, a later one, and an export with its secrets encrypted.
VIEWS = ("first", "later", "export")


class _Cloud(mocks.Mocks):
    def __init__(self, deployed):
        self.deployed = deployed

    def new_resource(self, args):
        if not self.deployed and not args.resource_id:
            return None, {key: value for key, value in args.inputs.items() if key not in ("metadata", "vpcConfig")}
        serial = f"{zlib.crc32(f'{args.typ} {args.name}'.encode()):08x}"
        name = args.inputs.get("name") or args.resource_id or f"{args.name}-{serial}"
        server = f"https://{serial}.api.example.test"
        computed = {
            "name": name,
            "arn": f"arn:aws:iam::111122223333:role/{name}",
            "endpoint": server,
            "certificateAuthority": {"data": "Q0E="},
            "dnsName": f"{serial}.elb.example.test",
            "zoneId": args.inputs.get("zoneId", serial),
            "privateIp": f"10.{int(serial[:2], 16)}.{int(serial[2:4], 16)}.{int(serial[4:6], 16)}",
            "kubeconfigs": [{"configFile": f"server: {server}"}],
            "stdout": "done",
        }
        if "vpcConfig" in args.inputs:
            computed["vpcConfig"] = args.inputs["vpcConfig"] | {"clusterSecurityGroupId": f"sg-{serial}"}
        if args.typ.startswith("kubernetes:") and not args.typ.endswith("Release"):
            computed = {"metadata": {"name": name, **args.inputs.get("metadata", {})}}
        return args.resource_id or (name if args.typ == "aws:eks/cluster:Cluster" else serial), args.inputs | computed

    def call(self, args):
        return {"token": "k8s-aws-v1.aHR0cHM6Ly9zdHM"} if args.token.endswith(":getClusterAuth") else {}


class _Monitor(mocks.MockMonitor):
    def __init__(self, deployed):
        super().__init__(_Cloud(deployed))
        self.states = {}

    def make_urn(self, parent, type_, name):
        outer = parent.split("::")[2] if parent else "pulumi:pulumi:Stack"
        return f"urn:pulumi:dev::shop::{'' if outer == 'pulumi:pulumi:Stack' else outer + '$'}{type_}::{name}"

    def RegisterResource(self, request):  # noqa: N802
        response = super().RegisterResource(request)
        self._record(request, response.urn, request.custom, response.object, id=response.id).update(
            inputs=MessageToDict(request.object),
            propertyDependencies={name: list(entry.urns) for name, entry in request.propertyDependencies.items()},
        )
        return response

    def ReadResource(self, request):  # noqa: N802
        response = super().ReadResource(request)
        self._record(request, response.urn, True, response.properties, id=request.id, external=True)
        return response

    def _record(self, request, urn, custom, outputs, **more):
        assert urn not in self.states, f"{urn} is declared twice"
        provider = request.provider
        if custom and not provider and not request.type.startswith("pulumi:providers:"):
            token = f"pulumi:providers:{request.type.partition(':')[0]}"
            default = self.make_urn("", token, "default")
            self.states.setdefault(default, {"urn": default, "type": token, "custom": True})
            provider = f"{default}::1"
        state = {"urn": urn, "type": request.type, "custom": custom, "parent": request.parent, "provider": provider}
        self.states[urn] = (
            state | {"dependencies": list(request.dependencies), "outputs": MessageToDict(outputs)} | more
        )
        return self.states[urn]


@cache
def _record(program, deployed, standalone):
    monitor = _Monitor(deployed)

    async def run():
        settings.set_root_resource(None)
        pulumi.runtime.set_mocks(monitor.mocks, "shop", "dev", preview=not deployed, monitor=monitor)
        pulumi.runtime.set_all_config({"shop:sshPrivateKey": "not a key"})
        names = {} if standalone else {name: getattr(shorthand, name) for name in shorthand.__all__}
        await run_pulumi_func(lambda: exec(program, names))

    # The SDK keeps its settings in context variables, which a new thread does not share with other tests.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(lambda: asyncio.run(run())).result()
    return json.dumps({"version": 3, "deployment": {"resources": list(monitor.states.values())}})


def export_of(program, view="later", *, standalone=False):
    """Unless it is `standalone`, the program may use the names of `shorthand` without importing them."""

    def seal(value):
        return (
            {SIGNATURE: SECRET, "ciphertext": "v1:AAAA"}
            if view == "export" and value.get(SIGNATURE) == SECRET
            else value
        )

    return json.loads(_record(textwrap.dedent(program), view != "first", standalone), object_hook=seal)


def report_on(program, view="later", config=None):
    return check(graph_of(export_of(program, view)), config)


def brief(findings):
    """`rule subject -> needs`, by name."""
    return sorted(
        f"{finding.rule} {name_in(finding.urn)}"
        + "".join(f" -> {name}" for name in sorted(map(name_in, finding.needs)))
        for finding in findings
    )


def name_in(urn):
    return urn.split("::", 3)[-1]


def expect(program, *findings, views=VIEWS):
    """The program draws exactly these findings, however much of its values can be seen."""
    for view in views:
        found = brief(report_on(program, view).findings)
        assert found == sorted(findings), f"in the {view} view: {found}"
