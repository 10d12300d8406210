"""Where moto's EC2 differs from AWS in a way that a client notices."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlencode

from moto.ec2.models import ec2_backends
from moto.ec2.models.security_groups import SecurityGroupRule
from moto.ec2.models.subnets import Subnet

from firstup_sandbox.aws.calls import Scope

_DEVICE_NAME = re.compile(r"(BlockDeviceMapping\.\d+)\.DeviceName")
_ROOT_DEVICES = ("/dev/sda1", "/dev/xvda")
_IMAGE_GIB = "8"
_FIRST_INTERFACE = "NetworkInterface.1."


def patch_run_instances(body: bytes) -> bytes:
    form = dict(parse_qsl(body.decode(), keep_blank_values=True))
    for key, value in list(form.items()):
        if (mapping := _DEVICE_NAME.fullmatch(key)) and value in _ROOT_DEVICES:
            # A root volume that states no size has its image's. moto would refuse it.
            form.setdefault(f"{mapping[1]}.Ebs.VolumeSize", _IMAGE_GIB)
        elif key.startswith(f"{_FIRST_INTERFACE}SecurityGroupId."):
            # The first interface's groups are the instance's. moto would not list them as such.
            form[key.removeprefix(_FIRST_INTERFACE)] = form.pop(key)
    return urlencode(form).encode()


def drop_own_tags_from_template(scope: Scope, reply: dict[str, Any]) -> None:
    """moto copies a launch template's own tags into its data, where they read as drift."""
    templates = ec2_backends[scope.account][scope.region].launch_templates
    data = templates[reply["launchTemplate"]["launchTemplateId"]].default_version().data
    data["TagSpecifications"] = [
        each for each in data.get("TagSpecifications", []) if each["ResourceType"] != "launch-template"
    ]


def renew_template_tags(scope: Scope) -> None:
    """moto would describe a launch template with the tags that it was made with."""
    for template in ec2_backends[scope.account][scope.region].launch_templates.values():
        template.tags = template.get_tags()


def free_nat_address(nat: Any) -> None:
    """moto would keep a deleted gateway's Elastic IP associated."""
    for address in nat.ec2_backend.addresses:
        if address.eni is nat._eni:
            nat.ec2_backend.disassociate_address(association_id=address.association_id)


def free_private_address(instance: Any) -> None:
    """moto would keep a terminated instance's address taken."""
    card = instance.nics[0]
    card.subnet.del_subnet_ip(card.private_ip_address)


def mend_ipv6_subnets() -> None:
    """moto has no filter by a subnet's IPv6 association, and garbles its state. The real provider polls with both."""
    known = Subnet.get_filter_value

    def get_filter_value(subnet: Subnet, filter_name: str, method_name: str | None = None) -> Any:
        if filter_name == "ipv6-cidr-block-association.association-id":
            return list(subnet.ipv6_cidr_block_associations)
        return known(subnet, filter_name, method_name)

    Subnet.get_filter_value = get_filter_value  # type: ignore[method-assign,assignment]
    Subnet.ipv6_cidr_block_association_set = property(  # type: ignore[method-assign,assignment]
        lambda subnet: [
            {**one, "ipv6CidrBlockState": {"state": "associated"}}
            for one in subnet.ipv6_cidr_block_associations.values()
            if one["ipv6CidrBlockState"]["State"] == "associated"
        ]
    )


def mend_rule_descriptions() -> None:
    """moto keeps the description of a security group rule only if the rule is for a range of addresses."""
    original: Any = SecurityGroupRule.__init__

    def initialize(rule: Any, *arguments: Any, **keywords: Any) -> None:
        original(rule, *arguments, **keywords)
        sources = [one for one in (*arguments[5:], *keywords.values()) if isinstance(one, dict)]
        rule.first_description = next((one["Description"] for one in sources if "Description" in one), None)

    SecurityGroupRule.__init__ = initialize  # type: ignore[method-assign,assignment]
    SecurityGroupRule.description = property(  # type: ignore[method-assign,assignment]
        lambda rule: rule.ip_range.get("Description") if rule.ip_range else rule.first_description
    )
