"""`firstup doctor`, with a scripted `pulumi`, and clouds and DNS on loopback. tests/packaging uses the real one."""

import json
import re
import sys
from datetime import UTC, datetime, timedelta
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from werkzeug import Response

from firstup._support import installation
from tests.components.descriptions import DESCRIPTIONS, changed
from tests.support.api_server import TOKEN, ApiServer
from tests.support.http_stub import serving

CALLER = "<Arn>arn:aws:iam::012345670123:user/me</Arn><Account>012345670123</Account>"
SDKS = {"aws": "pulumi-aws", "kubernetes": "pulumi-kubernetes", "scaleway": "pulumiverse-scaleway"}
PULUMI = """#!/bin/sh
read -r answer < "$0-$1"
case $answer in error:*) printf '%s\\n' "$answer" >&2; exit 255;; *) printf '%s\\n' "$answer";; esac
"""


def in_days(days):
    return (datetime.now(UTC) + timedelta(days)).isoformat()


VERSIONS = {
    "clusterVersions": [
        {"clusterVersion": "1.36", "versionStatus": "STANDARD_SUPPORT", "endOfStandardSupportDate": in_days(300)},
        {"clusterVersion": "1.35", "versionStatus": "STANDARD_SUPPORT", "endOfStandardSupportDate": in_days(20)},
        {"clusterVersion": "1.34", "versionStatus": "EXTENDED_SUPPORT", "endOfStandardSupportDate": in_days(-20)},
        {"clusterVersion": "1.30", "versionStatus": "UNSUPPORTED"},
    ],
    "versions": [
        {"name": name, "deprecated_at": in_days(days)}
        for name, days in {"1.36.1": 200, "1.35.3": 20, "1.34.6": -20}.items()
    ],
}


class Machine:
    """All is well, until a test breaks something."""

    def __init__(self, cli, folder):
        self.cli, self.bin, self.refuses = cli, folder / "bin", False
        self.versions = VERSIONS
        self.bin.mkdir()
        for name, text in {"pulumi": PULUMI, "aws": "", "python3": "#!/bin/sh\n"}.items():
            (self.bin / name).write_text(text)
            (self.bin / name).chmod(0o755)
        self.answers(
            version="v3.200.1",
            stack=[],
            plugin=[{"name": name, "version": metadata.version(sdk)} for name, sdk in SDKS.items()],
        )
        cli("init", ".", "--cloud", "eks")

    def answers(self, **by_command):
        for command, answer in by_command.items():
            (self.bin / f"pulumi-{command}").write_text(
                f"{answer if isinstance(answer, str) else json.dumps(answer)}\n"
            )

    def describe(self, description, **others):
        config = {"firstup:cluster": description, "aws:region": "eu-west-1", **others}
        Path("Pulumi.dev.yaml").write_text(yaml.safe_dump({"config": config}))

    def cloud(self, request):
        if request.path.endswith("versions"):
            return Response(json.dumps(self.versions), 200 if self.versions else 403)
        if request.path.startswith("/k8s"):
            return Response('{"clusters": [], "total_count": 0}', 401 if self.refuses else 200)
        if self.refuses:
            return Response("<Response><Error><Code>ExpiredToken</Code></Error></Response>", 403)
        return Response(f"<Response><GetCallerIdentityResult>{CALLER}</GetCallerIdentityResult></Response>")

    def doctor(self, *words):
        """The exit status, and what was said at each level."""
        result = self.cli("doctor", *words)
        said = {"ok": "", "warning": "", "failed": "", "error": result.stderr}
        for level, text in re.findall(r"^(\w+) +(.*?)(?=^\w|\Z)", result.stdout, re.MULTILINE | re.DOTALL):
            said[level] += " ".join(text.split()) + "\n"
        assert "not-to-be-shown" not in result.output
        return result.exit_code, said


