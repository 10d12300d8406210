"""firstup inside somebody else's process, with whole clusters."""

import asyncio
import contextlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import firstup
from firstup import automation
from tests.automation.clouds import KAPSULE, SPEED, kapsule_clusters, never_ready, stored_stacks
from tests.stacks.pieces import SMALL
from tests.support.manual import code_blocks
from tests.support.processes import aws, kill_with_descendants, shell
from tests.support.sandbox import REPOSITORY

pytestmark = pytest.mark.engine


class Tenants:
    """A small service: it keeps a cluster for each tenant that asks, until it shuts down."""

    def __init__(self):
        self.clusters = contextlib.AsyncExitStack()
        self.events = []

    async def provision(self, tenant, description):
        stack = automation.AsyncStack(tenant, description, project="tenants")
        ephemeral = stack.ephemeral(on_event=lambda event: self.events.append((tenant, event)))
        return await self.clusters.enter_async_context(ephemeral)


def ready_nodes(result):
    Path("kubeconfig").write_text(result.outputs["kubeconfig"].get_secret_value())
    return shell("kubectl", "--kubeconfig=kubeconfig", "get", "nodes").split().count("Ready")


async def serve_three_tenants():
    service = Tenants()
    async with service.clusters:
        ash, birch, cedar = await asyncio.gather(
            service.provision("ash", SMALL),
            service.provision("birch", KAPSULE | {"node_pools": {"system": {"size": 2}}}),
            service.provision("cedar", KAPSULE | {"addons": never_ready("5s")}),
            return_exceptions=True,
        )
        assert [type(one) for one in (ash, birch, cedar)] == [*[automation.Result] * 2, firstup.GateError], (
            f"{ash}\n{birch}\n{cedar}"
        )
        assert (ready_nodes(ash), ready_nodes(birch)) == (1, 2)
        assert (len(aws("eks", "list-clusters")["clusters"]), len(kapsule_clusters())) == (1, 1)
        assert stored_stacks() == ["ash", "birch"]

    assert (cedar.gate, cedar.observation) == ("shop-app", "Deployment default/absent does not exist")
    assert [step.name for step in cedar.timeline.steps if step.outcome == "failed"] == [cedar.gate]
    assert ash.findings == birch.findings == ()
    path = [step.type.rpartition(":")[2] for step in ash.timeline.critical_path]
    assert path.index("Cluster") < path.index("NodeGroup")

    steps = [(tenant, event.step) for tenant, event in service.events if isinstance(event, automation.StepEnded)]
    assert all(step.urn.startswith(f"urn:pulumi:{tenant}::") for tenant, step in steps), "no event strays"
    creates = [tenant for tenant, step in steps if step.op == "create"]
    assert creates != sorted(creates, key=creates.index), "the stacks ran at once"

    assert aws("eks", "list-clusters")["clusters"] == kapsule_clusters() == stored_stacks() == []
    assert [vpc for vpc in aws("ec2", "describe-vpcs")["Vpcs"] if not vpc["IsDefault"]] == []


def three_tenants():
    asyncio.run(serve_three_tenants())


@pytest.mark.long
@pytest.mark.release
def test_a_service_runs_three_clusters_at_once_and_one_failure_spares_the_others(sandbox):
    run = sandbox.call(three_tenants, speed=SPEED)
    assert run.status == 0, run.output
    assert run.hazards == []


def the_manuals_examples():
    names = {}
    exec("\n".join(code_blocks("docs/guides/automation.md", "python")), names)
    assert "get-token" in names["kubeconfig"]
    assert names["outputs"]["kubeconfig"].get_secret_value() == names["kubeconfig"]
    assert (list(names["plan"].changes), names["plan"].findings) == (["same"], ())
    assert {step.op for step in names["plan"].timeline.steps} == {"refresh"}
    assert [update.kind for update in names["history"]] == ["update"]
    assert [type(one) for one in asyncio.run(names["provision"]({"a": {"kind": "eks"}}))] == [firstup.ConfigError]
    assert names["result"].changes == {}
    assert aws("eks", "list-clusters")["clusters"] == stored_stacks() == []


def test_the_manuals_examples_run(sandbox):
    run = sandbox.call(the_manuals_examples, speed=SPEED)
    assert (run.status, run.hazards) == (0, []), run.output


def a_pull_request():
    said = shell("python", "review.py", "up", "42")
    assert "Critical path" in said
    assert "Ready" in shell("kubectl", "--kubeconfig=pr-42.kubeconfig", "get", "nodes").split()
    assert "<title>pr-42</title>" in Path("pr-42.html").read_text()

    description = Path("cluster.yaml")
    description.write_text(json.dumps(yaml.safe_load(description.read_text()) | {"addons": never_ready("10m")}))
    with subprocess.Popen([sys.executable, "review.py", "up", "42"], stdout=subprocess.PIPE, text=True) as job:
        assert any("review-app is waiting" in line for line in job.stdout)
        kill_with_descendants(job.pid)
    description.unlink()

    with pytest.raises(firstup.LockError, match="unlock"):
        automation.Stack("pr-42", project="review").destroy()
    assert len(kapsule_clusters()) == 1
    shell("python", "review.py", "down", "42")
    assert kapsule_clusters() == stored_stacks() == []
    shell("python", "review.py", "down", "42")


@pytest.mark.long
def test_the_pull_request_example_destroys_by_name_after_a_killed_up(sandbox):
    sandbox.project(REPOSITORY / "examples/pull-request")
    (sandbox.folder / "Pulumi.yaml").unlink()
    run = sandbox.call(a_pull_request, speed=SPEED)
    assert run.status == 0, run.output
    assert run.hazards == []
