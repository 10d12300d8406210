"""The gate on a target group's first healthy target."""

from collections.abc import Mapping, Sequence
from typing import Any

from firstup._support.status import Ready, Status, Waiting
from firstup._support.text import count, sentence, some
from firstup.aws.gates.load_balancer import ElbCheck


class TargetHealthCheck(ElbCheck):
    def observe(self, elbv2: Any) -> Status:
        return targets_status(elbv2.describe_target_health(TargetGroupArn=self.arn)["TargetHealthDescriptions"])


def targets_status(targets: Sequence[Mapping[str, Any]]) -> Status:
    states = {target["Target"]["Id"]: target["TargetHealth"]["State"] for target in targets}
    seen = f"{list(states.values()).count('healthy')} of {count(len(states), 'target')} healthy"
    if "healthy" in states.values():
        return Ready(seen)
    cause = sentence(some([f"{target} is {state}" for target, state in states.items()]) or "None is registered")
    return Waiting(seen, cause, "Check that the balancer may reach the targets' port, and that /readyz is open to it.")
