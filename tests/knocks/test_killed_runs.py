"""SIGKILL at seeded moments, each followed by the recovery in docs/guides/troubleshooting.md."""

import json
import random
import signal
from collections import Counter
from pathlib import Path

import pytest

from tests.knocks.inventory import Cloud, identity
from tests.stacks.pieces import SMALL
from tests.support.processes import eventually
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack

pytestmark = pytest.mark.engine

EVENTS = Path("killed.jsonl")


def kill_at_step(stack, verb, number, also=lambda: True):
    """As that many of the cloud's resources have begun to change, and `also` holds while the engine stands still."""

    def begun():
        lines = EVENTS.read_text().splitlines(keepends=True) if EVENTS.exists() else []
        steps = [json.loads(line).get("resourcePreEvent", {}).get("metadata") for line in lines if line.endswith("\n")]
        return sum(step["op"] != "same" and step["type"].startswith("aws:") for step in steps if step)

    def is_time():
        if begun() < number:
            return False
        engine.send_signal(signal.SIGSTOP)
        return also() or engine.send_signal(signal.SIGCONT)

    EVENTS.unlink(missing_ok=True)
    with stack.in_background(verb, f"--event-log={EVENTS}", env={"PULUMI_DEBUG_COMMANDS": "1"}) as (engine, _):
        eventually(lambda: is_time() or engine.poll() is not None, f"step {number}")
    assert engine.returncode == -9, f"the {verb} ended before step {number}"


def recover(stack, cloud):
    """Returns what the cloud had and the state did not."""
    assert "currently locked" in stack.deploy("refresh", ok=False)
    stack.pulumi("cancel", "--yes")
    state = json.loads(stack.export())["deployment"]
    known = {identity(one) for one in state["resources"] if one["type"].startswith("aws:")}
    pending = [one["resource"] for one in state.get("pending_operations") or () if one["type"] == "creating"]
    strays = {key: delete for key, delete in cloud.resources().items() if key not in known}
    unnamed = Counter(kind for kind, _ in strays) - Counter(one["type"].rpartition(":")[2] for one in pending)
    assert not unnamed, f"in the cloud, and neither in the state nor pending: {list(strays)}"
    for delete in strays.values():
        delete()
    assert cloud.resources().keys() <= known
    stack.deploy("refresh", "--clear-pending-creates")
    return list(strays)


def killed_on_the_way_up_and_down(seed):
    stack, cloud, dice = Stack(), Cloud(), random.Random(seed)
    stack.describe(SMALL)
    stack.preview()
    total = sum(change.split()[1] != "Gate" for change in stack.changes())

    def left_to_create():
        return total - len(cloud.resources())

    def has_a_stray():
        return cloud.resources().keys() - {identity(one) for one in stack.resources() if one["type"].startswith("aws:")}

    # Early, among the network and roles; then late, among the add-ons and nodes.
    kill_at_step(stack, "up", dice.randint(3, total // 2), also=has_a_stray)
    strays = recover(stack, cloud)
    kill_at_step(stack, "up", left_to_create() - dice.randint(4, 8))
    strays += recover(stack, cloud)
    print("strays:", strays)
    assert strays, "no kill fell within a create"
    stack.up()
    assert "Ready" in stack.kubectl("get", "nodes").split()
    assert cloud.resources().keys() == {identity(one) for one in stack.resources() if one["type"].startswith("aws:")}

    for steps in (dice.randint(1, 5), dice.randint(3, 15)):
        kill_at_step(stack, "destroy", steps)
        assert recover(stack, cloud) == []
    stack.destroy()
    assert (stack.resources(), cloud.resources()) == ([], {})


def test_the_recovery_finishes_the_job_and_names_every_stray(sandbox):
    sandbox.project(shipped_program())
    run = sandbox.call(killed_on_the_way_up_and_down, 1, speed=120)
    assert run.status == 0, run.output
