"""`deletion_protection`: a protected gate that does nothing, and that the engine must delete before the cluster."""

from typing import Any, cast

import pulumi

from firstup.gates.base import GateKind
from firstup.gates.resource import Gate

PROTECTION_SUFFIX = "-deletion-protection"


def add_protection_gate(cluster: pulumi.ComponentResource, is_on: pulumi.Input[bool]) -> None:
    """Call it once `cluster` has all its children.

    The gate is there when protection is off too: a protected resource cannot leave the program in one `up`.
    """
    children = list(cluster._childResources)

    def add(value: object) -> None:
        protects = value is True
        Gate(
            cluster.pulumi_resource_name + PROTECTION_SUFFIX,
            kind=Protection,
            condition={"cluster": cluster.pulumi_resource_name},
            opts=pulumi.ResourceOptions(
                parent=cluster, depends_on=children if protects else None, protect=protects or None
            ),
        )

    if isinstance(is_on, bool):
        add(is_on)
    else:
        # An option cannot be an Output. This also runs while the value is unknown, so every preview has the gate.
        pulumi.Output.from_input(cast(Any, is_on)).apply(add, run_with_unknowns=True)


class Protection(GateKind):
    pass
