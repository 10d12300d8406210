"""Runs the gates' AWS probes once against what the real provider has made."""

from firstup.aws.eks_api import Eks
from firstup.aws.gates.load_balancer import LoadBalancerCheck
from firstup.aws.gates.target_health import TargetHealthCheck
from firstup.eks.gates.interfaces import InterfacesCleanup
from firstup.gates.base import GateRun
from firstup_sandbox.accounts import ACCOUNT
from firstup_sandbox.layout import DEFAULT_REGION
from tests.support.gates import cleaning_up, polling


def ask(state, endpoint):
    """What each probe saw."""
    services = ("ec2", "eks", "elb", "elbv2", "sts")
    identity = {"region": DEFAULT_REGION, "endpoints": [dict.fromkeys(services, endpoint)]}
    made = {each["type"]: each["instances"][0]["attributes"] for each in state["resources"]}
    if cluster := made.get("aws_eks_cluster"):
        eks = {"cluster": cluster["name"], "server": cluster["endpoint"], "vpc": cluster["vpc_config"][0]["vpc_id"]}
        eks |= {"owner": identity, "account": ACCOUNT}
        return {
            "is gone": Eks(eks).is_gone(),
            "balancers": type(Eks(eks).load_balancers_gone()()).__name__,
            "interfaces": _once(cleaning_up, InterfacesCleanup, GateRun({}, {"eks": eks})),
        }
    return {
        "balancer": _once(polling, LoadBalancerCheck, GateRun({"arn": made["aws_lb"]["arn"]}, {"aws": identity})),
        "targets": _once(
            polling, TargetHealthCheck, GateRun({"arn": made["aws_lb_target_group"]["arn"]}, {"aws": identity})
        ),
    }


def _once(how, kind, job):
    with how(kind, job) as check:
        return type(check()).__name__
