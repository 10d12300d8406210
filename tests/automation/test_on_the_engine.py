"""Each operation and each error, on the real engine with cheap programs."""

import asyncio
import json
import os
import pickle
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pulumi
import pytest
from pydantic import SecretStr

import firstup
from firstup.automation import AsyncStack, Diagnostic, GateWaiting, Stack, StepEnded, StepStarted
from tests.automation.clouds import KAPSULE, stored_stacks
from tests.gates.objects import Workloads, rolled_out
from tests.support.api_server import TOKEN, ApiServer
from tests.support.processes import aws, shell

pytestmark = pytest.mark.engine

PASSWORD = "correct horse\nbattery staple"


def coredns_beside_its_nodes():
    import pulumi_aws

    role = "arn:aws:iam::123456789012:role/any"
    vpc = pulumi_aws.ec2.Vpc("net", cidr_block="10.0.0.0/16")
    subnets = [pulumi_aws.ec2.Subnet("a", vpc_id=vpc.id, cidr_block="10.0.0.0/24").id]
    cluster = pulumi_aws.eks.Cluster("shop", role_arn=role, vpc_config={"subnet_ids": subnets})
    size = {"min_size": 1, "max_size": 1, "desired_size": 1}
    pulumi_aws.eks.NodeGroup(
        "workers", cluster_name=cluster.name, node_role_arn=role, subnet_ids=subnets, scaling_config=size
    )
    pulumi_aws.eks.Addon("coredns", cluster_name=cluster.name, addon_name="coredns")


def refusals():
    events = []
    with pytest.raises(firstup.PolicyError, match="nothing was changed") as refused:
        Stack("racy", coredns_beside_its_nodes, project="test").up(on_event=events.append)
    [race] = [finding for finding in refused.value.findings if finding.level == "mandatory"]
    assert (race.rule, race.urn.rpartition("::")[2]) == ("addon-before-nodes", "coredns")
    assert not any(isinstance(event, StepStarted) for event in events)
    assert [vpc for vpc in aws("ec2", "describe-vpcs")["Vpcs"] if not vpc["IsDefault"]] == []

    plan = Stack("racy", coredns_beside_its_nodes, project="test", policy={"all": "advisory"}).preview()
    assert race._replace(level="advisory") in plan.findings
    assert plan.changes == {"create": 6}

    with pytest.raises(firstup.EngineError, match=r"^racy: the program raised ZeroDivisionError: [^\n]*$") as crashed:
        Stack("racy", lambda: 1 / 0, project="test").up()
    assert isinstance(crashed.value.__cause__, ZeroDivisionError)

    with_secret = KAPSULE | {"addons": {"cert-manager": {"values": {"key": SecretStr(PASSWORD)}}}, "verison": "1"}
    with pytest.raises(firstup.ConfigError) as misspelt:
        Stack("racy", with_secret, project="test").up()
    assert [problem.path for problem in misspelt.value.problems] == ["cluster.verison"]


def test_a_racy_or_broken_inline_program_leaves_the_cloud_untouched(sandbox):
    run = sandbox.call(refusals)
    assert run.status == 0, run.output
    assert run.events("eks") == run.events("ec2") == []


def gated(server, timeout):
    def program():
        password = pulumi.Config().require_secret("password")
        first = firstup.WorkloadGate("a", workload="a", kubeconfig=server.kubeconfig())
        firstup.WorkloadGate("b", workload="b", kubeconfig=first.guard(server.kubeconfig()), timeout=timeout)
        pulumi.export("login", {"user": pulumi.Config().require_object("user"), "password": password})

    return program


def on_s3():
    shell("aws", "s3", "mb", "s3://state")
    backend = f"s3://state?endpoint={os.environ['AWS_ENDPOINT_URL']}&s3ForcePathStyle=true&disableSSL=true"
    config = {"password": SecretStr(PASSWORD), "user": {"id": "012"}}
    by_name = Stack("dev", project="test", backend=backend)
    cluster, events, locks = Workloads(), [], []
    cluster.states["a"] = rolled_out()

    def contend_then_release(event):
        events.append(event)
        if isinstance(event, GateWaiting) and event.gate == "b" and not locks:
            with ThreadPoolExecutor() as threads:
                locks.append(threads.submit(by_name.destroy).exception())
            cluster.states["b"] = rolled_out()

    with ApiServer(cluster).running() as server:
        impatient = Stack("dev", gated(server, "2s"), project="test", backend=backend, config=config)
        assert [step.name for step in impatient.up(target=["**::a"]).timeline.steps] == ["a"]
        with pytest.raises(firstup.EngineError, match="no changes were expected") as changing:
            impatient.up(expect_no_changes=True)
        assert [(step.op, step.name) for step in changing.value.timeline.steps] == [("create", "b")]

        with pytest.raises(firstup.GateError, match=r"^b: not ready after 2s") as late:
            impatient.up(env={"PULUMI_CONTINUE_ON_ERROR": "true"})
        assert (late.value.gate, late.value.observation) == ("b", "0 of 2 replicas available")

        stack = Stack("dev", gated(server, "1h"), project="test", backend=backend, config=config)
        result = stack.up(on_event=contend_then_release)
    assert [type(error) for error in locks] == [firstup.LockError]
    assert [type(event) for event in events if hasattr(event, "step")] == [StepStarted, StepEnded]
    assert GateWaiting("b", "0 of 2 replicas available") in events
    assert result.changes == {"create": 1, "same": 2}
    assert result.outputs == {"login": {"user": {"id": "012"}, "password": SecretStr(PASSWORD)}}

    with pytest.raises(firstup.ConfigError, match="has resources"), stack.ephemeral():
        pass
    refreshed = by_name.refresh(target=["**::b"])
    assert refreshed.outputs == by_name.outputs() == result.outputs
    assert [(step.op, step.name, step.outcome) for step in refreshed.timeline.steps] == [("refresh", "b", "done")]
    with stack.pulumi_stack() as pulumi_stack:
        assert pulumi_stack.get_config("password").value == PASSWORD
        assert pulumi_stack.info(show_secrets=False).kind == "refresh"

    shell("aws", "s3", "sync", "s3://state", "copy")
    stored = "".join(file.read_text() for file in Path("copy").rglob("*") if file.is_file())
    assert "firstup:Gate::b" in stored
    for secret in ("correct horse", TOKEN):
        assert secret not in stored + repr((stack, result, events, late.value))

    assert [step.name for step in by_name.destroy(remove=True).timeline.critical_path] == ["b", "a"]
    assert "stacks/test/dev.json" not in shell("aws", "s3", "ls", "--recursive", "s3://state").replace(".json.", "")
    assert stored_stacks() == []


