"""The functions that search EC2 by filters and tags."""

from typing import Any

from firstup_sandbox.plugins.aws.resource import capitalise
from firstup_sandbox.plugins.aws.session import Session
from firstup_sandbox.plugins.values import Properties

# The arguments that stand for a filter, by what is searched.
_FILTERS = {
    "Vpc": {"default": "is-default", "cidrBlock": "cidr"},
    "Subnet": {
        "vpcId": "vpc-id",
        "availabilityZone": "availability-zone",
        "cidrBlock": "cidr-block",
        "defaultForAz": "default-for-az",
    },
    "SecurityGroup": {"vpcId": "vpc-id", "name": "group-name"},
}


def search(session: Session, noun: str, arguments: Properties) -> list[str]:
    """The IDs of all that match."""
    filters: list[Any] = [capitalise(given) for given in arguments.get("filters", [])]
    wanted = {name: arguments[key] for key, name in _FILTERS[noun].items() if arguments.get(key)}
    wanted |= {f"tag:{key}": value for key, value in arguments.get("tags", {}).items()}
    filters += [{"Name": name, "Values": ["true" if value is True else value]} for name, value in wanted.items()]
    api = session.client("ec2", arguments.get("region"))
    describe = {"Vpc": api.describe_vpcs, "Subnet": api.describe_subnets}.get(noun, api.describe_security_groups)
    return [found[f"{noun.removeprefix('Security')}Id"] for found in describe(Filters=filters)[f"{noun}s"]]
