"""Why a request to an API server gave no answer, and the verdict on that."""

from typing import Literal

from firstup._support.status import Failed, Status, Waiting
from firstup._support.text import sentence

GRANT_ADVICE = "Give the deploying identity access to the cluster (on EKS: an access entry with a policy)."


Kind = Literal[
    "kubeconfig",
    "credentials",
    "name",
    "connection",
    "certificate",
    "clock",
    "unauthenticated",
    "forbidden",
    "missing",
    "conflict",
    "throttled",
    "refused",
    "server",
]


class ApiFault(Exception):  # noqa: N818  # an observation, which a status function turns into a verdict
    """`detail` is safe to print: it never holds a credential."""

    def __init__(self, kind: Kind, detail: str, retry_after: float = 0) -> None:
        super().__init__(detail)
        self.kind = kind
        self.detail = detail
        self.retry_after = retry_after


def fault_status(fault: ApiFault) -> Status:
    """The verdict on a request that failed, for every gate that talks to Kubernetes."""
    detail = fault.detail
    match fault.kind:
        case "kubeconfig":
            return Failed("the kubeconfig cannot be used", sentence(f"The reason: {detail}"), "Correct the kubeconfig.")
        case "certificate":
            return Failed(
                f"the server's certificate is not trusted ({detail})",
                "The certificate authority belongs to another cluster, or a proxy is intercepting TLS.",
                "Use this cluster's own authority, and exempt its host from the proxy with NO_PROXY.",
            )
        case "clock":
            seen = f"the server's certificate is not valid yet ({detail})"
            return Waiting(seen, "This machine's clock is behind.", "Set the clock.")
        case "credentials":
            return Waiting("no credentials", sentence(detail), "Sign in to the cloud again.", fault.retry_after)
        case "name":
            return Waiting(
                f"{detail} does not resolve",
                "The name is private to another network, or a resolver has cached its absence.",
                "Run from a network that resolves it, or let the cached miss expire.",
            )
        case "connection":
            return Waiting(
                f"no answer from {detail}",
                "The endpoint is private, its allow-list leaves this machine out, or the server is down.",
                "Allow this machine's address, run from the cluster's network, or set `endpoint.reachable: false`.",
            )
        case "unauthenticated":
            return Waiting(
                "the API refuses the credentials (HTTP 401)", "They are unknown to it or expired.", GRANT_ADVICE
            )
        case "forbidden":
            return Waiting(f"the API forbids the request ({detail})", "A grant is missing or too narrow.", GRANT_ADVICE)
        case _:
            advice = "Check the health of the control plane."
            return Waiting(f"the API answers {detail}", advice=advice, retry_after=fault.retry_after)
