"""Waits, on destroy, for the network interfaces that the VPC CNI leaves when its node goes."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from firstup._support.status import Ready, Status, Waiting
from firstup._support.text import count, some
from firstup.aws.session import Aws, calling, error_code
from firstup.gates.base import Cleanup
from firstup.gates.guard import StandInBackstop
from firstup.gates.loop import CLOUD_API

_PAGE = 1000


class InterfacesCleanup(Cleanup, StandInBackstop):
    pace = CLOUD_API

    @functools.cached_property
    def _aws(self) -> Aws:
        return Aws(self.gate.access["eks"]["owner"])

    def clean_up(self) -> Status:
        return calling(self._aws, self._delete_detached)()

    def _delete_detached(self) -> Status:
        ec2, eks = self._aws.client("ec2"), self.gate.access["eks"]
        filters = [
            {"Name": "vpc-id", "Values": [eks["vpc"]]},
            {"Name": "tag:cluster.k8s.amazonaws.com/name", "Values": [eks["cluster"]]},
        ]
        # EC2 pages only if asked to, and throttles unpaged listings first.
        pages = ec2.get_paginator("describe_network_interfaces").paginate(
            Filters=filters, PaginationConfig={"PageSize": _PAGE}
        )
        found = pages.search("NetworkInterfaces[]")
        # Auto Mode's own interfaces go with the cluster, which goes after this gate.
        left = [interface for interface in found if not interface.get("Operator", {}).get("Managed")]
        for interface in left:
            # With the nodes gone, nothing else would soon delete a detached one.
            if interface["Status"] == "available":
                try:
                    ec2.delete_network_interface(NetworkInterfaceId=interface["NetworkInterfaceId"])
                except Exception as error:
                    if not error_code(error).startswith("InvalidNetworkInterface"):
                        raise
        return interfaces_status(left)


def interfaces_status(interfaces: Sequence[Mapping[str, Any]]) -> Status:
    if not interfaces:
        return Ready("no network interface of the CNI is left")
    names = [f"{found['NetworkInterfaceId']} ({found['Status']})" for found in interfaces]
    return Waiting(
        f"{count(len(names), 'network interface')} of the CNI left: {some(names)}",
        "They would block the deletion of the subnets. One that is in use belongs to an instance that still runs.",
        "Terminate that instance, or delete the interface.",
    )
