"""Instances, their key pairs, and the search for a machine image."""

import re

from firstup_sandbox.core.machine_images import BY_ARCHITECTURE
from firstup_sandbox.plugins.aws.ec2 import Ec2Resource
from firstup_sandbox.plugins.aws.resource import capitalise, uncapitalise
from firstup_sandbox.plugins.aws.session import Session
from firstup_sandbox.plugins.values import Properties, pick


class KeyPair(Ec2Resource):
    type, noun, named_by = "aws:ec2/keyPair:KeyPair", "key-pair", "keyName"
    replaced_on = ("keyName", "keyNamePrefix", "publicKey")
    computed = ("arn", "fingerprint", "keyPairId")

    def create(self) -> str:
        name, key = self.inputs["keyName"], self.inputs["publicKey"].encode()
        return str(self.api.import_key_pair(KeyName=name, PublicKeyMaterial=key, **self.tagging)["KeyName"])

    def observe(self) -> Properties:
        (pair,) = self.api.describe_key_pairs(KeyNames=[self.id])["KeyPairs"]
        found = uncapitalise(pair, "keyName", "keyPairId")
        return {"arn": self.identity["arn"], "fingerprint": pair["KeyFingerprint"], **found}

    def delete(self) -> None:
        self.api.delete_key_pair(KeyName=self.id)


class Instance(Ec2Resource):
    type, noun = "aws:ec2/instance:Instance", "instance"
    replaced_on = (
        *("ami", "keyName", "privateIp", "subnetId", "availabilityZone", "associatePublicIpAddress"),
        "rootBlockDevice.encrypted",
    )
    computed = ("arn", "privateIp", "publicIp", "privateDns", "availabilityZone", "subnetId", "instanceState")

    def create(self) -> str:
        given = capitalise(pick(self.inputs, "instanceType", "keyName", "userData", "metadataOptions"))
        card = {
            "DeviceIndex": 0,
            "SubnetId": self.inputs.get("subnetId"),
            "Groups": self.inputs.get("vpcSecurityGroupIds"),
            "PrivateIpAddress": self.inputs.get("privateIp"),
            "AssociatePublicIpAddress": self.inputs.get("associatePublicIpAddress"),
        }
        if card["SubnetId"]:
            given["NetworkInterfaces"] = [{key: value for key, value in card.items() if value is not None}]
        image = self.inputs.get("ami", BY_ARCHITECTURE["x86_64"])
        reply = self.api.run_instances(ImageId=image, MinCount=1, MaxCount=1, **given, **self.tagging)
        return str(reply["Instances"][0]["InstanceId"])

    def observe(self) -> Properties | None:
        (instance,) = self.api.describe_instances(InstanceIds=[self.id])["Reservations"][0]["Instances"]
        if instance["State"]["Name"] == "terminated":
            return None
        return {
            "arn": self.identity["arn"],
            "instanceState": instance["State"]["Name"],
            "privateIp": instance["PrivateIpAddress"],
            "privateDns": instance.get("PrivateDnsName", ""),
            "publicIp": instance.get("PublicIpAddress", ""),
            "availabilityZone": instance["Placement"]["AvailabilityZone"],
            **uncapitalise(instance, "subnetId"),
        }

    def delete(self) -> None:
        self.api.terminate_instances(InstanceIds=[self.id])
        self.wait_until_gone()


def get_ami(_session: Session, arguments: Properties) -> Properties:
    """Every host has the same disk, so a search is told apart only by the architecture that it names."""
    image = BY_ARCHITECTURE["arm64" if re.search("arm64|aarch64", str(arguments)) else "x86_64"]
    return {"id": image, "imageId": image, "rootDeviceName": "/dev/sda1"}
