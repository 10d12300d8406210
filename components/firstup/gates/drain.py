"""The gate that moves a pool's pods away before the pool is deleted."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import pulumi

from firstup.gates.resource import Gate


def drain_gate(
    parent: pulumi.ComponentResource,
    pool: pulumi.CustomResource,
    *,
    labels: Mapping[str, pulumi.Input[str]],
    cluster: pulumi.Input[str],
    control_plane: pulumi.Resource | None,
    access: pulumi.Input[Mapping[str, Any]],
    timeout: timedelta | None,
    is_reachable: bool = True,
) -> Gate:
    """It acts when it is deleted, so it must exist for exactly as long as `pool`, whatever the pool's settings.

    It is replaced when the pool is. The engine skips its delete if `control_plane` goes in the same run.
    """
    return Gate(
        f"{parent.pulumi_resource_name}-drain",
        kind="drain",
        condition={"cluster": cluster, "pool": pool.id, "labels": labels, "isReachable": is_reachable},
        access=access,
        timeout=timeout,
        opts=pulumi.ResourceOptions(parent=parent, deleted_with=control_plane),
    )
