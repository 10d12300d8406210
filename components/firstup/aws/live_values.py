"""What AWS shows of the guarded keys, for a stack that has no record of them. A key that it cannot tell is left out."""

from collections.abc import Callable, Mapping
from typing import Any

from firstup.aws.session import ERRORS, Aws, error_code
from firstup.gates.base import GateRun

Values = dict[str, Any]


def of_control_plane(gate: GateRun) -> Values:
    def read(aws: Aws, cluster: Mapping[str, Any]) -> Values:
        compute = cluster.get("computeConfig", {})
        # Left out of the config, these may be what firstup or EKS chose.
        if_given = {
            "role_arn": cluster["roleArn"],
            "service_cidr": cluster.get("kubernetesNetworkConfig", {}).get("serviceIpv4Cidr"),
            "auto_mode.node_role_arn": compute.get("nodeRoleArn"),
        }
        values = {path: value for path, value in if_given.items() if value and _given(gate, path)}
        values["auto_mode"] = bool(compute.get("enabled"))
        for config in cluster.get("encryptionConfig", []):
            arn = config["provider"]["keyArn"]
            values["encryption"] = (
                gate.access["ownKey"] if _description(aws, arn) == gate.access["keyDescription"] else arn
            )
        return values

    return _ask(gate, read)


def of_network(gate: GateRun) -> Values:
    def read(aws: Aws, cluster: Mapping[str, Any]) -> Values:
        ec2, vpc, prefix = aws.client("ec2"), cluster["resourcesVpcConfig"]["vpcId"], gate.access["keyPrefix"]
        values = {"cidr": ec2.describe_vpcs(VpcIds=[vpc])["Vpcs"][0]["CidrBlock"]}
        subnets = ec2.describe_subnets(Filters=[{"Name": "vpc-id", "Values": [vpc]}])["Subnets"]
        named = {tag["Value"]: one for one in subnets for tag in one.get("Tags", []) if tag["Key"] == "Name"}
        for tier in ("public", "private") if values["cidr"] == _given(gate, f"{prefix}cidr") else ():
            names = (f"{gate.condition['name']}-{tier}-{index}" for index in range(len(named)))
            if own := [named[name] for name in names if name in named]:
                values |= {f"{tier}_cidrs": [one["CidrBlock"] for one in own], "zone_count": len(own)}
                if _given(gate, f"{prefix}zones"):
                    values["zones"] = [one["AvailabilityZone"] for one in own]
        return {prefix + key: value for key, value in values.items()}

    return _ask(gate, read)


def _ask(gate: GateRun, read: Callable[[Aws, Mapping[str, Any]], Values]) -> Values:
    aws, name = Aws(gate.access["identity"]), gate.access["cluster"]
    try:
        cluster = aws.client("eks").describe_cluster(name=name)["cluster"]
        return read(aws, cluster) if cluster["status"] in ("ACTIVE", "UPDATING") else {}
    except ERRORS as error:
        if error_code(error) != "ResourceNotFoundException":
            gate.warn(f"The settings could not be compared with those of an existing cluster ({error_code(error)}).")
        return {}


def _description(aws: Aws, key: str) -> str:
    try:
        return str(aws.client("kms").describe_key(KeyId=key)["KeyMetadata"]["Description"])
    except ERRORS as error:
        # The deployer can read a key that it made.
        if error_code(error) in ("AccessDeniedException", "NotFoundException"):
            return ""
        raise


def _given(gate: GateRun, path: str) -> Any:
    return gate.condition["keys"].get(path, {}).get("value")
