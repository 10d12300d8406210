"""What `firstup adopt` writes for an export, held against the export by the inputs that its program would send."""

import copy
import json

import pytest
import yaml
from typer.testing import CliRunner

from firstup.cli.app import app
from firstup.errors import FirstupError
from tests.components.conftest import aws_on_path  # noqa: F401
from tests.components.descriptions import deployed
from tests.support.sandbox import REPOSITORY

EXPORTS = sorted((REPOSITORY.parent / "shared/exports").glob("*.json"))
ARN, ROLE = "arn:aws:eks:eu-west-1:111122223333", "arn:aws:iam::111122223333:role/own"
SECRET = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": '"hunter2"'}
VPC = {"subnetIds": ["subnet-a", "subnet-b"], "endpointPublicAccess": False, "endpointPrivateAccess": True}
GROUP = {
    "nodeRoleArn": ROLE,
    "subnetIds": ["subnet-c"],
    "amiType": "AL2023_x86_64_STANDARD",
    "instanceTypes": ["m5.large"],
    "capacityType": "ON_DEMAND",
    "version": "1.33",
    "scalingConfig": {"minSize": 2, "desiredSize": 2, "maxSize": 2},
    "updateConfig": {"maxUnavailable": 0, "maxUnavailablePercentage": 50},
}


def resource(kind, name, identifier, **outputs):
    token = f"aws:eks/{kind[0].lower()}{kind[1:]}:{kind}"
    outputs = {"arn": f"{ARN}:{name}", "clusterName": "old", **outputs}
    return {
        "urn": f"urn:pulumi:a::b::{token}::{name}",
        "type": token,
        "custom": True,
        "id": identifier,
        "outputs": outputs,
    }


def group(name, **changes):
    return resource("NodeGroup", name, f"old:{name}", **GROUP | {"nodeGroupName": name} | changes)


def addon(name, **outputs):
    return resource("Addon", name, f"old:{name}", addonName=name, addonVersion="v1.2.3-eksbuild.1", **outputs)


def export(*parts, **changes):
    settings = {"version": "1.34", "roleArn": ROLE, "vpcConfig": VPC, "accessConfig": {"authenticationMode": "API"}}
    cluster = resource("Cluster", "cluster", "old", **settings | changes)
    cluster["outputs"]["name"] = "old"
    return {"version": 3, "deployment": {"resources": [*parts, cluster]}}


def adopt(document, folder, *words):
    (file := folder / "export.json").write_text(json.dumps(document))
    result = CliRunner().invoke(app, ["adopt", str(file), f"--into={folder / 'new'}", *words])
    stacks = sorted((folder / "new").glob("Pulumi.*.yaml"))
    return result, [yaml.safe_load(one.read_text())["config"]["firstup:cluster"] for one in stacks]


def differences(sent, found, path=""):
    """The inputs that say something other than the outputs do. The provider's lists are sets."""
    if isinstance(sent, dict):
        for key, value in sent.items():
            yield from differences(value, (found or {}).get(key), f"{path}.{key}")
    elif path.endswith("configurationValues"):
        yield from [path] if json.loads(sent) != json.loads(found) else []
    elif isinstance(sent, list):
        kept = [
            {key: value for key, value in one.items() if value} if isinstance(one, dict) else one for one in found or []
        ]
        yield from [path] if len(sent) != len(kept) or any(one not in kept for one in sent) else []
    elif sent != found and (sent or found):
        yield path


def assert_imports_change_nothing(document, descriptions):
    """Returns the IDs that are imported."""
    found = {
        one.get("id"): one["outputs"] for one in document["deployment"]["resources"] if one["type"][:8] == "aws:eks/"
    }
    imported = set()
    for description in descriptions:
        for one in deployed(copy.deepcopy(description)).resources.values():
            if one.type.startswith("aws:"):
                imported.add(one.request.importId)
                paths = set(differences(one.inputs, found[one.request.importId]))
                assert paths - {f".{path}" for path in one.request.ignoreChanges} <= {
                    ".accessConfig.authenticationMode"
                }
                mode = (found[one.request.importId].get("accessConfig") or {}).get("authenticationMode", "CONFIG_MAP")
                assert one.inputs.get("accessConfig", {}).get("authenticationMode", mode) == mode
    return imported


@pytest.mark.parametrize("file", EXPORTS, ids=lambda file: file.stem)
def test_every_eks_resource_of_a_real_export_is_imported_as_it_is(file, tmp_path):
    document = json.loads(file.read_text())
    result, descriptions = adopt(document, tmp_path)
    assert result.exit_code == 0, result.output
    wanted = {one["id"] for one in document["deployment"]["resources"] if one["type"].startswith("aws:eks/")}
    assert assert_imports_change_nothing(document, descriptions) == wanted
    assert "aws:iam/role:Role" in result.output


def test_settings_beyond_the_defaults_are_kept(tmp_path):
    document = export(
        group("behind", taints=[{"key": "a", "value": "", "effect": "PREFER_NO_SCHEDULE"}], tagsAll={"own": "1"}),
        addon("aws-ebs-csi-driver", serviceAccountRoleArn=ROLE),
        addon("external-dns", configurationValues='{"policy": "sync"}'),
        kubernetesNetworkConfig={"ipFamily": "ipv6"},
        encryptionConfig={"provider": {"keyArn": "arn:aws:kms:eu-west-1:111122223333:key/a"}, "resources": ["secrets"]},
        enabledClusterLogTypes=["controllerManager"],
        upgradePolicy={"supportType": "STANDARD"},
        zonalShiftConfig={"enabled": False},
        deletionProtection=True,
    )
    document["deployment"]["resources"][0]["outputs"]["tags"] = {"own": "1"}
    _, descriptions = adopt(document, tmp_path)
    assert len(assert_imports_change_nothing(document, descriptions)) == 4


def test_what_cannot_be_described_is_listed_and_left_alone(tmp_path):
    parts = [
        group("windows", amiType="WINDOWS_CORE_2022_x86_64"),
        group("ancient", version="1.31"),
        group("broken", status="CREATE_FAILED"),
        group("elsewhere", arn="arn:aws:eks:us-east-1:111122223333:nodegroup/old/a"),
        group("read") | {"external": True},
        addon("vpc-cni", configurationValues=SECRET),
    ]
    result, (description,) = adopt(export(*parts), tmp_path)
    assert not {"node_pools", "addons"} & description.keys()
    for line in (
        "windows: firstup makes no Windows",
        "ancient: `node_pools",
        "broken: it is CREATE_FAILED",
        "elsewhere",
    ):
        assert line in result.output
    assert "with secret settings: vpc-cni" in result.output
    assert "hunter2" not in result.output + (tmp_path / "new/Pulumi.dev.yaml").read_text()


@pytest.mark.parametrize(
    ("document", "words", "message"),
    [
        ({"steps": []}, [], "is not the output of `pulumi stack export`"),
        ({"deployment": {}}, [], "has no EKS cluster of its own"),
        (export(), ["--cluster=other"], "Use one of: old"),
        (export(tags={"a": SECRET}), [], "hides or lacks settings"),
    ],
)
def test_a_wrong_source_writes_nothing(tmp_path, document, words, message):
    result, descriptions = adopt(document, tmp_path, *words)
    assert (result.exit_code, descriptions) == (2, [])
    assert message in result.output


def test_a_cluster_that_cannot_be_described_writes_nothing(tmp_path):
    result, descriptions = adopt(export(outpostConfig={"outpostArns": ["a"]}), tmp_path)
    assert isinstance(result.exception, FirstupError)
    assert descriptions == []
