"""A cluster as it was found, in the shape of the AWS provider's outputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Outputs = Mapping[str, Any]


@dataclass
class Found:
    cluster: Outputs
    node_groups: list[Outputs] = field(default_factory=list)
    fargate_profiles: list[Outputs] = field(default_factory=list)
    addons: list[Outputs] = field(default_factory=list)
    profile: str | None = None
    """The AWS profile through which it is managed."""

    @property
    def name(self) -> str:
        return str(self.cluster["name"])

    @property
    def region(self) -> str:
        return str(self.cluster["arn"].split(":")[3])

    @property
    def account(self) -> str:
        return str(self.cluster["arn"].split(":")[4])


@dataclass
class Source:
    clusters: list[Found]
    others: dict[str, list[str]] = field(default_factory=dict)
    """By their type, the names of the resources that firstup does not take over."""
