"""Verdicts on what the AWS API says."""

from collections.abc import Mapping, Sequence
from typing import Any

from firstup.gates.status import Failed, Ready, Status, Waiting
from firstup.gates.status.throttling import BACK_OFF_SECONDS, throttled_status
from firstup.gates.status.words import count, sentence, some

_THROTTLED = ("Throttl", "TooManyRequests", "RequestLimitExceeded", "PriorRequestNotComplete")
_DENIED = ("AccessDenied", "UnauthorizedOperation")
_SIGNED_OUT = ("Expired", "Credential", "InvalidClientTokenId", "UnrecognizedClient", "AuthFailure", "SSO", "Token")
_INVALID = ("ProfileNotFound", "NoRegionError", "InvalidParameter", "ParamValidation", "ValidationError")
_REFUSED = ("NotFound", "InvalidRequest", "InUse", "LimitExceeded")


def aws_error_status(code: str, message: str) -> Status:
    def among(marks: Sequence[str]) -> bool:
        return any(mark in code for mark in marks)

    cause = sentence(message)
    if among(_THROTTLED):
        return throttled_status("AWS", cause)
    if among(_DENIED):
        return Failed("AWS denies the request", cause, "Give the deploying identity that permission.")
    if among(_INVALID):
        return Failed("the request to AWS is not valid", cause, "Correct the setting that it names.")
    if among(_SIGNED_OUT):
        return Waiting("AWS does not accept the credentials", cause, "Sign in to AWS again.", BACK_OFF_SECONDS)
    if among(_REFUSED):
        return Waiting("AWS refuses the request", cause, "If it goes on, run `pulumi refresh`.")
    return Waiting("the AWS API gives no answer", cause, "Check this machine's network.")


def interfaces_status(interfaces: Sequence[Mapping[str, Any]]) -> Status:
    if not interfaces:
        return Ready("no network interface of the CNI is left")
    names = [f"{found['NetworkInterfaceId']} ({found['Status']})" for found in interfaces]
    return Waiting(
        f"{count(len(names), 'network interface')} of the CNI left: {some(names)}",
        "They would block the deletion of the subnets. One that is in use belongs to an instance that still runs.",
        "Terminate that instance, or delete the interface.",
    )


def addon_status(addon: Mapping[str, Any]) -> Status:
    seen = f"add-on {addon['addonName']} is {addon['status']}"
    if addon["status"] == "ACTIVE":
        return Ready(seen)
    issues = " ".join(sentence(issue.get("message", "")) for issue in addon.get("health", {}).get("issues", []))
    if addon["status"].endswith("FAILED"):
        return Failed(seen, issues, "Mend that, and delete the add-on with `aws eks delete-addon --preserve`.")
    return Waiting(seen, issues, "Check that its pods can run.")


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
        return Failed(seen, reason, "Mend that, and have the balancer replaced with `pulumi up --replace <its URN>`.")
    return Waiting(seen, reason, "Check that its subnets have free addresses, and see AWS Health.")
