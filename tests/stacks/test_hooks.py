"""A chart that the pools wait for has a hook that waits for a node."""

import pytest

from tests.stacks.pieces import SMALL, config_map
from tests.support.charts import job, write_chart
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.long]


def pool_follows_release(stack):
    (pool,) = [one for one in stack.resources() if one["type"].endswith(":NodeGroup")]
    return any(urn.endswith("Release::shop-agent") for urn in pool["dependencies"])


def come_up_with_a_hook():
    write_chart("agent", config_map("agent"), job("certificates", "true", hook="post-install"))
    addons = {
        "agent": {"chart": "./agent", "phase": "before-nodes", "timeout": "1h"},
        "settings": {"manifests": [config_map("settings")], "phase": "before-nodes", "needs": ["agent"]},
    }
    stack = Stack()
    stack.describe({**SMALL, "addons": addons})
    assert "The hook Job agent/certificates needs a node" in stack.up()
    assert stack.get("job", "certificates", "--namespace=agent")["status"]["succeeded"] == 1
    stack.up("--expect-no-changes")
    assert pool_follows_release(stack)
    stack.destroy()


def test_the_pools_start_beside_a_hook_that_needs_them(sandbox):
    sandbox.project(shipped_program())
    run = sandbox.call(come_up_with_a_hook)
    assert run.status == 0, run.output
    assert run.hazards == []
