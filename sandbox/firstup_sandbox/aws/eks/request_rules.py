"""What EKS refuses on a look at the request alone."""

import ipaddress
import re
from collections.abc import Callable

from firstup_sandbox.aws.calls import Json
from firstup_sandbox.aws.clients import service_model
from firstup_sandbox.aws.eks.model import invalid
from firstup_sandbox.aws.shapes import violations

_RESERVED_RANGES = [
    ipaddress.IPv4Network(block)
    for block in (
        *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"),
        *("100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3"),
    )
]
_RESERVED_LABELS = ("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/")
_RESERVED_USERS = ("system:", "eks:", "aws:", "amazon:", "iam:")
_NODE_ENTRIES = ("EC2_LINUX", "EC2_WINDOWS", "FARGATE_LINUX", "HYBRID_LINUX")


def validate(operation: str, parameters: Json) -> None:
    shape = service_model("eks").operation_model(operation).input_shape
    if problem := next(violations(shape, parameters, ""), None):
        raise invalid(f"{problem}.")
    if any(key.lower().startswith("aws:") for key in parameters.get("tags", {})):
        raise invalid("Tag keys cannot start with the reserved prefix aws:.")
    if rule := _RULES.get(operation):
        rule(parameters)


def require_takes_policies(entry: Json) -> None:
    if entry.get("type") in _NODE_ENTRIES:
        raise invalid("This operation can only be performed on Access Entries with a type of STANDARD.")


def _cluster(parameters: Json) -> None:
    ranges = parameters.get("resourcesVpcConfig", {}).get("publicAccessCidrs", [])
    if reserved := [cidr for cidr in ranges if _is_reserved(cidr)]:
        raise invalid(f"The following CIDRs are not allowed in publicAccessCidrs: [{', '.join(reserved)}]")


def _is_reserved(cidr: str) -> bool:
    network = ipaddress.ip_network(cidr, strict=False)
    return network.version == 4 and any(map(ipaddress.IPv4Network(network).subnet_of, _RESERVED_RANGES))


def _labels(labels: Json) -> None:
    if any(key.startswith(_RESERVED_LABELS) for key in labels):
        raise invalid(f"Label cannot start with reserved prefixes [{', '.join(_RESERVED_LABELS)}]")


def _access_entry(entry: Json) -> None:
    groups, user, principal = entry.get("kubernetesGroups", []), entry.get("username", ""), entry["principalArn"]
    if ":role/aws-service-role/" in principal:
        raise invalid("The caller is not allowed to modify access entries of a service-linked role.")
    if entry.get("type", "STANDARD") != "STANDARD" and ":role/" not in principal:
        raise invalid(f"The principal of an access entry of type {entry['type']} must be an IAM role.")
    if entry.get("type") in _NODE_ENTRIES and (groups or user):
        raise invalid(f"Setting kubernetesGroups or username is not allowed when the type is {entry['type']}.")
    if group := next((name for name in groups if name.startswith("system:")), None):
        raise invalid(f"The kubernetes group name {group} is invalid, it cannot start with system:")
    if user.startswith(_RESERVED_USERS):
        raise invalid(f"The username must not begin with {user.partition(':')[0]}:")
    if re.match(r"[^:]*\{\{SessionName", user):
        raise invalid("The username must include a colon before {{SessionName}}.")


_RULES: dict[str, Callable[[Json], None]] = {
    "CreateCluster": _cluster,
    "UpdateClusterConfig": _cluster,
    "CreateNodegroup": lambda group: _labels(group.get("labels", {})),
    "UpdateNodegroupConfig": lambda update: _labels(update.get("labels", {}).get("addOrUpdateLabels", {})),
    "CreateAccessEntry": _access_entry,
    "UpdateAccessEntry": _access_entry,
}
