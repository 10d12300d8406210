"""The gate that makes a private hosted zone visible in a VPC that the cluster made.

The provider's own resource fails on an association that exists, and stacks have ones that were made by hand.
"""

import functools
from typing import Any

from firstup._support.status import Ready, Status, Waiting
from firstup.aws.session import ERRORS, Aws, calling, error_code
from firstup.gates.base import Cleanup, Step
from firstup.gates.loop import CLOUD_API

_NOTHING_TO_UNDO = ("NoSuchHostedZone", "VPCAssociationNotFound", "LastVPCAssociation")


class PrivateZoneStep(Step, Cleanup):
    pace = CLOUD_API
    replaced_by = "link"
    does = "associates the endpoint's zone with the VPC, if it is private"

    link: dict[str, str]

    def __post_init__(self) -> None:
        self._change: str | None = None

    def run(self) -> Status:
        return calling(self._aws, self._associate)()

    def clean_up(self) -> Status:
        return calling(self._aws, self._disassociate)()

    def _associate(self) -> Status:
        route53, zone, vpc = self._aws.client("route53"), self.link["zoneId"], self.link["vpcId"]
        if self._change is None:
            found = route53.get_hosted_zone(Id=zone)
            is_there = any(one["VPCId"] == vpc for one in found.get("VPCs", []))
            if is_there or not found["HostedZone"]["Config"]["PrivateZone"]:
                return Ready(f"{vpc} sees the zone", self.gate.found)
            self._change = route53.associate_vpc_with_hosted_zone(**self._request())["ChangeInfo"]["Id"]
        if route53.get_change(Id=self._change)["ChangeInfo"]["Status"] != "INSYNC":
            return Waiting(f"Route 53 is associating the zone with {vpc}")
        return Ready(f"associated the zone with {vpc}", {"isOurs": True})

    def _disassociate(self) -> Status:
        try:
            if self.gate.found.get("isOurs"):
                self._aws.client("route53").disassociate_vpc_from_hosted_zone(**self._request())
        except ERRORS as error:
            if error_code(error) not in _NOTHING_TO_UNDO:
                raise
        return Ready("the zone is as it was")

    def _request(self) -> dict[str, Any]:
        region = self._aws.client("ec2").meta.region_name
        return {"HostedZoneId": self.link["zoneId"], "VPC": {"VPCRegion": region, "VPCId": self.link["vpcId"]}}

    @functools.cached_property
    def _aws(self) -> Aws:
        return Aws(self.gate.access["aws"])
