"""Security groups and launch templates."""

from typing import Any

from firstup_sandbox.plugins.aws.ec2 import Ec2Resource
from firstup_sandbox.plugins.aws.resource import capitalise, tag_list
from firstup_sandbox.plugins.aws.session import Session
from firstup_sandbox.plugins.provider import Call
from firstup_sandbox.plugins.values import Properties, changed_keys, pick

_SAME_IN_EC2 = (
    *("blockDeviceMappings", "metadataOptions", "monitoring", "iamInstanceProfile", "capacityReservationSpecification"),
    *("imageId", "instanceType", "keyName", "userData"),
)
_BOOLEANS_AS_TEXT = ("Encrypted", "DeleteOnTermination")


class SecurityGroup(Ec2Resource):
    type, noun, named_by = "aws:ec2/securityGroup:SecurityGroup", "security-group", "name"
    replaced_on = ("name", "namePrefix", "description", "vpcId")
    computed = ("arn", "ownerId", "vpcId")
    defaults = {"description": "Managed by Pulumi"}
    minutes = (10, 10, 15)

    def create(self) -> str:
        given = capitalise(pick(self.inputs, "description", "vpcId"))
        return str(self.api.create_security_group(GroupName=self.inputs["name"], **given, **self.tagging)["GroupId"])

    def finish_create(self) -> None:
        # The provider takes away the rule that EC2 gives every new group.
        everywhere = {"protocol": "-1", "cidrBlocks": ["0.0.0.0/0"]}
        self.api.revoke_security_group_egress(GroupId=self.id, IpPermissions=[self._permission(everywhere)])
        self.update()

    def update(self) -> None:
        for direction in ("ingress", "egress"):
            old, new = self.old.get(direction, []), self.inputs.get(direction, [])
            for verb, rules, others in (("revoke", old, new), ("authorize", new, old)):
                if permissions := [self._permission(rule) for rule in rules if rule not in others]:
                    getattr(self.api, f"{verb}_security_group_{direction}")(GroupId=self.id, IpPermissions=permissions)

    def observe(self) -> Properties:
        (group,) = self.api.describe_security_groups(GroupIds=[self.id])["SecurityGroups"]
        return {**self.identity, "name": group["GroupName"], "vpcId": group["VpcId"]}

    def delete(self) -> None:
        self.api.delete_security_group(GroupId=self.id)

    def _permission(self, rule: Properties) -> Properties:
        groups = [*rule.get("securityGroups", []), *([self.id] if rule.get("self") else [])]
        return {
            "IpProtocol": rule["protocol"],
            **({} if rule["protocol"] == "-1" else capitalise(pick(rule, "fromPort", "toPort"))),
            "IpRanges": [{"CidrIp": block} for block in rule.get("cidrBlocks", [])],
            "Ipv6Ranges": [{"CidrIpv6": block} for block in rule.get("ipv6CidrBlocks", [])],
            "UserIdGroupPairs": [{"GroupId": group} for group in groups],
        }


class LaunchTemplate(Ec2Resource):
    type, noun, named_by = "aws:ec2/launchTemplate:LaunchTemplate", "launch-template", "name"
    replaced_on = ("name", "namePrefix")
    computed = ("arn", "latestVersion", "defaultVersion")
    changed_by_update = ("latestVersion",)

    def __init__(self, session: Session, call: Call, timeout: float) -> None:
        super().__init__(session, call, timeout)
        self.inputs, self.old = (_with_kept_rates(inputs, call.state) for inputs in (self.inputs, self.old))

    def create(self) -> str:
        reply = self.api.create_launch_template(
            LaunchTemplateName=self.inputs["name"], LaunchTemplateData=self._data(), **self.tagging
        )
        return str(reply["LaunchTemplate"]["LaunchTemplateId"])

    def update(self) -> None:
        if set(changed_keys(self.old, self.inputs)) - {"tags", "tagsAll", "defaultVersion"}:
            made = self.api.create_launch_template_version(LaunchTemplateId=self.id, LaunchTemplateData=self._data())
            if self.inputs.get("updateDefaultVersion"):
                version = str(made["LaunchTemplateVersion"]["VersionNumber"])
                self.api.modify_launch_template(LaunchTemplateId=self.id, DefaultVersion=version)

    def observe(self) -> Properties | None:
        for template in self.api.describe_launch_templates(LaunchTemplateIds=[self.id])["LaunchTemplates"]:
            return {
                "arn": self.identity["arn"],
                "name": template["LaunchTemplateName"],
                "latestVersion": template["LatestVersionNumber"],
                "defaultVersion": template["DefaultVersionNumber"],
            }
        return None

    def delete(self) -> None:
        self.api.delete_launch_template(LaunchTemplateId=self.id)

    def _data(self) -> Properties:
        data: dict[str, Any] = capitalise(pick(self.inputs, *_SAME_IN_EC2))
        for disk in (mapping.get("Ebs", {}) for mapping in data.get("BlockDeviceMappings", [])):
            disk.update({key: str(disk[key]).lower() == "true" for key in _BOOLEANS_AS_TEXT if key in disk})
        data["SecurityGroupIds"] = self.inputs.get("vpcSecurityGroupIds", [])
        data["TagSpecifications"] = [
            {"ResourceType": each["resourceType"], "Tags": tag_list(each.get("tags", {}))}
            for each in self.inputs.get("tagSpecifications", [])
        ]
        return data


def _with_kept_rates(inputs: Properties, state: Properties) -> Properties:
    """The real provider keeps a volume's IOPS and throughput once they are left out, whatever its type becomes."""
    disks, kept = inputs.get("blockDeviceMappings"), dict(enumerate(state.get("blockDeviceMappings", [])))
    if not isinstance(disks, list):
        return inputs
    merged = [
        disk | {"ebs": pick(kept[index].get("ebs", {}), "iops", "throughput") | disk["ebs"]}
        if index in kept and isinstance(disk, dict) and isinstance(disk.get("ebs"), dict)
        else disk
        for index, disk in enumerate(disks)
    ]
    return inputs | {"blockDeviceMappings": merged}
