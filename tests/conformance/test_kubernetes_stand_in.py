"""The Kubernetes stand-in leaves what the real plugin leaves, but for the steps that say why not."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conformance.kubernetes_observer import observe_all
from tests.conformance.kubernetes_steps import CASES, SHOWS_VALUES
from tests.support.charts import package_chart
from tests.support.sandbox import REPOSITORY, Sandbox
from tests.support.tools import TOOLS, needs_real_plugin

STEPS = {f"{case}: {step.title}": step for case, steps in CASES.items() for step in steps}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What the real plugin left, and what the stand-in left, on the same engine."""
    engine_alone = tmp_path_factory.mktemp("tools")
    (engine_alone / "pulumi").symlink_to(f"{TOOLS}/pulumi")

    def observe(sandbox, tools):
        package_chart(sandbox.folder / "charts", "shop", "1.0.0", SHOWS_VALUES % "first")
        run = sandbox.call(observe_all, env={"FIRSTUP_TOOLS": str(tools), "FIRSTUP_CHARTS": "charts"})
        assert run.status == 0, run.output
        assert ("the real kubernetes plugin" in run.output) == (tools == TOOLS)
        return json.loads((sandbox.folder / "seen.json").read_text())

    sandboxes = [Sandbox(tmp_path_factory.mktemp(name)) for name in ("real", "stand-in")]
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(observe, sandboxes, [TOOLS, engine_alone]))


@needs_real_plugin
@pytest.mark.conformance
@pytest.mark.parametrize("title", STEPS)
def test_a_step_leaves_the_same(seen, title):
    step, (real, stand_in) = STEPS[title], (dict(each[title]) for each in seen)
    said = f"The real plugin:\n{real.pop('said')}\nThe stand-in:\n{stand_in.pop('said')}"
    assert real["succeeded"] != step.fails, said
    assert not stand_in["secret in plain"]
    if step.differs:
        assert (real["succeeded"], stand_in["succeeded"]) == (True, False), f"It may only be harsher.\n{said}"
    else:
        assert stand_in == real, said


def test_the_manual_gives_the_number_of_steps_and_of_differences():
    differing = [step for step in STEPS.values() if step.differs]
    assert len(STEPS) == sum(map(len, CASES.values())) >= 40
    page = (REPOSITORY / "docs/internals/verification.md").read_text()
    assert f"Of {len(STEPS)} steps, {len(differing)} differ" in page
