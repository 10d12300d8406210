"""aws.eks.FargateProfile."""

from collections.abc import Callable

from botocore.exceptions import ClientError

from firstup_sandbox.plugins.aws.eks import SlowEksResource
from firstup_sandbox.plugins.values import Properties, pick

_SAME_IN_EKS = ("clusterName", "fargateProfileName", "podExecutionRoleArn", "selectors")


class FargateProfile(SlowEksResource):
    type, named_by = "aws:eks/fargateProfile:FargateProfile", "fargateProfileName"
    id_parts = ("clusterName", "fargateProfileName")
    replaced_on = (*_SAME_IN_EKS, "subnetIds")
    computed = ("arn", "status")
    minutes = (10, 10, 10)

    def create(self) -> str:
        given = {**pick(self.inputs, *_SAME_IN_EKS), "subnets": self.inputs.get("subnetIds", []), **self.tagging}
        self._retry_while_busy(lambda: self.api.create_fargate_profile(**given))
        return self.id_separator.join(self.inputs[part] for part in self.id_parts)

    def imported(self, live: Properties) -> Properties:
        return pick(live, *self.replaced_on) | {"tags": self.describe()["tags"]}

    def describe(self) -> Properties:
        return dict(self.api.describe_fargate_profile(**self.key)["fargateProfile"])

    def observe(self) -> Properties:
        live = self.describe()
        return {**pick(live, *_SAME_IN_EKS, "status"), "arn": live["fargateProfileArn"], "subnetIds": live["subnets"]}

    def delete(self) -> None:
        self._retry_while_busy(lambda: self.api.delete_fargate_profile(**self.key))
        self.wait_until_gone()

    def _retry_while_busy(self, request: Callable[[], object]) -> None:
        """The real provider changes a cluster's profiles one at a time."""

        def refusal() -> str | None:
            try:
                request()
            except ClientError as error:
                if "is in status" not in str(error):
                    raise
                return str(error)
            return None

        self.wait("accepted", refusal)