@pytest.fixture
def machine(cli, tmp_path, monkeypatch, tree, aws_keys):
    machine = Machine(cli, tmp_path)
    tree.resolver.records["cloud", "NS"] = tree.resolver.records["com", "NS"] = ["ns.nic.test."]
    with serving(machine.cloud) as url:
        for name, value in {"AWS_ENDPOINT_URL": url, "SCW_API_URL": url, "SCW_SECRET_KEY": "not-to-be-shown"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("PATH", str(machine.bin))
        yield machine


def in_zone(zone, **dns):
    return changed("kubeadm", {"endpoint": {"name": f"k8s.{zone}", "dns": {"backend": "manual", "zone": zone, **dns}}})


def test_a_new_project_passes_and_is_left_as_it_was(machine):
    before = Path("Pulumi.dev.yaml").read_bytes()
    status, said = machine.doctor()
    assert (status, said["failed"], Path("Pulumi.dev.yaml").read_bytes()) == (0, "", before)
    assert said["warning"] == "stack dev is not in the backend yet. Run: pulumi stack init dev\n"
    topics = [line.split()[0] for line in said["ok"].splitlines()]
    assert topics == ["engine", "config", "python", "plugins", "plugins", "credentials", "version", "sign-in", "dns"]
    assert "AWS: arn:aws:iam::012345670123:user/me in eu-west-1" in said["ok"]


@pytest.mark.parametrize(
    ("answers", "level", "message"),
    [
        ({"version": "v3.99.0"}, "failed", "Install Pulumi 3.125 or later"),
        ({"stack": "error: PULUMI_ACCESS_TOKEN must be set"}, "failed", "run `pulumi login`"),
        ({"plugin": []}, "warning", f"pulumi plugin install resource aws {metadata.version('pulumi-aws')}"),
        ({"stack": [{"name": "org/dev"}], "config": "error: incorrect passphrase"}, "failed", "incorrect passphrase"),
        ({"stack": [{"name": "dev"}], "config": {}}, "failed", "firstup:cluster: is not set"),
    ],
)
def test_what_the_engine_lacks_is_named(machine, answers, level, message):
    machine.answers(**answers)
    status, said = machine.doctor()
    assert (status, message in said[level]) == (int(level == "failed"), True), said


def test_every_fault_is_reported_in_one_run(machine):
    for name in ("pulumi", "aws"):
        (machine.bin / name).unlink()
    (machine.bin / "python3").write_text("#!/bin/sh\necho firstup\n")
    machine.refuses = True
    status, said = machine.doctor()
    assert status == 1
    for message in ("`pulumi` was not found", "which lacks firstup", "Sign in to AWS again", "Install the AWS CLI"):
        assert message in said["failed"]


def test_a_missing_plugin_fails_if_it_may_not_be_fetched(machine, monkeypatch):
    monkeypatch.setenv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true")
    machine.answers(plugin=[{"name": "aws", "version": "6.0.0"}])
    assert "is not installed, and fetching is off" in machine.doctor()[1]["failed"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("config:\n  firstup:cluster: {kind: eks, version: 1.30}", "firstup:cluster.version: is a number"),
        ("config:\n  firstup:cluster: {kind: eks, tags: {a: 012345670123}}", "tags.a: has a leading zero"),
        ("config:\n  a: [not-to-be-shown\nb: c", "is not a stack's YAML at line 3"),
        ("- a", "is not a stack's YAML"),
        ("", "firstup:cluster: is not set"),
    ],
)
def test_bad_config_fails_as_it_would_in_a_deployment(machine, text, message):
    Path("Pulumi.dev.yaml").write_text(text)
    status, said = machine.doctor()
    assert (status, message in said["failed"]) == (1, True), said


def test_paths_in_config_start_at_the_programs_folder(machine):
    Path("Pulumi.yaml").write_text("name: shop\nruntime: python\nmain: infra/\n")
    Path("infra").mkdir()
    Path("infra/web.yaml").write_text("{apiVersion: v1, kind: Namespace, metadata: {name: web}}")
    machine.describe(changed("eks", {"addons.web.manifests": "web.yaml"}))
    assert "firstup:cluster is valid" in machine.doctor("--cwd", "infra")[1]["ok"]


def test_credentials_are_those_that_the_stack_names(machine, monkeypatch):
    machine.describe(DESCRIPTIONS["eks"], **{"aws:profile": "absent"})
    assert "(absent) could not be found" in machine.doctor()[1]["failed"]
    machine.describe(DESCRIPTIONS["eks"], **{"aws:allowedAccountIds": [1402433619]})
    assert "aws:allowedAccountIds leaves out" in machine.doctor()[1]["failed"]
    machine.describe(DESCRIPTIONS["kapsule"])
    assert "Scaleway accepts the key" in machine.doctor()[1]["ok"]
    machine.refuses = True
    assert "Scaleway does not accept the API key" in machine.doctor()[1]["failed"]
    monkeypatch.delenv("SCW_SECRET_KEY")
    assert "there is no Scaleway API key" in machine.doctor()[1]["failed"]


@pytest.mark.parametrize(
    ("kind", "version", "level", "message"),
    [
        ("eks", "1.35", "warning", "standard support of 1.35 ends on"),
        ("eks", "1.34", "warning", "costs more. Set `version` to one of: 1.36, 1.35."),
        ("eks", "1.30", "failed", "EKS creates no cluster with Kubernetes 1.30"),
        ("eks", "1.37", "failed", "one of: 1.36, 1.35."),
        ("kapsule", "1.36", "ok", "Kapsule offers Kubernetes 1.36"),
        ("kapsule", "1.36.1", "ok", "Kapsule offers Kubernetes 1.36.1"),
        ("kapsule", "1.36.0", "failed", "one of: 1.36.1, 1.35.3."),
        (
            "kapsule",
            "1.34",
            "failed",
            "Kapsule creates no cluster with Kubernetes 1.34. Set `version` to one of: 1.36,",
        ),
    ],
)
def test_the_cloud_is_asked_which_versions_it_offers(machine, kind, version, level, message):
    machine.describe({"kind": kind, "version": version, "node_pools": {"system": {}}})
    status, said = machine.doctor()
    assert (status, message in said[level]) == (int(level == "failed"), True), said


