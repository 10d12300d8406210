"""Random configs give no traceback, and what passes the preview is taken by the real provider and by the sandbox.

Set FIRSTUP_DRAW_SEED to try other configs, and FIRSTUP_DRAW_SCALE to try that many times more.
"""

import json
import os
import random
from unittest import mock

import pytest

from firstup.aws.session import Aws
from firstup.config.stack import KINDS
from firstup.errors import FirstupError
from tests.conformance import programs, replay, tofu
from tests.conformance.drawn import Drawer
from tests.conformance.registered import Item, items_of
from tests.conformance.terraform import Converter

SEED = int(os.environ.get("FIRSTUP_DRAW_SEED", "1"))
_SCALE = int(os.environ.get("FIRSTUP_DRAW_SCALE", "1"))
_COUNTS = {"eks": 12 * _SCALE, "kapsule": 3 * _SCALE, "kubeadm": 3 * _SCALE, "existing": 2 * _SCALE}
_CHANGES = 150


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_no_description_gives_a_traceback(kind):
    drawer = Drawer(random.Random(f"{SEED} {kind}"))
    grown = [drawer.description(kind, "shop", _CHANGES) for _ in range(10)]
    assert len({json.dumps(one) for one in grown}) == len(grown)


async def ask_the_sandbox(_resource, question, _doubt):
    return question(Aws({"region": "eu-west-1"}))


# A real preview asks EKS for the schema of an add-on's values, which it would not do on mocks.
@mock.patch("firstup.eks.addon_values.ask_aws", ask_the_sandbox)
def judge_all(seed):
    drawer, items, faults, passed = Drawer(random.Random(seed)), [], [], dict.fromkeys(KINDS, 0)
    # Its refusal shows that the sandbox's rules are met.
    entry = {"clusterName": "a", "principalArn": "arn:aws:iam::123456789012:role/a", "kubernetesGroups": ["system:a"]}
    assert replay.refusals([Item("resource", "aws:eks/accessEntry:AccessEntry", "canary", entry, {})])
    for kind in KINDS:
        for number in range(_COUNTS[kind]):
            description = drawer.description(kind, f"{kind}{number}", _CHANGES)
            print(json.dumps(description))
            try:
                made = items_of(programs.described(description["name"], **description))
            except FirstupError as error:
                print(f"refused in the preview: {error}")
                continue
            passed[kind] += 1
            items += made
            faults += replay.refusals(made)
    real = tofu.Tofu("validate")
    real.write(Converter(real.schema()).configuration(items, linked=False))
    faults += real.complaints()
    print(f"passed the preview: {passed}; {len(items)} resources and lookups", *faults, sep="\n")
    assert not faults
    assert all(passed[kind] >= count / 2 for kind, count in _COUNTS.items())


@pytest.mark.conformance
def test_what_passes_the_preview_is_refused_neither_by_the_real_provider_nor_by_the_sandbox(sandbox):
    tofu.install()
    run = sandbox.call(judge_all, SEED)
    print(run.output)
    assert run.status == 0