def test_a_stack_on_s3_fails_at_a_gate_resumes_holds_its_lock_and_keeps_its_secrets(sandbox):
    run = sandbox.call(on_s3)
    assert run.status == 0, run.output


class ImpatienceError(Exception):
    pass


def give_up(event):
    if isinstance(event, GateWaiting):
        raise ImpatienceError


async def cancel_while_waiting(stack):
    waiting = asyncio.Event()

    async def notice(event):
        if isinstance(event, GateWaiting):
            waiting.set()

    task = asyncio.create_task(stack.up(on_event=notice))
    task.add_done_callback(lambda _: waiting.set())
    await waiting.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


def what_could_be_patched():
    """Every function and class of `pickle` and of Pulumi's SDK, with their methods, and the interpreter's hooks."""
    modules = [module for name, module in sys.modules.items() if name.partition(".")[0] in ("pickle", "pulumi")]
    owners = [*modules, *(one for module in modules for one in vars(module).values() if isinstance(one, type))]
    found = {(owner, name): one for owner in owners for name, one in vars(owner).items() if callable(one)}
    hooks = {"except": sys.excepthook, "interrupt": signal.getsignal(signal.SIGINT), "env": dict(os.environ)}
    return found | hooks


def interruptions():
    before = what_could_be_patched()
    assert (pickle._Pickler, "_batch_setitems") in before
    with ApiServer(Workloads()).running() as server:

        def program():
            firstup.WorkloadGate("stuck", workload="stuck", kubeconfig=server.kubeconfig(), timeout="1h")

        asyncio.run(cancel_while_waiting(AsyncStack("cancelled", program, project="test")))
        backend = Path(os.environ["PULUMI_BACKEND_URL"].removeprefix("file://"), ".pulumi")
        assert list(backend.glob("locks/**/*.json")) == []
        checkpoint = json.loads((backend / "stacks/test/cancelled.json").read_text())["checkpoint"]["latest"]
        assert checkpoint["resources"]
        assert not checkpoint.get("pending_operations")

        with pytest.raises(ImpatienceError), Stack("brief", program, project="test").ephemeral(on_event=give_up):
            pass
    assert stored_stacks() == ["cancelled"]
    after = what_could_be_patched()
    assert [key for key in before if after[key] != before[key]] == []


def test_a_cancelled_task_or_a_failing_callback_stops_the_engine_cleanly_and_nothing_is_patched(sandbox):
    run = sandbox.call(interruptions)
    assert run.status == 0, run.output


WIDGETS = """
import pathlib
from pulumi import dynamic

class Widget(dynamic.Resource):
    pass

class Provider(dynamic.ResourceProvider):
    def create(self, props):
        return dynamic.CreateResult("made", {})

    def diff(self, id_, olds, news):
        return dynamic.DiffResult(changes="colour" in olds)

    def read(self, id_, props):
        return dynamic.ReadResult(id_, {**props, "colour": pathlib.Path("colour").read_text()})
"""
PACK = """
from pulumi_policy import EnforcementLevel, PolicyPack, StackValidationPolicy

rule = StackValidationPolicy("no-widgets", "No widgets.", lambda stack, report: report("Found one."))
PolicyPack("house", [rule], enforcement_level=EnforcementLevel.MANDATORY)
"""


async def options_on_a_widget():
    sys.path.insert(0, "vendor")
    del os.environ["PULUMI_PYTHON_CMD"]
    import widgets

    def program():
        pulumi.export("id", widgets.Widget(widgets.Provider(), "w", {}).id)

    stack, events = AsyncStack("dev", program, project="outside"), []
    with pytest.raises(firstup.ConfigError, match="no stack outside/dev"):
        await stack.outputs()
    with pytest.raises(firstup.EngineError, match=r"policy house/no-widgets: No widgets\.\s+Found one\."):
        await stack.up(policy_packs=[Path("pack")], on_event=events.append)
    assert all(isinstance(event, Diagnostic) for event in events)
    assert (await stack.up()).outputs == {"id": "made"}

    Path("colour").write_text("red")
    with pytest.raises(firstup.EngineError, match="no changes were expected"):
        await stack.refresh(expect_no_changes=True)
    async with stack.pulumi_stack() as pulumi_stack:
        assert "colour" not in json.dumps(pulumi_stack.export_stack().deployment), "the drift was not stored"


def options():
    asyncio.run(options_on_a_widget())


def test_packs_and_drift_checks_change_nothing_and_providers_import_what_the_caller_does(sandbox):
    sandbox.write("vendor/widgets.py", WIDGETS)
    sandbox.write("pack/__main__.py", PACK)
    sandbox.write("pack/PulumiPolicy.yaml", "runtime: python\n")
    run = sandbox.call(options)
    assert run.status == 0, run.output