@pytest.mark.parametrize("kind", ["eks", "kapsule"])
def test_a_version_fails_no_deployed_stack_and_none_whose_cloud_will_not_say(machine, kind):
    value = json.dumps({"kind": kind, "version": "1.30", "node_pools": {"system": {}}})
    config = {"firstup:cluster": {"value": value}, "aws:region": {"value": "eu-west-1"}}
    machine.answers(stack=[{"name": "dev", "resourceCount": 40}], config=config)
    status, said = machine.doctor()
    assert (status, "Raise `version`, one minor at a time" in said["warning"]) == (0, True), said
    machine.answers(stack=[{"name": "dev", "resourceCount": 0}])
    machine.versions = {}
    status, said = machine.doctor()
    assert (status, "version not checked" in said["warning"]) == (0, True), said


@pytest.mark.parametrize("tool", ["uv", "poetry"])
def test_a_lock_file_above_the_project_matters_unless_a_toolchain_is_named(machine, tool):
    (lock := Path(f"{tool}.lock")).write_text('[[package]]\nname = "flask"\n')
    machine.cli("init", "shop", "--cloud", "eks")
    assert machine.doctor("--cwd", "shop")[0] == 0
    Path("shop/Pulumi.yaml").write_text("name: shop\nruntime: python\n")
    assert f"`{tool}` is not on PATH. To use pip instead" in machine.doctor("--cwd", "shop")[1]["failed"]
    (machine.bin / tool).touch(mode=0o755)
    assert f"{tool}.lock, which lacks firstup" in machine.doctor("--cwd", "shop")[1]["failed"]
    lock.write_text('[[package]]\nname = "firstup"\n')
    assert machine.doctor("--cwd", "shop")[0] == 0


def test_an_existing_clusters_secret_kubeconfig_is_tried(machine):
    with ApiServer(lambda *_: (401, {})).running() as server:
        value = json.dumps({"kind": "existing", "kubeconfig": server.kubeconfig()})
        machine.answers(stack=[{"name": "dev"}], config={"firstup:cluster": {"value": value, "secret": True}})
        status, said = machine.doctor()
    assert (status, "refuses the credentials" in said["failed"], TOKEN in str(said)) == (1, True, False)


@pytest.mark.parametrize(("kind", "package", "extra"), [("eks", "boto3", "aws"), ("kapsule", "scaleway", "scaleway")])
def test_a_missing_extra_gives_the_install_command(machine, monkeypatch, kind, package, extra):
    machine.describe(DESCRIPTIONS[kind])
    monkeypatch.setitem(sys.modules, package, None)
    assert installation.install_advice(extra) in machine.doctor()[1]["failed"]


@pytest.mark.parametrize(
    ("description", "mode", "level", "message"),
    [
        (in_zone("shop.test"), "ok", "ok", "3 name servers of shop.test can be asked"),
        (in_zone("shop.test"), "lame", "failed", "Correct the zone's NS records"),
        (in_zone("shop.test"), "cache", "failed", "Open port 53, or set `poll_resolver: true`"),
        (in_zone("shop.test", poll_resolver=True), "cache", "warning", "cannot be reached"),
        (in_zone("shop.test", backend="route53"), "cache", "warning", "cannot be reached"),
        (in_zone("shopp.test"), "ok", "failed", "do not know shopp.test"),
        (in_zone("shop.test", private=True), "ok", "warning", "Give `name_servers`"),
        (in_zone("shop.test", private=True, name_servers=["ns1.host.test"]), "ok", "ok", "1 name server of shop.test"),
        (changed("kubeadm", {"endpoint": "k8s.shop.test"}), "ok", "warning", "k8s.shop.test does not exist yet"),
    ],
)
def test_dns_is_checked_at_the_zones_servers_and_no_cache_hears_of_it(machine, tree, description, mode, level, message):
    machine.describe(description)
    tree.publish("shop.test", "A", "192.0.2.1")
    for server in tree.shop:
        server.mode = mode
    status, said = machine.doctor()
    assert (status, message in said[level]) == (int(level == "failed"), True), said
    assert not tree.cache_heard_of("shop")


def test_a_cluster_on_ec2_does_without_the_servers_of_its_balancers_name(machine, tree):
    machine.describe({"kind": "kubeadm", "version": "1.34.3"})
    tree.top.mode = "cache"
    status, said = machine.doctor()
    assert (status, "Gates will do without them" in said["warning"]) == (0, True), said


def test_it_exits_with_2_if_it_cannot_tell_the_project_or_the_stack(machine):
    Path("Pulumi.prod.yaml").touch()
    status, said = machine.doctor()
    assert (status, said["error"]) == (2, "error: no stack is selected. Give --stack, one of: dev, prod.\n")
    assert "prdo has no file" in machine.doctor("--stack", "prdo")[1]["failed"]
    Path("Pulumi.yaml").unlink()
    status, said = machine.doctor()
    assert (status, "firstup init" in said["error"]) == (2, True)
