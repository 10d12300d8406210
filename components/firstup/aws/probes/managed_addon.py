"""What gates ask of, and do to, an EKS managed add-on."""

from collections.abc import Mapping
from typing import Any

from firstup.aws.session import ERRORS, Aws, calling, error_code
from firstup.gates.loop import Check
from firstup.gates.status import Failed, Ready, Status, Waiting


def describe(aws: Aws, which: dict[str, str]) -> Any:
    try:
        return aws.client("eks").describe_addon(**which)["addon"]
    except ERRORS as error:
        if error_code(error) != "ResourceNotFoundException":
            raise
        return None


def letting_go(access: Mapping[str, Any], name: str) -> Check:
    """Deletes the add-on with `preserve`, so that the provider's own delete finds nothing."""
    if "eks" not in access:
        return lambda: Failed("the cluster's own update did not finish", advice="Mend that first.")
    aws, which = Aws(access["eks"]["owner"]), {"clusterName": access["eks"]["cluster"], "addonName": name}

    def observe() -> Status:
        if (addon := describe(aws, which)) is None:
            return Ready("EKS has let go of the add-on")
        if addon["status"] not in ("DELETING", "CREATING", "UPDATING"):
            aws.client("eks").delete_addon(**which, preserve=True)
        return Waiting(f"EKS is letting go of the add-on {name}")

    return calling(aws, observe)


def stated_keys(access: Mapping[str, Any], name: str) -> list[str]:
    """Those of firstup's keys for which EKS holds a value. None are named if EKS does not answer."""
    if "eks" not in access:
        return []
    try:
        addon = describe(Aws(access["eks"]["owner"]), {"clusterName": access["eks"]["cluster"], "addonName": name})
    except ERRORS:
        return []
    return ["values"] if addon and addon.get("configurationValues", "").strip() not in ("", "{}") else []
