"""Which engine and plugins a run takes."""

import os
import shlex
from importlib import metadata
from pathlib import Path

import pytest

from firstup_sandbox import SandboxError, ensure_programs, find_tools
from tests.support.tools import TOOLS, needs_current_engine, needs_real_plugin

KUBERNETES = "pulumi-resource-kubernetes"


def script(file, text=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return str(file)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user with nothing installed."""
    monkeypatch.delenv("FIRSTUP_TOOLS")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PULUMI_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def installed(home, version):
    return script(home / f"plugins/resource-kubernetes-v{version}" / KUBERNETES)


def test_with_nothing_installed_it_says_that_the_engine_is_its_own_and_old(home):
    tools = find_tools()
    assert tools.programs == {}
    assert (
        tools.summary == "sandbox: running its own Pulumi 3.125, which lacks newer features; stand-ins for all plugins"
    )


def test_by_default_it_takes_the_users_engine_with_its_hosts_and_their_kubernetes_plugin(home):
    engine = script(home / "pulumi-3/pulumi", "echo v3.250.1")
    host = script(home / "pulumi-3/pulumi-language-python")
    (home / "bin").mkdir()
    (home / "bin/pulumi").symlink_to(engine)
    script(home / "plugins/resource-aws-v7.0.0/pulumi-resource-aws")
    plugin = installed(home, "4.30.0")
    tools = find_tools()
    assert tools.programs == {"pulumi": str(home / "bin/pulumi"), "pulumi-language-python": host, KUBERNETES: plugin}
    assert f"Pulumi 3.250.1 ({home}/bin/pulumi); the real kubernetes plugin ({plugin}); stand-ins for" in tools.summary
    assert find_tools("none").programs == {}


def test_of_the_installed_plugins_it_takes_the_sdks_version_or_else_the_newest_whole_one(home):
    for version in ("3.30.2", "4.9.0", "4.999.0", "5.0.0"):
        installed(home, version)
    (home / "plugins/resource-kubernetes-v4.999.0.partial").touch()
    newest = installed(home, "4.998.0")
    assert find_tools().programs == {KUBERNETES: newest}
    wanted = installed(home, metadata.version("pulumi-kubernetes"))
    assert find_tools().programs == {KUBERNETES: wanted}


@pytest.mark.parametrize(
    ("text", "reason"), [("echo v3.99.0", "is older"), ('exec "$HOME/.versions/pulumi"', "does not run without")]
)
def test_a_users_engine_that_cannot_serve_is_passed_over_by_name(home, text, reason):
    engine = script(home / "bin/pulumi", text)
    tools = find_tools()
    assert (tools.programs, f"({engine} {reason}" in tools.summary) == ({}, True)


def test_a_folder_replaces_only_what_it_has(home, monkeypatch):
    script(home / "bin/pulumi", "echo v3.250.1")
    plugin = script(home / "my tools/pulumi-resource-scaleway")
    (home / "my tools/pulumi-resource-scaleway-v1.60.0.tar.gz").touch()
    monkeypatch.setenv("FIRSTUP_TOOLS", "my tools")
    tools = find_tools()
    assert (tools.programs, tools.choice) == ({"pulumi-resource-scaleway": plugin}, str(home / "my tools"))


def test_a_folder_that_cannot_serve_is_refused_with_the_cure(home):
    with pytest.raises(SandboxError, match=r"does not exist.*make tools"):
        find_tools("absent")
    (home / "pulumi").symlink_to("gone")
    with pytest.raises(SandboxError, match="a file that is gone"):
        find_tools(".")
    (home / "gone").touch()
    with pytest.raises(SandboxError, match="chmod"):
        find_tools(".")


@pytest.mark.engine
@pytest.mark.oldest_engine
def test_scripts_take_the_place_of_the_engine_and_its_language_host(sandbox, tmp_path):
    for name in ("pulumi", "pulumi-language-python"):
        real = shlex.quote(str(ensure_programs() / "bin" / name))
        script(tmp_path / "tools" / name, f'echo {name} >> {tmp_path}/ran; exec {real} "$@"')
    sandbox.project("import pulumi_aws as aws; aws.ec2.Vpc('vpc', cidr_block='10.0.0.0/16')")
    run = sandbox.shell("pulumi stack init dev; pulumi up -yf", env={"FIRSTUP_TOOLS": str(tmp_path / "tools")})
    assert (run.status, "2 created" in run.output) == (0, True), run.output
    assert set((tmp_path / "ran").read_text().split()) == {"pulumi", "pulumi-language-python"}


WITH_A_HOOK = """
import json, pulumi, pulumi_kubernetes as k8s

hook = pulumi.ResourceHook("note", lambda _: print("the hook ran"))
nowhere = {"clusters": [{"name": "c", "cluster": {"server": "https://c.inert.invalid"}}], "current-context": "c"}
nowhere["contexts"] = [{"name": "c", "context": {"cluster": "c"}}]
provider = k8s.Provider("elsewhere", kubeconfig=json.dumps(nowhere))
options = pulumi.ResourceOptions(provider=provider, hooks=pulumi.ResourceHookBinding(after_create=[hook]))
k8s.core.v1.Namespace("web", opts=options)
"""


@pytest.mark.engine
@needs_current_engine
@needs_real_plugin
def test_the_users_own_engine_runs_what_the_sandboxs_cannot(sandbox):
    sandbox.project(WITH_A_HOOK)
    as_installed = {"FIRSTUP_TOOLS": "", "PATH": os.pathsep.join([TOOLS, os.environ["PATH"]])}
    run = sandbox.shell("pulumi stack init dev; pulumi up -yf", env=as_installed)
    assert (run.status, "the hook ran" in run.output) == (0, True), run.output
    assert f"the real kubernetes plugin ({Path(TOOLS, KUBERNETES)})" in run.output.splitlines()[0]
    assert "accepted as inert: kubernetes:core/v1:Namespace" in run.output, "its cluster is not modelled"
