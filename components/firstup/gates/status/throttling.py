"""The verdict on a cloud that asks for fewer calls."""

from firstup.gates.status import Waiting

BACK_OFF_SECONDS = 5


def throttled_status(cloud: str, cause: str, retry_after: float = 0) -> Waiting:
    advice = "Run with fewer stacks at once."
    return Waiting(f"{cloud} is throttling requests", cause, advice, retry_after or BACK_OFF_SECONDS)
