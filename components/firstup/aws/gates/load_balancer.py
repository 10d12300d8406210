"""The gate on an AWS load balancer. Its DNS name is never looked up, since it may not exist yet."""

import functools
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import pulumi

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import sentence
from firstup.aws.identity import identity_of
from firstup.aws.session import ERRORS, Aws, calling, error_code
from firstup.gates.base import Check, Condition
from firstup.gates.loop import CLOUD_API
from firstup.gates.resource import Gate, GateArgs, Timeout
from firstup.spec import Input, parse
from firstup.spec.values import matching

if TYPE_CHECKING:
    import pulumi_aws as aws

_ARN = matching(
    r"arn:[a-z-]+:elasticloadbalancing:[a-z0-9-]+:\d{12}:loadbalancer/(net|app|gwy)/\S+",
    "an aws.lb.LoadBalancer, or its ARN",
)


class LoadBalancerGateArgs(GateArgs):
    load_balancer: Input[Annotated[str, _ARN]]

    def as_condition(self) -> Condition:
        return {"arn": self.load_balancer}


class LoadBalancerGate(Gate):
    """Waits until AWS reports a load balancer as `active`.

    The DNS name of an active load balancer may not resolve yet. Use a `NameGate` to wait for that.

    Args:
        name: The resource's name.
        load_balancer: The load balancer's resource or its ARN. With a resource, the gate authenticates as that
            resource's AWS provider. With an ARN, it authenticates as the AWS provider of the gate's parent or of the
            stack.
        timeout: How long to wait, like `5m`. The default is 10 minutes.
        triggers: Values whose change makes the gate run again.
        opts: Pulumi's resource options.

    Example:
        ```python
        firstup.LoadBalancerGate("ingress", load_balancer=balancer)
        ```
    """

    def __init__(
        self,
        name: str,
        *,
        load_balancer: "aws.lb.LoadBalancer | aws.alb.LoadBalancer | pulumi.Input[str]",
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        owner: Any = (opts and opts.parent) or pulumi.runtime.get_root_resource()
        arn = load_balancer
        if isinstance(load_balancer, pulumi.Resource):
            owner, arn = load_balancer, getattr(load_balancer, "arn", "")
        super().__init__(
            name,
            kind=LoadBalancerCheck,
            condition=parse(LoadBalancerGateArgs, {"load_balancer": arn}, where=name).as_condition(),
            access={"aws": identity_of(owner)},
            timeout=timeout,
            triggers=triggers,
            opts=opts,
        )


class ElbCheck(Check):
    """Asks about a load balancer or a target group, in the region of its ARN."""

    pace = CLOUD_API

    arn: str

    def run(self) -> Status:
        return calling(self._aws, lambda: self.observe(self._aws.client("elbv2")))()

    @abstractmethod
    def observe(self, elbv2: Any) -> Status: ...

    @functools.cached_property
    def _aws(self) -> Aws:
        return Aws({**self.gate.access["aws"], "region": self.arn.split(":")[3]})


class LoadBalancerCheck(ElbCheck):
    def observe(self, elbv2: Any) -> Status:
        try:
            found = elbv2.describe_load_balancers(LoadBalancerArns=[self.arn])["LoadBalancers"]
        except ERRORS as error:
            if error_code(error) != "LoadBalancerNotFound":
                raise
            found = []
        return load_balancer_status(next(iter(found), None))


def load_balancer_status(balancer: Mapping[str, Any] | None) -> Status:
    if balancer is None:
        return Waiting(
            "AWS does not list the load balancer",
            "It was deleted, or it belongs to another account.",
            "Check its ARN, and run `pulumi refresh`.",
        )
    state = balancer["State"]
    seen = f"load balancer {balancer['LoadBalancerName']} is {state['Code']}"
    reason = sentence(state["Reason"]) if state.get("Reason") else ""
    if state["Code"] == "active":
        return Ready(seen)
    if state["Code"] == "failed":
        return Failed(seen, reason, "Fix that, and have the balancer replaced with `pulumi up --replace <its URN>`.")
    return Waiting(seen, reason, "Check that its subnets have free addresses, and see AWS Health.")
