"""Lets Auto Mode's nodes join a cluster that has no built-in pool, for which EKS would do it.

It is no resource, since EKS makes and removes the same entry as the built-in pools come and go.
"""

import functools

from firstup._support.status import Ready, Status
from firstup.aws.session import ERRORS, Aws, calling, error_code
from firstup.gates.base import Step
from firstup.gates.loop import CLOUD_API


class AutoNodeAccessStep(Step):
    pace = CLOUD_API
    does = "gives the role of Auto Mode's nodes an access entry"

    role_arn: str

    @functools.cached_property
    def _aws(self) -> Aws:
        return Aws(self.gate.access["eks"]["owner"])

    def run(self) -> Status:
        return calling(self._aws, self._admit)()

    def _admit(self) -> Status:
        eks = self._aws.client("eks")
        entry = {"clusterName": self.gate.access["eks"]["cluster"], "principalArn": self.role_arn}
        try:
            eks.create_access_entry(**entry, type="EC2")
        except ERRORS as error:
            if error_code(error) != "ResourceInUseException":
                raise
        policy = f"arn:{self.role_arn.split(':')[1]}:eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy"
        eks.associate_access_policy(**entry, policyArn=policy, accessScope={"type": "cluster"})
        return Ready("Auto Mode's nodes may join")
