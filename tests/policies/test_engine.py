"""The pack under the real engine."""

import json
import shutil
import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.policies.engine_runs import pulumi
from tests.policies.recording import name_in
from tests.support.sandbox import REPOSITORY

pytestmark = [pytest.mark.engine, pytest.mark.oldest_engine]
PACK = str(REPOSITORY / "policies")
RACY = f"""
import sys; sys.path.append({str(REPOSITORY)!r})
from tests.policies.shorthand import *

cluster = eks("shop")
node_group("workers", cluster)
addon("coredns", cluster)
deployment("<{{%fg 1%}}>app", after(provider=provider_for(cluster)))
"""


def blocked(result):
    return sorted((level, name_in(urn)) for _, level, urn, _ in result["violations"])


def configured_runs():
    def preview(config):
        Path("policy.json").write_text(json.dumps(config))
        return pulumi("preview", "--policy-pack", PACK, "--policy-pack-config", "policy.json")

    subprocess.run("pulumi stack init dev && pulumi preview --json --show-sames > plan.json", shell=True, check=True)
    up = pulumi("up", "--yes", "--policy-pack", PACK)
    assert up["status"] != 0
    assert [level for level, _ in blocked(up)] == ["mandatory", "mandatory"]
    assert "<{ %fg 1%}>app" in up["output"]
    export = json.loads(subprocess.run(["pulumi", "stack", "export"], capture_output=True, check=True).stdout)
    assert not (export["deployment"] or {}).get("resources")

    exemptions = [{"resource": name, "reason": "tried"} for name in ("*app", "gone")]
    relaxed = preview(
        {"all": "disabled", "addon-before-nodes": {"enforcementLevel": "advisory", "exemptions": exemptions}}
    )
    assert (relaxed["status"], blocked(relaxed)) == (0, [("advisory", "coredns")])
    assert 'The exemption for "gone" matches nothing' in relaxed["output"]

    unreasoned = preview({"addon-before-nodes": {"exemptions": [{"resource": "coredns"}]}})
    assert unreasoned["status"] != 0
    assert "reason" in unreasoned["output"]

    subprocess.run([sys.executable, "-m", "firstup", "check", "plan.json", "--write-baseline", "base.json"], check=True)
    with Path("__main__.py").open("a") as program:
        program.write('addon("metrics-server", cluster)\n')
    assert blocked(preview(json.loads(Path("base.json").read_text()))) == [("mandatory", "metrics-server")]


def test_a_finding_stops_an_up_and_config_and_baseline_apply(sandbox):
    sandbox.project(RACY)
    run = sandbox.call(configured_runs)
    assert run.status == 0, run.output


def install_offline(requirements, site_packages):
    """Link the installed copies of some requirements, and of theirs, into another environment."""
    for requirement in map(Requirement, requirements):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            distribution = metadata.distribution(requirement.name)
            assert requirement.specifier.contains(distribution.version)
            for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
                if not (site_packages / top).exists():
                    (site_packages / top).symlink_to(distribution.locate_file(top))
            install_offline(distribution.requires or [], site_packages)


def test_the_pack_works_copied_out_with_its_requirements_alone(sandbox):
    pack = shutil.copytree(PACK, sandbox.folder.parent / "copy")
    venv.create(pack / "venv", symlinks=True)
    lines = (pack / "requirements.txt").read_text().splitlines()
    requirements = [line.partition(" #")[0].strip() for line in lines]
    install_offline(requirements, next((pack / "venv").glob("lib/*/site-packages")))
    assert subprocess.run([pack / "venv/bin/python", "-I", "-c", "import pulumi_aws"], capture_output=True).returncode
    (pack / "PulumiPolicy.yaml").write_text("runtime: {name: python, options: {virtualenv: venv}}\n")
    sandbox.project(RACY)
    run = sandbox.shell(f"pulumi stack init dev; pulumi preview --policy-pack {pack}")
    assert run.status != 0
    assert 'aws:eks:Addon "coredns": Nothing makes it wait for aws:eks:NodeGroup "workers"' in run.output
