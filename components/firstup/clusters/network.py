"""A network that the user has made, in place of one that the cluster describes."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeVar


class _Network(Protocol):
    @property
    def args(self) -> object: ...


N = TypeVar("N", bound=_Network)


def with_network(fields: Mapping[str, Any], kind: type[N]) -> tuple[Mapping[str, Any], N | None]:
    """`network=` may be a finished component of that kind; its description is then validated with the rest."""
    given = fields.get("network")
    return ({**fields, "network": given.args}, given) if isinstance(given, kind) else (fields, None)
