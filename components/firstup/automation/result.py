"""What an operation returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from firstup.timeline import Timeline
from firstup_policies import Finding


@dataclass(frozen=True, kw_only=True)
class Result:
    """What `preview`, `up`, `refresh` and `destroy` return, as in `stack.up().changes["create"]`."""

    outputs: Mapping[str, Any]
    """The stack's outputs as its state holds them. A secret, at any depth, is a pydantic `SecretStr` or `Secret`."""
    changes: Mapping[str, int]
    """How many resources had each operation, or would have it: `{"create": 3, "same": 1}`."""
    findings: tuple[Finding, ...]
    """What the order check found, in a preview or an `up`."""
    unaccounted: tuple[str, ...]
    """URNs that a killed run was creating. They may exist in the cloud, and Pulumi cannot delete them."""
    timeline: Timeline = field(repr=False)
    """When each step ran, and which chain of steps set the length of the run."""
