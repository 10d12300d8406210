"""Gates as dynamic providers under the real engine, against a server whose answers the test decides."""

import json
import os
import signal
import time

import pytest

from tests.gates.objects import Workloads, conditions, rolled_out, workload
from tests.support.api_server import TOKEN, ApiServer
from tests.support.processes import eventually
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.oldest_engine]

PROGRAM = """
import os, pulumi, firstup

wanted = pulumi.Config().require_object("gates")
gates = {}
for name, settings in wanted.items():
    after = [gates[other] for other in settings.pop("after", [])]
    gates[name] = firstup.WorkloadGate(
        name, workload=name, kubeconfig=os.environ["GATED"], opts=pulumi.ResourceOptions(depends_on=after), **settings
    )
"""
STUCK = workload(conditions=conditions(Progressing={"reason": "ProgressDeadlineExceeded"}))


def start(server, gates):
    os.environ["GATED"] = server.kubeconfig()
    stack = Stack()
    stack.configure("test:gates", gates)
    return stack


def a_gates_life():
    cluster = Workloads()
    with ApiServer(cluster).running() as server:
        stack = start(server, {"a": {}, "b": {"timeout": "2s", "after": ["a"]}, "c": {"after": ["b"]}})
        said = stack.preview()
        assert cluster.asked == []

        cluster.states["a"] = rolled_out()
        said += (late := stack.up(ok=False))
        assert "waiting: 0 of 2 replicas available" in late
        assert "b: not ready after 2s: 0 of 2 replicas available." in late
        assert "Then run `pulumi up` again; it resumes here." in late
        assert "c" not in cluster.asked

        cluster.asked.clear()
        cluster.states |= {"b": rolled_out(), "c": STUCK}
        said += (terminal := stack.up(ok=False))
        assert "c: failed: 0 of 2 replicas available" in terminal
        assert cluster.asked == ["b", "c"], "the next run resumes at b, and looks at a terminal state once"

        said += (skipped := stack.up(env={"FIRSTUP_SKIP_GATES": "x, c"}))
        assert "warning: c was skipped" in skipped
        stack.up(ok=False)
        cluster.states["c"] = rolled_out()
        stack.up()
        assert stack.changes() == ["update Gate c"]

        cluster.asked.clear()
        stack.configure("test:gates", {"a": {}, "b": {"timeout": "1h", "after": ["a"]}, "c": {"after": ["b"]}})
        said += stack.up("--expect-no-changes", "--diff") + stack.deploy("refresh", "--expect-no-changes")
        assert cluster.asked == []

        stack.configure("test:gates", {"a": {"triggers": ["v2"]}, "b": {}, "c": {}})
        said += stack.up("--diff")
        assert (stack.changes(), cluster.asked) == (["update Gate a"], ["a"])

        assert TOKEN not in said + stack.export()
        assert TOKEN in stack.pulumi("stack", "export", "--show-secrets")
        assert "Traceback" not in said
        stack.destroy()
        assert cluster.asked == ["a"]


def test_a_gate_fails_resumes_is_skipped_and_reruns_only_on_change(sandbox):
    sandbox.project(PROGRAM)
    run = sandbox.call(a_gates_life)
    assert run.status == 0, run.output


def twenty_wait_and_are_cancelled():
    cluster = Workloads()
    waiting = {f"w{index:02}": {"timeout": "1h"} for index in range(20)}
    with ApiServer(cluster).running() as server:
        stack = start(server, {**waiting, "x": {"timeout": "1h"}, "y": {"after": ["x"]}, "z": {"after": ["y"]}})
        with stack.in_background("up", "--parallel", "64") as (up, log):
            eventually(lambda: set(cluster.asked) >= waiting.keys(), "all twenty gates polling at once")
            cluster.states |= {"x": rolled_out(), "y": rolled_out()}
            eventually(lambda: "z" in cluster.asked, "a gate that starts and ends while twenty wait")

            os.killpg(up.pid, signal.SIGINT)
            eventually(lambda: up.poll() is not None, "Ctrl-C ending the waits")
        assert "w07: cancelled after" in log.read_text()
        assert "Traceback" not in log.read_text()
        deployment = json.loads(stack.export())["deployment"]
        assert not deployment.get("pending_operations")
        assert {one["id"] for one in deployment["resources"] if one["type"].endswith(":Gate")} == {"x", "y"}


def test_twenty_waiting_gates_hold_up_no_other_and_end_on_ctrl_c(sandbox):
    sandbox.project(PROGRAM)
    run = sandbox.call(twenty_wait_and_are_cancelled)
    assert run.status == 0, run.output


def lose_the_engine():
    cluster = Workloads()

    def has_fallen_silent():
        before = len(cluster.asked)
        time.sleep(4)  # Several of a gate's longest intervals.
        return len(cluster.asked) == before

    with ApiServer(cluster).running() as server, start(server, {"a": {"timeout": "1h"}}).in_background("up") as (up, _):
        eventually(lambda: cluster.asked, "the gate polling")
        up.kill()
        eventually(has_fallen_silent, "the end of the orphan's polling")


def test_a_gate_stops_polling_once_its_engine_is_killed(sandbox):
    sandbox.project(PROGRAM)
    run = sandbox.call(lose_the_engine)
    assert run.status == 0, run.output
