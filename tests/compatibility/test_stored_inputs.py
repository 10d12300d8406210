"""What the shipped stacks register, pinned, so that moving code cannot change anybody's state unnoticed.

A URN that changes is a delete, and a gate's input that changes runs the gate again. After a change that is meant,
rewrite the pins with `python -m tests.compatibility.test_stored_inputs`, and read their diff.
"""

import json
from pathlib import Path
from unittest import mock

import pytest

from firstup._pulumi import project
from firstup.ssh import keys
from tests.compatibility.record import RELEASES, STACKS
from tests.components.descriptions import deployed
from tests.support.mocked import GATE
from tests.support.mocked_hosts import KEY

PINS = Path(__file__).with_name("pins")
_GATE_INPUTS = ("__provider", "format", "kind", "timeout", "configuredAt", "condition", "triggers", "access")


def registered(stack):
    config = project.read(RELEASES / "0.1.0" / f"Pulumi.{stack}.yaml")["config"]
    with mock.patch.object(project, "plugins_can_run", return_value=True):
        graph = deployed(config.pop("firstup:cluster"), others=config)
    lines = []
    for urn, one in sorted(graph.resources.items()):
        lines.append(urn.split("::", 2)[2])
        if one.type == GATE:
            lines += [f"  {key}: {json.dumps(one.inputs.get(key), sort_keys=True)}" for key in _GATE_INPUTS]
    text = "\n".join(lines) + "\n"
    return text.replace(json.dumps(KEY), '"KEY"').replace(keys.private_key(KEY).fingerprint, "FINGERPRINT")


@pytest.mark.parametrize("stack", STACKS)
def test_urns_and_gate_inputs_are_the_pinned_ones(stack):
    assert registered(stack) == (PINS / f"{stack}.txt").read_text()


if __name__ == "__main__":
    for name in STACKS:
        (PINS / f"{name}.txt").write_text(registered(name))
