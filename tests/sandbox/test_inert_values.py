"""What is not modelled gets values in the shapes of the SDK's own types."""

import json
from pathlib import Path

import pulumi_aws
import pulumi_kubernetes
import pulumiverse_scaleway

from firstup_sandbox.launch.plugin_stubs import Sdk, sdks_in
from firstup_sandbox.plugins import sdk_source
from firstup_sandbox.plugins.aws.handler import with_policies_as_text
from firstup_sandbox.plugins.invented import INERT_DOMAIN, Invention, as_outputs, with_scalars
from firstup_sandbox.plugins.schema import schema_for
from firstup_sandbox.plugins.values import UNKNOWN

AWS, SCALEWAY = (Path(sdk.__file__).parent for sdk in (pulumi_aws, pulumiverse_scaleway))


def invented(sdk, token, shape=sdk_source.of_resource):
    return Invention(token, "thing-1").of(shape(sdk, token))


def test_blocks_and_lists_are_filled_in():
    cluster = invented(SCALEWAY, "scaleway:kubernetes/cluster:Cluster")
    assert INERT_DOMAIN in json.loads(cluster["kubeconfigs"][0]["configFile"])["clusters"][0]["cluster"]["server"]
    assert cluster["autoUpgrade"]["enable"] is False
    assert "description" not in cluster
    assert invented(AWS, "aws:lambda/function:Function")["arn"].startswith("arn:aws:lambda:")


def test_a_kubernetes_object_has_a_name_and_a_status():
    service = invented(Path(pulumi_kubernetes.__file__).parent, "kubernetes:core/v1:Service")
    assert (service["metadata"]["name"], service["status"]["loadBalancer"]["ingress"][0]["ip"]) == (
        "thing-1",
        "192.0.2.1",
    )


def test_an_input_that_does_not_fit_its_output_is_not_echoed():
    shape = sdk_source.all_outputs(AWS, "aws:lambda/function:Function")
    given = {"environment": {"variables": ["a"]}, "layers": ["b"], "tags": {"c": "d"}}
    assert as_outputs(given, shape) == given | {"environment": {}}


def test_a_function_gets_its_results_shape():
    token = invented(AWS, "aws:ecr/getAuthorizationToken:getAuthorizationToken", sdk_source.of_function)
    assert token["proxyEndpoint"] == f"https://thing-1.{INERT_DOMAIN}"
    assert sdk_source.of_function(AWS, "aws:ecr/getNothing:getNothing") is None


def test_text_is_a_boolean_or_a_number_only_where_the_sdk_has_one():
    given = {"vpcConfig": {"endpointPublicAccess": "false"}, "name": "true", "tags": {"on": "true"}}
    read = with_scalars(given, sdk_source.all_outputs(AWS, "aws:eks/cluster:Cluster"))
    assert read == given | {"vpcConfig": {"endpointPublicAccess": False}}
    group = sdk_source.all_outputs(AWS, "aws:ec2/securityGroup:SecurityGroup")
    rules = with_scalars({"ingress": [{"fromPort": "80", "protocol": "-1"}]}, group)
    assert rules == {"ingress": [{"fromPort": 80, "protocol": "-1"}]}


def test_an_old_sdk_is_known_by_its_name(tmp_path):
    (folder := tmp_path / "pulumi_azure_native").mkdir()
    (folder / "provider.py").touch()
    assert list(sdks_in([tmp_path])) == [Sdk("azure-native", "", str(folder))]


def test_an_sdk_without_a_version_is_served_in_any(tmp_path):
    (tmp_path / "clock").mkdir()
    (tmp_path / "clock/pulumi-plugin.json").write_text('{"resource": true, "name": "time"}')
    assert list(sdks_in([tmp_path])) == [Sdk("time", "", str(tmp_path / "clock"))]


def test_a_policy_object_becomes_text():
    given = {"policy": {"Statement": []}, "assumeRolePolicy": {"Statement": [UNKNOWN]}, "upgradePolicy": {"a": 1}}
    assert with_policies_as_text(given) == given | {"policy": '{"Statement": []}', "assumeRolePolicy": UNKNOWN}


def test_a_yaml_program_gets_the_schema_of_the_types_that_it_names(tmp_path):
    (tmp_path / "Pulumi.yaml").write_text("type: aws:ec2:Vpc\nfunction: aws:getRegion\naws:region: eu-west-1")
    schema = schema_for("aws", AWS, tmp_path)
    assert (list(schema["resources"]), list(schema["functions"])) == (
        ["aws:ec2/vpc:Vpc"],
        ["aws:index/getRegion:getRegion"],
    )
    assert {"cidrBlock", "arn"} < schema["resources"]["aws:ec2/vpc:Vpc"]["properties"].keys()
    assert "region" in schema["provider"]["inputProperties"]
