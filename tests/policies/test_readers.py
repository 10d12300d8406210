"""Files as people really have them, and files that cannot be checked."""

import gzip
import json
import subprocess
import sys

import pytest

from firstup_policies.graph.values import SECRET, SIGNATURE
from firstup_policies.readers import documents, files
from tests.policies.recording import export_of
from tests.policies.states import export, firstup, racy, save, state, urn

CLUSTER, POOL, DNS = racy()
TEXT = json.dumps(export(racy()), indent=4)


def preview(*steps, **more):
    return {
        "steps": [{"op": op, "urn": s["urn"], "oldState" if "delete" in op else "newState": s} for op, s in steps],
        **more,
    }


CREATES = [("create", s) for s in racy()]
READABLE = {
    "PowerShell 5": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a BOM": TEXT.encode("utf-16-be"),
    "UTF-8 with a BOM": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "checkpoint": {"version": 3, "checkpoint": {"stack": "dev", "latest": {"resources": racy()}}},
    "compressed": gzip.compress(TEXT.encode()),
    "the Automation API's deployment": export(racy())["deployment"],
    "old copies pending deletion": export([*racy(), DNS | {"delete": True, "dependencies": [POOL["urn"]]}]),
    "first preview": preview(*CREATES, changeSummary={"create": 3}),
    "later preview": preview(
        ("same", CLUSTER),
        ("create-replacement", POOL),
        ("replace", POOL),
        ("update", DNS),
        ("delete-replaced", POOL),
        ("delete", POOL | {"urn": urn("old", POOL["type"])}),
        changeSummary={"same": 1},
    ),
    "preview that a policy failed": preview(
        *CREATES, diagnostics=[{"severity": "error", "message": "error: preview failed\n"}]
    ),
}
LISTED = [{"urn": one["urn"], "type": one["type"], "name": "a", "parent": CLUSTER["urn"]} for one in racy()]
REFUSED = {
    "without their inputs and edges": {"project": "shop", "manifest": {"time": "2026"}, "resources": LISTED},
    "as `--output json` does": {"result": "succeeded", "resources": [one | {"op": "create"} for one in LISTED]},
    "Give it the output of `pulumi stack export` or": export(LISTED),
    "export, checkpoint or preview": {"result": "succeeded", "duration": 1, "summary": {"same": 3}},
    "zstd. Give it the output of `pulumi stack export`": b"\x28\xb5\x2f\xfd\x04\x58\xf1",
    "it is empty": b" \n",
    "it is not JSON": b"Previewing update (dev):\n",
    "cut short at line": TEXT[:-40].encode(),
    "cut short in the middle of a character": TEXT.encode("utf-16")[:-41],
    "more follows the JSON": TEXT.encode() * 2,
    "not UTF-8": '{"é": 1}'.encode("cp1252"),
    "nested too deeply": b"[" * 100_000,
    "not a Pulumi export": {"version": 4, "terraform_version": "1.9.0", "resources": [{"type": "aws_vpc"}]},
    "but not a Pulumi": {"steps": [{"run": "make"}]},
    "JSON, but not": [1],
    "lacks its URN": export([{"type": "a"}]),
    "malformed edge": export([CLUSTER | {"dependencies": "x"}]),
    "listed twice": export([CLUSTER, CLUSTER]),
    "has a cycle": export([CLUSTER | {"dependencies": [POOL["urn"]]}, POOL]),
    "--show-sames": preview(("create", DNS), changeSummary={"create": 1, "same": 2}),
    "leaves out its unchanged": preview(("update", DNS)),
    "the preview failed": preview(*CREATES, diagnostics=[{"severity": "error", "message": "NameError"}]),
}


@pytest.mark.parametrize("form", READABLE)
def test_every_form_gives_the_same_finding(form, tmp_path):
    file = save(tmp_path / "stack.json", READABLE[form])
    for result in (
        firstup("check", file, "--format=json"),
        firstup("check", "-", "--format=json", stdin=file.read_bytes()),
    ):
        assert result.exit_code == 1, result.output
        assert [(f["urn"], f["needs"]) for f in json.loads(result.stdout)["findings"]] == [(DNS["urn"], [POOL["urn"]])]


def assert_refused(result, cause):
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_input_gets_one_line_and_status_two(cause, tmp_path):
    assert_refused(firstup("check", save(tmp_path / "stack.json", REFUSED[cause])), cause)


@pytest.mark.slow
def test_a_file_is_cut_short_wherever_it_ends(tmp_path):
    for length in range(1, len(TEXT), 7):
        assert_refused(firstup("check", "-", stdin=TEXT[:length]), "cut short")


def test_limits(tmp_path, monkeypatch):
    assert_refused(firstup("check", tmp_path / "none.json"), "No such file")
    huge = tmp_path / "huge.json"
    with huge.open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    assert_refused(firstup("check", huge), "larger than the limit of 256 MiB")
    monkeypatch.setattr(documents, "MAX_RESOURCES", 2)
    assert_refused(firstup("check", "-", stdin=TEXT), "limit of 2 resources")
    monkeypatch.setattr(files, "MAX_BYTES", 500)
    assert_refused(firstup("check", "-", stdin=gzip.compress(b" " * 501)), "larger than the limit")


@pytest.mark.parametrize("deployment", [None, {"manifest": {"time": "0001"}}])
def test_a_stack_with_nothing_in_it_passes_with_a_notice(deployment):
    result = firstup("check", "-", stdin=json.dumps({"version": 3, "deployment": deployment}))
    assert result.exit_code == 0
    assert "no resources" in result.stdout


@pytest.mark.parametrize(("config", "status"), [({}, 1), ({"kubernetes:context": "hub"}, 0)])
def test_a_previews_config_stands_for_its_default_provider(config, status):
    provider = urn("default_4_34_2", "pulumi:providers:kubernetes")
    namespace = state("n", "kubernetes:core/v1:Namespace", provider=f"{provider}::1")
    document = preview(("create", CLUSTER), ("create", namespace), config=config, changeSummary={"create": 2})
    assert firstup("check", "-", stdin=json.dumps(document)).exit_code == status


@pytest.mark.parametrize("output", ["text", "json", "sarif"])
def test_a_secret_is_read_and_never_printed(output):
    program = """
        hidden = pulumi.Output.secret("hunter2")
        on = after(provider=provider_for(eks("c"), user={"token": pulumi.Output.concat("k8s-aws-v1.", hidden)}))
        k8s.core.v1.Namespace("n", metadata={"name": hidden}, opts=on)
        release("r", on, namespace=hidden)
    """

    def as_shown(value):
        is_secret = value.get(SIGNATURE) == SECRET
        return {SIGNATURE: SECRET, "plaintext": json.dumps(value["value"])} if is_secret else value

    shown = json.dumps(json.loads(json.dumps(export_of(program)), object_hook=as_shown))
    assert "hunter2" in shown
    result = firstup("check", "-", "--format", output, stdin=shown)
    assert "holds an EKS token" in result.output
    assert "namespace not found" in result.output
    assert "hunter2" not in result.output
    assert "hunter2" not in firstup("check", "-", stdin=shown[: shown.index("hunter2") + 8]).output


def test_checking_imports_no_pulumi(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "firstup", "check", save(tmp_path / "s.json", export(racy()))]
    done = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 1
    assert "firstup_policies" in imported
    assert not imported & {"pulumi", "grpc"}
